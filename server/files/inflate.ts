import { Buffer } from "node:buffer";
import { finished } from "node:stream/promises";
import { createGunzip } from "node:zlib";

/** Input is inflated this much at a time, since it may grow a thousandfold. */
const STEP_BYTES = 16 * 1024;
const HEAD_BYTES = 512;

export class GzipError extends Error {
  override name = "GzipError";
}

/** The same bytes, with enough of them in the first chunk to tell what kind of file they are. */
export async function* withHead(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let head: Uint8Array | null = new Uint8Array(0);
  try {
    for await (const chunk of chunks) {
      const joined: Uint8Array = head?.length ? Buffer.concat([head, chunk]) : chunk;
      head = head && joined.length < HEAD_BYTES ? joined : null;
      if (head === null) yield joined;
    }
  } finally {
    // What came before an error is still worth reading.
    if (head?.length) yield head;
  }
}

/**
 * The bytes, inflated if they are gzip. Unlike a piped stream, this yields all that precedes
 * damage before it throws.
 *
 * @throws {GzipError}
 */
export async function* inflate(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let inflater: Inflater | null | undefined;
  try {
    for await (const chunk of withHead(chunks)) {
      if (inflater === undefined) {
        inflater = chunk[0] === 0x1f && chunk[1] === 0x8b ? new Inflater() : null;
      }
      if (inflater === null) yield chunk;
      else {
        for (let at = 0; at < chunk.length; at += STEP_BYTES) {
          yield* inflater.step(chunk.subarray(at, at + STEP_BYTES));
        }
      }
    }
    if (inflater) yield* inflater.step(null);
  } finally {
    inflater?.gunzip.destroy();
  }
}

class Inflater {
  readonly gunzip = createGunzip({ chunkSize: 64 * 1024 });
  readonly #output: Uint8Array[] = [];
  #error: Error | undefined;
  #wake = (): void => {};

  constructor() {
    this.gunzip.on("data", (chunk) => this.#output.push(chunk));
    finished(this.gunzip).catch((error) => this.#error = error).finally(() => this.#wake());
  }

  /** Null ends the input. */
  async *step(input: Uint8Array | null): AsyncGenerator<Uint8Array> {
    if (this.gunzip.readableEnded && input) this.#error ??= new Error("other bytes follow it");
    if (!this.#error && !this.gunzip.readableEnded) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        if (input) this.gunzip.write(input, () => resolve());
        else this.gunzip.end();
      });
    }
    yield* this.#output.splice(0);
    if (this.#error) throw new GzipError(`the gzip data is broken: ${this.#error.message}`);
  }
}
