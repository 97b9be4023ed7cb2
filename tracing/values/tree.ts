import { type Capture, cleanText } from "./capture.ts";
import type { LeftOut } from "./marks.ts";

/** A masked copy of a value, which `JSON.stringify` can write. */
export type Tree =
  | null
  | boolean
  | number
  | string
  | RawText
  | LeftOut
  | SharedTree
  | Tree[]
  | TreeObject;
export type TreeObject = { [key: string]: Tree };

/** A string that is likely to be cut. It is masked once it is known which parts of it stay. */
export class RawText {
  readonly text: string;
  readonly #key: string;
  readonly #capture: Capture;

  constructor(text: string, key: string, capture: Capture) {
    this.text = text;
    this.#key = key;
    this.#capture = capture;
  }

  /** The part from `start` to `end`, masked. */
  masked(start?: number, end?: number): string {
    return cleanText(this.text.slice(start, end), this.#key, this.#capture);
  }

  toJSON(): string {
    return this.masked();
  }
}

/** A copy that is part of many recorded values, as a message is. Its text is written once. */
export class SharedTree {
  readonly tree: Tree;
  #text: string | undefined;

  constructor(tree: Tree) {
    this.tree = tree;
  }

  get text(): string {
    return this.#text ??= JSON.stringify(this.tree);
  }

  toJSON(): Tree {
    return this.tree;
  }
}

/**
 * Like `JSON.stringify`, but it reuses the text of messages in a list, at the top or in a field.
 */
export function writeJson(tree: Tree): string {
  if (Object.getPrototypeOf(tree ?? 0) !== Object.prototype) return writeField(tree);
  const object = tree as TreeObject;
  if (!Object.values(object).some(isSharedList)) return JSON.stringify(tree);
  let text = "";
  for (const key of Object.keys(object)) {
    text += `${text && ","}${JSON.stringify(key)}:${writeField(object[key])}`;
  }
  return `{${text}}`;
}

function isSharedList(tree: Tree): tree is Tree[] {
  return Array.isArray(tree) && tree[0] instanceof SharedTree;
}

function writeField(tree: Tree): string {
  if (!isSharedList(tree)) return JSON.stringify(tree);
  const items = tree.map((item) => item instanceof SharedTree ? item.text : JSON.stringify(item));
  return `[${items.join()}]`;
}

/** Numbers the keys of one object that become equal when they are masked or cut. */
export class KeyNumbering {
  readonly #uses = new Map<string, number>();

  /** `key` the first time, then `key (2)` and so on. */
  distinct(key: string): string {
    const uses = (this.#uses.get(key) ?? 0) + 1;
    this.#uses.set(key, uses);
    return uses === 1 ? key : `${key} (${uses})`;
  }
}

/** Sets a member, even one that is named `__proto__`. */
export function setMember(object: TreeObject, key: string, value: Tree): void {
  if (key === "__proto__") Object.defineProperty(object, key, { value, enumerable: true });
  else object[key] = value;
}

const SYSTEM_ROLE = /^(?:system|developer)$/;
const OTHER_ROLE = /^(?:user|human|assistant|ai|model|tool|function(?:_call_output)?)$/;
/** More system messages than this in a row are a log, and not a prompt. */
const MAX_SYSTEM_MESSAGES = 8;

/** The role of a chat message in any of the common shapes, or else the empty string. */
function roleOf(item: unknown): string {
  const fields = Object(item instanceof SharedTree ? item.tree : item);
  const role = Array.isArray(item) ? item[0] : fields.role ?? fields.type;
  return typeof role === "string" ? role : "";
}

/** Whether a list ends in a chat message. */
export function isConversation(items: readonly unknown[]): boolean {
  return OTHER_ROLE.test(roleOf(items.at(-1)));
}

/** How many system messages a list starts with. */
export function countSystemMessages(items: readonly unknown[]): number {
  let count = 0;
  while (count < MAX_SYSTEM_MESSAGES && SYSTEM_ROLE.test(roleOf(items[count]))) count++;
  return count;
}
