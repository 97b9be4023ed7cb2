import { knownSecretsVersion } from "../secrets/known_values.ts";
import { REDACTED } from "../secrets/mask.ts";
import { isSecretField, nameKind } from "../secrets/names.ts";
import { isSecretItem, nameOfValue } from "../secrets/pairs.ts";
import { describeError } from "../warn.ts";
import { type Capture, cleanText } from "./capture.ts";
import { isUnchanging, type Message, nodestepShape } from "./langchain_shapes.ts";
import { countOf, ELLIPSIS, LeftOut } from "./marks.ts";
import { MappedList, toPlain, Tuple } from "./plain.ts";
import { reading } from "./reading.ts";
import { MIN_STRING_LENGTH } from "./shorten.ts";
import {
  countSystemMessages,
  KeyNumbering,
  RawText,
  setMember,
  SharedTree,
  type Tree,
  type TreeObject,
} from "./tree.ts";

/** A copy of a value, with what is known of its size. */
export interface CopiedValue {
  tree: Tree;
  /** A lower bound of the size of its JSON, unless masking later shortens a `RawText` in it. */
  bytes: number;
  /** The size that it would have with every string cut to `MIN_STRING_LENGTH`. */
  minBytes: number;
  /** Whether anything was already left out. */
  partial: boolean;
}

/** A value as it was at one moment, to be recorded later as part of another. */
export class Snapshot {
  readonly piece: CopiedValue;

  constructor(value: unknown, key: string, capture: Capture) {
    this.piece = copyValue(value, key, capture);
  }
}

/** Copies and masks a value. Of one that is far past the limit, it reads only what could be kept. */
export function copyValue(value: unknown, key: string, capture: Capture): CopiedValue {
  return reading(() => new Copier(capture).piece(value, key));
}

const MAX_DEPTH = 64;
/** At least this many members of a list or an object are read, however large they are. */
const MIN_MEMBERS = 64;
const FIELD_NAME = /^[a-z_][A-Za-z_]{0,19}$/;

const plainKeys = new Set<string>();
const MAX_PLAIN_KEYS = 4096;

/** Whether a key is an ordinary field name that cannot mark a secret. The answer is cached. */
function isPlainKey(key: string): boolean {
  if (plainKeys.has(key)) return true;
  if (!FIELD_NAME.test(key) || nameKind(key) || /value$/i.test(key)) return false;
  if (plainKeys.size < MAX_PLAIN_KEYS) plainKeys.add(key);
  return true;
}

type Convert = (item: never) => unknown;

interface CachedMessage extends CopiedValue {
  capture: Capture;
  secretsVersion: number;
  id: unknown;
  content: unknown;
}

/**
 * A conversation is recorded many times in a run; each message is copied once for each shape. A
 * rerun reads each message unmasked too, and those copies are kept apart.
 */
const [maskedCaches, plainCaches] = [0, 1].map(() =>
  new WeakMap<Convert, WeakMap<object, CachedMessage>>()
);

class Copier {
  readonly #capture: Capture;
  readonly #ancestors: object[] = [];
  /** Bounds the work on a huge or heavily shared value. */
  readonly #budget: number;
  #minBytes = 0;
  /** The characters of strings beyond `MIN_STRING_LENGTH`. */
  #excess = 0;
  #cuts = 0;

  constructor(capture: Capture) {
    this.#capture = capture;
    this.#budget = 3 * capture.maxValueBytes + 2 ** 20;
  }

  piece(value: unknown, key: string): CopiedValue {
    const tree = this.#value(value, key);
    return {
      tree,
      bytes: this.#minBytes + this.#excess,
      minBytes: this.#minBytes,
      partial: this.#cuts > 0,
    };
  }

