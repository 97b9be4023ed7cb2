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
interface ItemRange {
  from: number;
  to: number;
  count: number;
}

/** A call without the list items that an earlier one had. */
export interface Abridged {
  call: Call;
  /** How many items were left out of what has been read of the call. */
  skipped(): number;
  /** Remembers what has been read of this call, so that the next call leaves it out. */
  remember(): void;
}

const SHORT_TEXT = 4_096;
const PROBE = 200;
/**
 * How many lists are remembered. Each is a prompt or a state, and an agent and its sub-agents have
 * their own.
 */
const MAX_LISTS = 8;

/** The latest conversations of one run that have been compared. */
export class History {
  readonly #lists = new Map<string, Items>();
  /** The latest system messages at each depth, because a sub-agent has its own. */
  readonly #instructions = new Map<number, Message[]>();
  /** A `ValueReader` runs work again after loading a value, and what was decoded is kept for that. */
  #pending: { call: Call; abridged: Abridged } | undefined;

  /** The messages of the latest prompt, for senders that give each an attribute of its own. */
  messages: readonly Message[] = [];

  /** How many messages at the start of a prompt are word for word those of the latest. */
  countRepeated(messages: readonly Message[] = []): number {
    const firstNew = messages.findIndex((message, at) => !isRepeat(message, this.messages[at]));
    return firstNew < 0 ? messages.length : firstNew;
  }

  /** Whether a prompt's system messages differ from those last compared at its depth. */
  hasNewInstructions({ depth }: Call, messages: readonly Message[] = []): boolean {
    const [now, before] = [messages.filter(isSystem), this.#instructions.get(depth)];
    return now.length !== before?.length ||
      !now.every((message, at) => isRepeat(message, before[at]));
  }

  noteInstructions({ depth }: Call, messages: readonly Message[] = []): void {
    this.#instructions.set(depth, messages.filter(isSystem));
  }

  forget(): void {
    this.#lists.clear();
    this.#pending = undefined;
  }

  abridge(call: Call): Abridged {
    if (this.#pending?.call !== call) this.#pending = { call, abridged: this.#abridge(call) };
    return this.#pending.abridged;
  }

  #abridge(call: Call): Abridged {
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

function isSystem({ role }: Message): boolean {
  return role === "system";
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
  // Inside a string every quotation mark has a backslash, so items with a bare one are not inside a
  // string.
  const isThere = at >= 0 && /^,\s*[[{]?\s*"/.test(items.slice(0, PROBE)) &&
    text.slice(at, end) === items;
  return isThere && /^\s*[,\]]/.test(text.slice(end, end + PROBE)) ? at : -1;
}

function longest(lists: readonly ItemRange[]): ItemRange | undefined {
  return lists.reduce<ItemRange | undefined>(
    (best, list) => !best || list.to - list.from > best.to - best.from ? list : best,
    undefined,
  );
}

/**
 * The top-level list of a JSON text, or the lists that are direct members of its top-level object.
 */
function listsIn(json: string): ItemRange[] {
  const lists: ItemRange[] = [];
  const level = json.startsWith("[") ? 1 : 2;
  const punctuation = /["[\]{},]/g;
  let [depth, from, count] = [0, -1, 0];
  while (punctuation.test(json)) {
    const at = punctuation.lastIndex - 1;
    const character = json[at];
    if (character === '"') punctuation.lastIndex = endOfString(json, at);
    else if (character === "[" || character === "{") {
      if (++depth === level) [from, count] = [-1, 0];
    } else if (character !== ",") {
      if (depth-- === level && character === "]") {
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
