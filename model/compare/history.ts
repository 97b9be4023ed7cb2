// Each prompt and state repeats the one before it, so reading them all would take time in
// proportion to the square of a run's length. What is repeated is cut out of the JSON text instead.
import { shortenedKeys } from "../conventions/nodestep.ts";
import type { Message } from "../messages/messages.ts";
import type { Attributes } from "../span/span.ts";
import type { Call } from "./calls.ts";

/** The items of a list after its first, as JSON text that starts with a comma. */
interface Items {
  text: string;
  count: number;
}

/** Where in a JSON text the items of a list after its first begin and end. */
interface Stretch {
  from: number;
  to: number;
  count: number;
}

/** A call without the list items that an earlier one had. */
export interface Abridged {
  call: Call;
  /** How many items were left out of what has been read of the call. */
  skipped(): number;
  /** Has the next call leave out what has been read of this one. */
  remember(): void;
}

const SHORT_TEXT = 4_096;
const PROBE = 200;
/** Each holds a prompt or a state. An agent and its sub-agents have lists of their own. */
const MAX_LISTS = 8;

/** The latest conversations of one run that have been compared. */
export class History {
  readonly #lists = new Map<string, Items>();

  /** The messages of the latest prompt, for senders that give each an attribute of its own. */
  messages: readonly Message[] = [];

  /** How many messages at the start of a prompt are word for word those of the latest. */
  countRepeated(messages: readonly Message[] = []): number {
    const firstNew = messages.findIndex((message, at) => !isRepeat(message, this.messages[at]));
    return firstNew < 0 ? messages.length : firstNew;
  }

  forget(): void {
    this.#lists.clear();
  }

  abridge(call: Call): Abridged {
    const own = call.span.attributes;
    const isWhole = shortenedKeys(own).length === 0;
    const read = new Map<string, { text: string; rest: string; at: number; known?: Items }>();
    const slot = (key: string): string => `${call.depth} ${key}`;
    const attributes: Attributes = {
      size: own.size,
      has: (key) => own.has(key),
      keys: () => own.keys(),
      get: (key) => {
        if (read.has(key)) return read.get(key)!.rest;
        const text = own.get(key);
        // An attribute with a number in its name is one message, and no conversation.
        const isList = typeof text === "string" && text.length > SHORT_TEXT && /^[[{]/.test(text) &&
          !/\d/.test(key);
        if (!isWhole || !isList) return text;
        const known = this.#lists.get(slot(key));
        const at = known ? find(known.text, text) : -1;
        const rest = at < 0 ? text : text.slice(0, at) + text.slice(at + known!.text.length);
        read.set(key, { text, rest, at, known: at < 0 ? undefined : known });
        return rest;
      },
    };
    const span = new Proxy(call.span, {
      get: (target, name) => name === "attributes" ? attributes : Reflect.get(target, name),
    });
    return {
      call: { ...call, span },
      skipped: () => read.values().reduce((sum, { known }) => sum + (known?.count ?? 0), 0),
      remember: () => {
        for (const [key, { text, rest, at, known }] of read) {
          const list = known
            ? listsIn(rest).find(({ from }) => from === at)
            : longest(listsIn(rest));
          this.#lists.delete(slot(key));
          if (this.#lists.size >= MAX_LISTS) this.forget();
          const count = (list?.count ?? 0) + (known?.count ?? 0);
          if (!list || count === 0) continue;
          this.#lists.set(slot(key), {
            text: text.slice(list.from, list.to + text.length - rest.length),
            count,
          });
        }
      },
    };
  }
}

function isRepeat({ role, parts }: Message, earlier: Message | undefined): boolean {
  return role === earlier?.role && parts.length === earlier.parts.length &&
    parts.every((part, at) =>
      Object.entries(part).every(([key, value]) => value === Reflect.get(earlier.parts[at], key))
    );
}

/** Where a text holds the items as whole items of a list, or -1. */
function find(items: string, text: string): number {
  const at = text.indexOf(items.slice(0, PROBE));
  const end = at + items.length;
  // Outside a string a quotation mark has no backslash, so items that hold one are not in a string.
  const isThere = at >= 0 && /^,\s*[[{]?\s*"/.test(items.slice(0, PROBE)) &&
    text.slice(at, end) === items;
  return isThere && /^\s*[,\]]/.test(text.slice(end, end + PROBE)) ? at : -1;
}

function longest(lists: readonly Stretch[]): Stretch | undefined {
  return lists.reduce<Stretch | undefined>(
    (best, list) => !best || list.to - list.from > best.to - best.from ? list : best,
    undefined,
  );
}

/** The list that a JSON text is, or those that are the members of its object. */
function listsIn(json: string): Stretch[] {
  const lists: Stretch[] = [];
  const level = json.startsWith("[") ? 1 : 2;
  const signs = /["[\]{},]/g;
  let [depth, from, count] = [0, -1, 0];
  while (signs.test(json)) {
    const at = signs.lastIndex - 1;
    const sign = json[at];
    if (sign === '"') signs.lastIndex = endOfString(json, at);
    else if (sign === "[" || sign === "{") {
      if (++depth === level) [from, count] = [-1, 0];
    } else if (sign !== ",") {
      if (depth-- === level && sign === "]") {
        lists.push({ from: from < 0 ? at : from, to: at, count });
      }
    } else if (depth === level && count++ === 0) from = at;
  }
  return lists;
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let before = at - 1;
    while (json[before] === "\\") before--;
    if ((at - before) % 2 === 1) return at + 1;
  }
  return json.length;
}
