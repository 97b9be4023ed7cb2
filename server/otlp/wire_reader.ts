import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { checkDepth } from "./errors.ts";
import { ANY_VALUE, KEY_VALUE, type Message } from "./schema.ts";
import { StringCache } from "./string_cache.ts";
import { isWithinLimits, type ValueCount } from "./value_count.ts";

/** From this many bytes on, Deno's `TextDecoder` is about twice as fast as its `Buffer`. */
const LONG_TEXT = 1024;
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

// As a property name a string becomes unique, and comparing it with a literal is then immediate.
const NAMES = new StringCache(
  96,
  (bytes, start, end) =>
    Object.keys({ __proto__: null, [bytes.toString("utf8", start, end)]: 0 })[0],
);
/** The rules read the same few short values, such as a model's name, from span after span. */
const VALUES = new StringCache(
  48,
  (bytes, start, end) =>
    end - start < LONG_TEXT
      ? bytes.toString("utf8", start, end)
      : UTF8.decode(bytes.subarray(start, end)),
);
const IDS = new StringCache(16, (bytes, start, end) => bytes.toString("hex", start, end));

/** The protobufjs reader, with nested messages and exact 64-bit integers. */
export class WireReader extends protobuf.Reader implements ValueCount {
  attributeCount = 0;
  valueCount = 0;
  readonly #bytes: Buffer;
  readonly #numbers: DataView;

  constructor(bytes: Uint8Array) {
    super(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength));
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#numbers = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  get more(): boolean {
    return this.pos < this.len;
  }

  /** Confines reading to the message that starts here. Returns what `leave` needs. */
  enter(): number {
    const outer = this.len;
    const start = this.#skipDelimited();
    this.len = this.pos;
    this.pos = start;
    return outer;
  }

  leave(outer: number): void {
    this.pos = this.len;
    this.len = outer;
  }

  /** Reads the already checked message at `position`, then returns to where the reader was. */
  at<T>(position: number, read: (reader: WireReader) => T): T {
    const { pos, len } = this;
    this.pos = position;
    this.len = this.buf.length;
    this.enter();
    const result = read(this);
    this.pos = pos;
    this.len = len;
    return result;
  }

  skipField(tag: number): void {
    this.skipType(tag & 7, 0, tag >>> 3);
  }

  /** Begins to count the attributes and values of a span, a log record, a resource or a scope. */
  resetCounts(): void {
    this.attributeCount = this.valueCount = 0;
  }

  /**
   * Passes over the message that starts here, and throws unless all of it could be decoded. Past a
   * limit it checks no more: what is arriving will be rejected, and what is stored has been checked.
   */
  check(message: Message, depth = -1): void {
    if (message === ANY_VALUE) {
      checkDepth(++depth);
      this.valueCount++;
    } else if (message === KEY_VALUE) this.attributeCount++;
    const outer = this.enter();
    while (this.more && isWithinLimits(this)) {
      const tag = this.tag();
      const nested = message.byTag[tag]?.message;
      if (nested) this.check(nested, depth);
      else this.skipField(tag);
    }
    this.leave(outer);
  }

  text(): string {
    return VALUES.decode(this.#bytes, this.#numbers, this.#skipDelimited(), this.pos);
  }

  /** Text that repeats from span to span, such as a key. */
  name(): string {
    return NAMES.decode(this.#bytes, this.#numbers, this.#skipDelimited(), this.pos);
  }

  hex(): string {
    return IDS.decode(this.#bytes, this.#numbers, this.#skipDelimited(), this.pos);
  }

  time(): bigint {
    this.skip(8);
    return this.#numbers.getBigUint64(this.pos - 8, true);
  }

  /** A signed 64-bit varint: a number where that is exact, else a bigint. */
  integer(): number | bigint {
    const start = this.pos;
    this.bool(); // Consumes one varint, and refuses one of more than ten bytes.
    if (this.pos - start <= 4) {
      this.pos = start;
      return this.uint32();
    }
    let bits = 0n;
    for (let at = this.pos - 1; at >= start; at--) bits = bits << 7n | BigInt(this.buf[at] & 127);
    const value = BigInt.asIntN(64, bits);
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  #skipDelimited(): number {
    const size = this.size();
    const start = this.pos;
    this.skip(size);
    return start;
  }
}
