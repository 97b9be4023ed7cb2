import type { Buffer } from "node:buffer";
import { Body } from "../../ingest/body_buffer.ts";
import { ConnectionError, FLOW_CONTROL_ERROR, StreamError } from "./errors.ts";

/**
 * A request may send this far ahead of its reader, outside the receiver's memory budget. HTTP/2's
 * own 64 KiB would hold a sender that is 50 ms away to 1.3 MB a second.
 */
export const STREAM_WINDOW_BYTES = 256 * 1024;

/** One request's body, which the client may send only as fast as it is read. */
export class Stream {
  /** What the client's window updates have added to its initial window, less what was sent. */
  extraSendWindow = 0;
  state: "open" | "ended" | "reset" = "open";
  #unread = new Body(STREAM_WINDOW_BYTES);
  /** How many bytes of its window the client has used, including padding. */
  #spent = 0;
  #wake: (() => void) | undefined;

  /**
   * @param allow Tells the client that it may send this many more bytes.
   * @param bytesLeft The request's `content-length`, if it has one.
   */
  constructor(private readonly allow: (bytes: number) => void, private bytesLeft?: number) {}

  receive(content: Uint8Array, frameBytes: number): void {
    this.#spent += frameBytes;
    if (this.#spent > STREAM_WINDOW_BYTES) {
      throw new ConnectionError("A stream passed its window.", FLOW_CONTROL_ERROR);
    }
    if (this.bytesLeft !== undefined && (this.bytesLeft -= content.length) < 0) {
      throw new StreamError();
    }
    if (content.length > 0) this.#unread.append(content);
    this.#wake?.();
  }

  /** @throws {StreamError} if the body is shorter than its `content-length`. */
  end(): void {
    if ((this.bytesLeft ?? 0) !== 0) throw new StreamError();
    this.state = "ended";
    this.#wake?.();
  }

  reset(): void {
    this.state = "reset";
    this.#unread = new Body(0);
    this.#wake?.();
  }

  /**
   * Each chunk has memory of its own, which the reader may free.
   *
   * @throws once the stream is reset.
   */
  async *read(): AsyncGenerator<Buffer> {
    while (this.state !== "reset") {
      if (this.state === "open" && this.#spent > 0) this.allow(this.#spent);
      this.#spent = 0;
      if (this.#unread.size > 0) {
        const { bytes } = this.#unread;
        this.#unread = new Body(STREAM_WINDOW_BYTES);
        yield bytes;
      } else if (this.state === "ended") return;
      else await new Promise<void>((resolve) => this.#wake = resolve);
    }
    throw new Error("The request was cut off.");
  }
}
