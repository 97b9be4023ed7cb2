import { Buffer } from "node:buffer";

const FIRST_BYTES = 512 * 1024;
/** Deno keeps about twice the size of the largest read for as long as its connection is open. */
const MAX_READ_BYTES = 256 * 1024;
/** A read of a chunked body never ends in Deno if it is too small for a chunk's header. */
const MIN_READ_BYTES = 16 * 1024;

export type BodyReader = ReadableStreamBYOBReader | ReadableStreamDefaultReader<Uint8Array>;

/**
 * A body in one buffer, which grows with what has really arrived and is freed at once after use.
 * Left to the garbage collector, spent bodies would be most of the server's memory.
 */
export class Body implements Disposable {
  size = 0;
  #buffer = new ArrayBuffer(0);

  /** `expectedSize` comes from the sender, so it only limits how far ahead the buffer grows. */
  constructor(private readonly expectedSize: number) {}

  /** Takes over a buffer that holds a whole body. */
  static of(buffer: ArrayBuffer): Body {
    const body = new Body(buffer.byteLength);
    body.#buffer = buffer;
    body.size = buffer.byteLength;
    return body;
  }

  get bytes(): Buffer {
    return Buffer.from(this.#buffer, 0, this.size);
  }

  append(chunk: Uint8Array): void {
    this.#grow(this.size + chunk.length);
    new Uint8Array(this.#buffer).set(chunk, this.size);
    this.size += chunk.length;
  }

  /** Reads a stream's next bytes into the buffer. Returns how many, and 0 at its end. */
  readFrom(reader: BodyReader): Promise<number> {
    return reader instanceof ReadableStreamBYOBReader
      ? this.#readInPlace(reader)
      : this.#readChunk(reader);
  }

  async #readChunk(reader: ReadableStreamDefaultReader<Uint8Array>): Promise<number> {
    for (let chunk; (chunk = (await reader.read()).value);) {
      this.append(chunk);
      if (chunk.length > 0) return chunk.length;
    }
    return 0;
  }

  async #readInPlace(reader: ReadableStreamBYOBReader): Promise<number> {
    this.#grow(this.size + MIN_READ_BYTES);
    const room = Math.min(MAX_READ_BYTES, this.#buffer.byteLength - this.size);
    const view = new Uint8Array(this.#buffer, this.size, room);
    // The read takes the buffer away, and does not give it back if it fails or is cancelled.
    this.#buffer = new ArrayBuffer(0);
    const { value } = await reader.read(view);
    this.#buffer = value?.buffer ?? this.#buffer;
    this.size += value?.length ?? 0;
    return value?.length ?? 0;
  }

  #grow(needed: number): void {
    if (needed <= this.#buffer.byteLength) return;
    // Finding a stream's end takes one more read.
    const limit = this.size <= this.expectedSize ? this.expectedSize + MIN_READ_BYTES : Infinity;
    const generous = Math.min(Math.max(FIRST_BYTES, needed * 4), limit);
    // `transfer` would write zeros to all of the new room, which then takes memory at once.
    const larger = new Uint8Array(Math.max(needed, generous));
    larger.set(this.bytes);
    this[Symbol.dispose]();
    this.#buffer = larger.buffer;
  }

  [Symbol.dispose](): void {
    this.#buffer.transfer(0);
  }
}
