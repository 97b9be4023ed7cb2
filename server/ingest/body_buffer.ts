import { Buffer } from "node:buffer";

const FIRST_BYTES = 384 * 1024;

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
    const needed = this.size + chunk.length;
    if (needed > this.#buffer.byteLength) {
      const generous = Math.min(Math.max(FIRST_BYTES, needed * 4), this.expectedSize);
      this.#buffer = this.#buffer.transfer(Math.max(needed, generous));
    }
    new Uint8Array(this.#buffer).set(chunk, this.size);
    this.size = needed;
  }

  [Symbol.dispose](): void {
    this.#buffer.transfer(0);
  }
}
