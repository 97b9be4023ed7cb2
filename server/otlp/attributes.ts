import type { Attributes, AttributeValue } from "../../model/span/span.ts";
import { ANY_VALUE } from "./schema.ts";
import type { WireReader } from "./wire_reader.ts";

const KEY = 10, VALUE = 18, ITEM = 10;
const STRING = 10, BOOL = 16, INT = 24, DOUBLE = 33, ARRAY = 42, KVLIST = 50, BYTES = 58;
const NO_VALUE = -1;
const FEW_KEYS = 24;

/** Attributes whose values stay in the request's bytes until they are asked for. */
export class EncodedAttributes implements Attributes {
  readonly #reader: WireReader;
  readonly #keys: string[] = [];
  readonly #positions: number[] = [];
  /** Only for many keys: among a few, searching is quicker than building a map. */
  #places: Map<string, number> | undefined;
  /** A bit for the length of each key. The rules ask for many keys that a span does not have. */
  #lengths = 0;

  constructor(reader: WireReader) {
    this.#reader = reader;
  }

  /** Takes in the key-value pair at the reader's position. The last of a repeated key wins. */
  readPair(): void {
    const reader = this.#reader;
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
    let place = this.#placeOf(key);
    if (place < 0) {
      place = this.#keys.push(key) - 1;
      this.#lengths |= 1 << key.length;
      if (place === FEW_KEYS) this.#places = new Map(this.#keys.map((key, at) => [key, at]));
      this.#places?.set(key, place);
    }
    this.#positions[place] = position;
  }

  get size(): number {
    return this.#keys.length;
  }

  has(key: string): boolean {
    return this.#placeOf(key) >= 0;
  }

  get(key: string): AttributeValue | undefined {
    const place = this.#placeOf(key);
    if (place < 0) return undefined;
    const position = this.#positions[place];
    return position === NO_VALUE ? null : this.#reader.at(position, readValue);
  }

  keys(prefix = ""): Iterable<string> {
    return prefix === "" ? this.#keys : this.#keys.filter((key) => key.startsWith(prefix));
  }

  #placeOf(key: string): number {
    if ((this.#lengths & 1 << key.length) === 0) return -1;
    if (this.#places) return this.#places.get(key) ?? -1;
    const keys = this.#keys;
    for (let place = 0; place < keys.length; place++) if (keys[place] === key) return place;
    return -1;
  }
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
