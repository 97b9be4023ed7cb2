import type { Buffer } from "node:buffer";

/** A flattened conversation has thousands of different keys. */
const SLOT_BITS = 13;

type Decode = (bytes: Buffer, start: number, end: number) => string;

/** Remembers the strings of recent byte sequences, because comparing is cheaper than decoding. */
export class StringCache {
  readonly #strings = new Array<string>(1 << SLOT_BITS).fill("");
  readonly #lengths = new Uint8Array(1 << SLOT_BITS);
  readonly #words: Int32Array;
  readonly #maxBytes: number;
  readonly #decode: Decode;

  constructor(maxBytes: number, decode: Decode) {
    this.#words = new Int32Array(maxBytes / 4 << SLOT_BITS);
    this.#maxBytes = maxBytes;
    this.#decode = decode;
  }

  /** `view` must cover the same memory as `bytes`. */
  decode(bytes: Buffer, view: DataView, start: number, end: number): string {
    const length = end - start;
    if (length < 4 || length > this.#maxBytes) return this.#decode(bytes, start, end);
    // The last word overlaps the one before it, unless the length is a multiple of four.
    const last = end - 4;
    let hash = view.getInt32(last, true);
    for (let at = start; at < last; at += 4) {
      hash = Math.imul(hash, 31) + view.getInt32(at, true) | 0;
    }
    const slot = Math.imul(hash, 0x9e3779b1 | 0) >>> 32 - SLOT_BITS;

    const words = this.#words;
    let different = this.#lengths[slot] ^ length;
    for (let at = start, index = slot * (this.#maxBytes >> 2); at < end; at += 4, index++) {
      const word = view.getInt32(Math.min(at, last), true);
      different |= words[index] ^ word;
      words[index] = word;
    }
    if (different === 0) return this.#strings[slot];
    this.#lengths[slot] = length;
    return this.#strings[slot] = this.#decode(bytes, start, end);
  }
}
