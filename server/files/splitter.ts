/** Twice the receiver's limit, since a span that it took as protobuf grows when exported as JSON. */
export const MAX_PIECE_BYTES = 64 * 1024 * 1024;

/** A part of a file that is read by itself: a JSON document, or a protobuf resource group. */
export interface Piece {
  /** Where it begins. A protobuf file has no lines. */
  line: number | null;
  /** Valid only until the splitter is given more. */
  bytes: Uint8Array;
  /** It stops short, breaks JSON's rules, is over the size limit, or is something else altogether. */
  fault?: "cut" | "invalid" | "large" | "text";
}

export interface Splitter {
  push(chunk: Uint8Array): Iterable<Piece>;
  end(): Iterable<Piece>;
}

/** The bytes that have arrived and are not yet used, in one reused buffer. */
export class ByteWindow {
  #buffer = new Uint8Array(0);
  #start = 0;
  length = 0;

  get bytes(): Uint8Array {
    return this.#buffer.subarray(this.#start, this.#start + this.length);
  }

  append(chunk: Uint8Array): void {
    const needed = this.length + chunk.length;
    if (needed > this.#buffer.length) {
      // Growing in large steps leaves few discarded buffers for the garbage collector.
      const larger = new Uint8Array(Math.min(8 * needed, needed + MAX_PIECE_BYTES));
      larger.set(this.bytes);
      [this.#buffer, this.#start] = [larger, 0];
    } else if (this.#start > this.length || this.#start + needed > this.#buffer.length) {
      // Moving the bytes to the front leaves the rest of the buffer untouched, and untouched pages
      // take no memory.
      this.#buffer.copyWithin(0, this.#start, this.#start + this.length);
      this.#start = 0;
    }
    this.#buffer.set(chunk, this.#start + this.length);
    this.length = needed;
  }

  take(length: number): Uint8Array {
    this.length -= length;
    return this.#buffer.subarray(this.#start, this.#start += length);
  }
}