  #value(value: unknown, key: string): Tree {
    switch (typeof value) {
      case "string":
        return this.#string(value, key);
      case "number":
        this.#minBytes += Number.isInteger(value) && Math.abs(value) < 100 ? 1 : 3;
        return value;
      case "function":
        return this.#word("[Function]");
      case "bigint":
      case "symbol":
        return this.#string(String(value), key);
    }
    if (value && typeof value === "object") return this.#object(value, key, nodestepShape);
    this.#minBytes += 4;
    return value as boolean | null ?? null;
  }

  #word(text: string): string {
    this.#minBytes += text.length + 2;
    return text;
  }

  #string(text: string, key: string): Tree {
    const isPastLimit = text.length > MIN_STRING_LENGTH &&
      this.#minBytes + this.#excess + text.length > this.#capture.maxValueBytes;
    if (!isPastLimit) text = cleanText(text, key, this.#capture);
    this.#minBytes += Math.min(text.length, MIN_STRING_LENGTH) + 2;
    this.#excess += Math.max(0, text.length - MIN_STRING_LENGTH);
    return isPastLimit ? new RawText(text, key, this.#capture) : text;
  }

  #object(value: object, key: string, convert: Convert): Tree {
    if (this.#ancestors.includes(value)) return this.#word("[Circular]");
    if (this.#ancestors.length >= MAX_DEPTH || this.#minBytes > this.#budget) {
      this.#cuts++;
      return ELLIPSIS;
    }
    this.#ancestors.push(value);
    try {
      return isUnchanging(value)
        ? this.#message(value, key, convert)
        : this.#converted(convert(value as never), key);
    } catch (error) {
      return this.#unreadable(error, key);
    } finally {
      this.#ancestors.pop();
    }
  }

  #message(message: Message, key: string, convert: Convert): Tree {
    const caches = this.#capture.maskSecrets ? maskedCaches : plainCaches;
    let cache = caches.get(convert);
    if (!cache) caches.set(convert, cache = new WeakMap());
    const { id, content } = message;
    const capture = this.#capture;
    const secretsVersion = knownSecretsVersion();
    const cached = cache.get(message);
    if (
      cached?.capture === capture && cached.secretsVersion === secretsVersion &&
      cached.id === id && cached.content === content
    ) return this.#reuse(cached);

    const before = { minBytes: this.#minBytes, excess: this.#excess, cuts: this.#cuts };
    const tree = new SharedTree(this.#converted(convert(message as never), key));
    const minBytes = this.#minBytes - before.minBytes;
    const bytes = minBytes + this.#excess - before.excess;
    if (this.#cuts === before.cuts) {
      cache.set(message, {
        tree,
        bytes,
        minBytes,
        partial: false,
        capture,
        secretsVersion,
        id,
        content,
      });
    }
    return tree;
  }

  #reuse({ tree, bytes, minBytes, partial }: CopiedValue): Tree {
    this.#minBytes += minBytes;
    this.#excess += bytes - minBytes;
    if (partial) this.#cuts++;
    return tree;
  }

  #converted(value: unknown, key: string): Tree {
    if (typeof value !== "object" || value === null) return this.#value(value, key);
    if (Array.isArray(value)) return this.#list(value, key);
    if (Object.getPrototypeOf(value) !== Object.prototype) {
      if (value instanceof Snapshot) return this.#reuse(value.piece);
      if (value instanceof MappedList) return this.#list(value.items, key, value.convert);
      if (value instanceof Tuple) return this.#list(value.items, key);
      if (value instanceof LeftOut) return this.#leftOut(value);
      const plain = toPlain(value);
      if (plain instanceof Map) return this.#record([...plain.keys()], (name) => plain.get(name));
      if (plain !== value) return this.#value(plain, key);
    }
    const record = value as Record<string, unknown>;
    const json = typeof record.toJSON === "function" ? record.toJSON() : value;
    return json === value
      ? this.#record(Object.keys(record), (name) => record[name])
      : this.#value(json, key);
  }

  #leftOut(mark: LeftOut): LeftOut {
    this.#cuts++;
    return mark;
  }

  /**
   * The size at which a list or an object that starts here stops being read. It gets at most half
   * of the remaining budget, so that later values are read too.
   */
  #stopSize(): number {
    return this.#minBytes +
      Math.min(this.#capture.maxValueBytes, (this.#budget - this.#minBytes) / 2);
  }

  /** Reads the first items, and then from the latest back until nothing older could be kept. */
  #list(items: readonly unknown[], key: string, convert?: Convert): Tree[] {
    const { length } = items;
    const stopSize = this.#stopSize();
    const headLength = length > MIN_MEMBERS ? Math.max(1, countSystemMessages(items)) : length;
    const head: Tree[] = [];
    this.#minBytes++;
    while (head.length < headLength) head.push(this.#item(items, head.length, key, convert));
    if (headLength === length) return head;

    const tail: Tree[] = [];
    let unread = length - headLength;
    while (unread > 0 && (tail.length < MIN_MEMBERS || this.#minBytes <= stopSize)) {
      tail.push(this.#item(items, headLength + --unread, key, convert));
    }
    if (unread > 0) {
      // A list has only one mark, so the count of an earlier cut is added to the new one.
      head.push(this.#leftOut(new LeftOut(unread - 1 + countOf(items[headLength]))));
    }
    return head.concat(tail.reverse());
  }

  #item(items: readonly unknown[], index: number, key: string, convert?: Convert): Tree {
    this.#minBytes++;
    const item = items[index];
    if (convert) {
      return Object(item) === item
        ? this.#object(item as object, key, convert)
        : this.#value(convert(item as never), key);
    }
    return typeof item === "string" && this.#capture.maskSecrets && isSecretItem(items, index, key)
      ? this.#word(REDACTED)
      : this.#value(item, key);
  }

  #record(keys: string[], read: (key: string) => unknown): TreeObject {
    const copy: TreeObject = {};
    const stopSize = this.#stopSize();
    let numbering: KeyNumbering | undefined;
    this.#minBytes++;
    for (let i = 0; i < keys.length; i++) {
      if (i >= MIN_MEMBERS && this.#minBytes > stopSize) {
        copy[ELLIPSIS] = this.#leftOut(new LeftOut(keys.length - i, "keys"));
        break;
      }
      const key = keys[i];
      const isPlain = isPlainKey(key);
      const member = this.#field(key, isPlain, read);
      if (member === undefined) continue;
      // A key can be data too, such as a token, an address or a name that a table is keyed by.
      let name = isPlain || FIELD_NAME.test(key) ? key : cleanText(key, "", this.#capture);
      if (name !== key) name = (numbering ??= new KeyNumbering()).distinct(name);
      this.#minBytes += name.length + 4;
      setMember(copy, name, member);
    }
    return copy;
  }

  #field(key: string, isPlain: boolean, read: (key: string) => unknown): Tree | undefined {
    try {
      const value = read(key);
      if (value === undefined) return undefined;
      return !isPlain && this.#capture.maskSecrets && isSecretField(nameOfValue(key, read), value)
        ? this.#word(REDACTED)
        : this.#value(value, key);
    } catch (error) {
      return this.#unreadable(error, key);
    }
  }

  #unreadable(error: unknown, key: string): Tree {
    return this.#string(`[Unreadable: ${describeError(error).text}]`, key);
  }
}
