import { restIfDue } from "../../model/span/pacer.ts";
import type { Attributes, AttributeValue } from "../../model/span/span.ts";
import { KeyList } from "./key_list.ts";
import { ANY_VALUE, KEY_VALUE } from "./schema.ts";
import { WireReader } from "./wire_reader.ts";

const KEY = 10, VALUE = 18, ITEM = 10;
/** The tag of a value that is a string. */
export const STRING = 10;
const BOOL = 16, INT = 24, DOUBLE = 33, ARRAY = 42, KVLIST = 50, BYTES = 58;
const NO_VALUE = -1;
/**
 * The keys of this many pairs are listed at once. Later pairs are only checked, and are listed when
 * an attribute is first asked for, so a span that is over the limit is rejected quickly.
 */
const LISTED_PAIRS = 8192;

/** The rest of a message from one of its pairs on. `start` is just after that pair's tag. */
interface LaterPairs {
  tag: number;
  start: number;
  end: number;
}

/** Attributes whose values stay in the request's bytes until they are asked for. */
export class EncodedAttributes implements Attributes {
  readonly #reader: WireReader;
  #keys = KeyList.empty;
  /** Where each value is in the bytes, in the order of the keys. */
  readonly #positions: number[] = [];
  #pairCount = 0;
  /** The pairs that are not listed yet. A resource or a scope may have them in several messages. */
  #later: LaterPairs[] | undefined;

  constructor(reader: WireReader) {
    this.#reader = reader;
  }

  /** Takes in the key-value pair whose tag has just been read. The last of a repeated key wins. */
  readPair(pairTag: number): void {
    const reader = this.#reader;
    if (++this.#pairCount <= LISTED_PAIRS) return this.#listPair(reader);
    const later = this.#later ??= [];
    if (later.at(-1)?.end !== reader.len) {
      later.push({ tag: pairTag, start: reader.pos, end: reader.len });
    }
    reader.check(KEY_VALUE);
  }

  get size(): number {
    return this.#allKeys().keys.length;
  }

  get layout(): KeyList | undefined {
    return this.#allKeys().ifShared;
  }

  has(key: string): boolean {
    return this.#allKeys().placeOf(key) >= 0;
  }

  get(key: string): AttributeValue | undefined {
    const place = this.#allKeys().placeOf(key);
    if (place < 0) return undefined;
    const position = this.#positions[place];
    return position === NO_VALUE ? null : this.#reader.at(position, readValue);
  }

  keys(prefix = ""): Iterable<string> {
    return prefix === "" ? this.#allKeys().keys : this.#allKeys().startingWith(prefix);
  }

  /** Whether the first question about the attributes would have to list more of their keys. */
  get hasUnlistedKeys(): boolean {
    return this.#later !== undefined;
  }

  /** Lists those keys now, and lets other requests in meanwhile. */
  async listKeys(): Promise<void> {
    for (await restIfDue(); this.#later; await restIfDue()) this.#listSome(this.#later);
  }

  #allKeys(): KeyList {
    while (this.#later) this.#listSome(this.#later);
    return this.#keys;
  }

  #listSome(later: LaterPairs[]): void {
    const [pairs] = later;
    // The span's own reader may be in the middle of the next span.
    const reader = new WireReader(this.#reader.buf);
    [reader.pos, reader.len] = [pairs.start, pairs.end];
    for (let left = LISTED_PAIRS; left > 0; left--) {
      this.#listPair(reader);
      if (skipPast(reader, pairs.tag)) continue;
      this.#later = later.length > 1 ? later.slice(1) : undefined;
      return;
    }
    pairs.start = reader.pos;
  }

  #listPair(reader: WireReader): void {
    reader.attributeCount++;
    const outer = reader.enter();
    let key = "";
    let position = NO_VALUE;
    while (reader.more) {
      const tag = reader.tag();
      if (tag === KEY) key = reader.name();
      else if (tag === VALUE) {
        position = reader.pos;
        reader.check(ANY_VALUE);
      } else reader.skipField(tag);
    }
    reader.leave(outer);
    this.#keys = this.#keys.with(key);
    this.#positions[this.#keys.placeOf(key)] = position;
  }
}

/** Moves to just after the next tag of this kind. False if there is none. */
function skipPast(reader: WireReader, wanted: number): boolean {
  while (reader.more) {
    const tag = reader.tag();
    if (tag === wanted) return true;
    reader.skipField(tag);
  }
  return false;
}

function readValue(reader: WireReader): AttributeValue {
  let value: AttributeValue = null;
  while (reader.more) {
    const tag = reader.tag();
    if (tag === STRING) value = reader.text();
    else if (tag === BOOL) value = reader.bool();
    else if (tag === INT) value = reader.integer();
    else if (tag === DOUBLE) value = reader.double();
    else if (tag === BYTES) value = reader.bytes();
    else if (tag === ARRAY) value = readItems(reader, readValue);
    else if (tag === KVLIST) value = Object.fromEntries(readItems(reader, readEntry));
    else reader.skipField(tag);
  }
  return value;
}

function readEntry(reader: WireReader): [string, AttributeValue] {
  const entry: [string, AttributeValue] = ["", null];
  while (reader.more) {
    const tag = reader.tag();
    if (tag === KEY) entry[0] = reader.name();
    else {
      if (tag === VALUE) entry[1] = reader.at(reader.pos, readValue);
      reader.skipField(tag);
    }
  }
  return entry;
}

function readItems<T>(reader: WireReader, readItem: (reader: WireReader) => T): T[] {
  const items: T[] = [];
  const outer = reader.enter();
  while (reader.more) {
    const tag = reader.tag();
    if (tag === ITEM) items.push(reader.at(reader.pos, readItem));
    reader.skipField(tag);
  }
  reader.leave(outer);
  return items;
}
