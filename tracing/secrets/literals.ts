// Secrets in JSON text, and in the lists and objects that logs and source code print. The text need
// not be valid or whole. Members are judged by the same rules as those of a live value.
import { REDACTED, type SecretRange } from "./secret_range.ts";
import { isSecretField, nameKind } from "./names.ts";
import { isSecretItem, nameOfValue } from "./pairs.ts";

/** A quote opens a string, a word may be a key or a number, and the rest is punctuation. */
const TOKEN = /["'[\]{}(),]|[\w.$+-]+/g;
const COLON = /\s{0,8}:/y;

interface Member {
  key?: string;
  value: unknown;
  /**
   * The member's strings and numbers are `leaves[firstLeaf]` up to, but not including,
   * `leaves[endLeaf]`.
   */
  firstLeaf: number;
  endLeaf: number;
}

interface Group {
  /** Its own key, or else that of the list that it is in. */
  name: string;
  key?: string;
  isObject: boolean;
  firstLeaf: number;
  members: Member[];
}

/**
 * Finds the members whose keys or neighbours mark them as secrets, and runs `findInString` on each
 * string.
 */
export function findInLiterals(
  text: string,
  findInString: (value: string) => SecretRange[],
): SecretRange[] {
  const found: SecretRange[] = [];
  const leaves: SecretRange[] = [];
  /** Maps the first leaf of each secret member to the leaf after its last. */
  const secretEnds = new Map<number, number>();
  const open: Group[] = [{ name: "", isObject: true, firstLeaf: 0, members: [] }];
  let key: string | undefined;

  const addMember = (value: unknown, firstLeaf: number): void => {
    open.at(-1)?.members.push({ key, value, firstLeaf, endLeaf: leaves.length });
    key = undefined;
  };
  const close = (): void => {
    const group = open.pop()!;
    const { value, secrets } = findSecretMembers(group);
    for (const { firstLeaf, endLeaf } of secrets) secretEnds.set(firstLeaf, endLeaf);
    key = group.key;
    addMember(value, group.firstLeaf);
  };

  const tokens = new RegExp(TOKEN);
  for (let match; (match = tokens.exec(text));) {
    const { 0: token, index } = match;
    if (token === '"' || token === "'") {
      // An apostrophe opens no string.
      if (token === "'" && /[\p{L}\d]/u.test(text[index - 1] ?? "")) continue;
      const [start, end] = [index + 1, endOfString(text, index)];
      const raw = text.slice(start, end);
      const value = unescape(raw);
      const inValue = findInString(value);
      if (inValue.length > 0) {
        for (const inner of inRawText(raw, inValue, start)) found.push(inner);
      }
      COLON.lastIndex = tokens.lastIndex = end + 1;
      if (COLON.test(text)) key = value;
      else addMember(value, leaves.push({ start, end }) - 1);
    } else if (token === ",") key = undefined;
    else if ("[{(".includes(token)) {
      const name = key ?? open.at(-1)!.name;
      const own = token === "(" ? undefined : key;
      open.push({ name, key: own, isObject: token === "{", firstLeaf: leaves.length, members: [] });
      key = undefined;
    } else if ("]})".includes(token)) {
      if (open.length > 1) close();
    } else if (text[tokens.lastIndex] === ":") key = token;
    else if (
      /^-?\d[\d.eE+-]*$/.test(token) &&
      /":\s*$|[,[]\s*$/.test(text.slice(Math.max(0, index - 32), index))
    ) {
      const leaf = { start: index, end: tokens.lastIndex, mask: `"${REDACTED}"` };
      addMember(Number(token), leaves.push(leaf) - 1);
    } else addMember(undefined, leaves.length);
  }
  while (open.length > 0) close();

  for (let i = 0, end = 0; i < leaves.length; i++) {
    end = Math.max(end, secretEnds.get(i) ?? 0);
    if (i < end) found.push(leaves[i]);
  }
  return found;
}

/** Returns the value of a parsed list or object, and those of its members that are secrets. */
function findSecretMembers(
  { name, isObject, members }: Group,
): { value: unknown; secrets: Member[] } {
  const items = members.map(({ value }) => value);
  const read = (key: string): unknown => fields().get(key);
  let byKey: Map<string, unknown> | undefined;
  const fields = (): Map<string, unknown> =>
    byKey ??= new Map(members.map(({ key, value }) => [key ?? "", value]));
  const secrets = members.filter(({ key, value }, index) =>
    key === undefined
      ? !isObject && isSecretItem(items, index, name)
      : isSecretField(nameOfValue(key, read), value)
  );
  if (!isObject) return { value: items, secrets };
  // An object's fields matter only under a name that may be a secret's, which few have.
  const isNamed = nameKind(name) !== undefined || /value$/i.test(name);
  return { value: isNamed ? Object.fromEntries(fields()) : {}, secrets };
}

/** Where the string that opens at `start` closes, or else where its line ends. */
function endOfString(text: string, start: number): number {
  let end = start + 1;
  while (end < text.length && text[end] !== text[start] && text[end] !== "\n") {
    end += text[end] === "\\" ? 2 : 1;
  }
  return Math.min(end, text.length);
}

const ESCAPE = /\\(?:u[\da-f]{4}|[^])/gi;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

/** Each escape becomes one character. Unlike `JSON.parse`, it takes a string in any quotes. */
function unescape(raw: string): string {
  return raw.includes("\\")
    ? raw.replace(
      ESCAPE,
      (escape) =>
        escape.length === 6
          ? String.fromCharCode(parseInt(escape.slice(2), 16))
          : ESCAPED[escape[1]] ?? escape[1],
    )
    : raw;
}

/** Converts sorted positions in an unescaped string to positions in its escaped source. */
function inRawText(raw: string, found: SecretRange[], offset: number): SecretRange[] {
  let [at, read] = [0, 0];
  const place = (index: number): number => {
    for (; read < index; read++) {
      at += raw[at] !== "\\" ? 1 : /^u[\da-f]{4}/i.test(raw.slice(at + 1, at + 6)) ? 6 : 2;
    }
    return offset + Math.min(at, raw.length);
  };
  return found.map(({ start, end, mask }) => ({
    start: place(start),
    end: place(end),
    mask: mask && JSON.stringify(mask).slice(1, -1),
  }));
}
