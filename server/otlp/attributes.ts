import type { Attributes, AttributeValue } from "../../model/span/span.ts";
import { KeyList } from "./key_list.ts";
import { ANY_VALUE } from "./schema.ts";
import type { WireReader } from "./wire_reader.ts";

const KEY = 10, VALUE = 18, ITEM = 10;
const STRING = 10, BOOL = 16, INT = 24, DOUBLE = 33, ARRAY = 42, KVLIST = 50, BYTES = 58;
const NO_VALUE = -1;

/** Attributes whose values stay in the request's bytes until they are asked for. */
export class EncodedAttributes implements Attributes {
  readonly #reader: WireReader;
  #keys = KeyList.empty;
  readonly #positions: number[] = [];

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
    this.#keys = this.#keys.with(key);
    this.#positions[this.#keys.placeOf(key)] = position;
  }

  get size(): number {
    return this.#positions.length;
  }

  get layout(): object | undefined {
    return this.#keys.isShared ? this.#keys : undefined;
  }

  has(key: string): boolean {
    return this.#keys.placeOf(key) >= 0;
  }

  get(key: string): AttributeValue | undefined {
    const place = this.#keys.placeOf(key);
    if (place < 0) return undefined;
    const position = this.#positions[place];
    return position === NO_VALUE ? null : this.#reader.at(position, readValue);
  }

  keys(prefix = ""): Iterable<string> {
    return prefix === "" ? this.#keys.keys : this.#keys.startingWith(prefix);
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
