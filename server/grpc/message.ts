// A gRPC message is a flag for compression, a length of four bytes, and that many bytes.
import { Buffer } from "node:buffer";
import type { ServerHttp2Stream } from "node:http2";
import { HttpError } from "../http/route.ts";

const PREFIX_BYTES = 5;

export interface Message {
  isCompressed: boolean;
  size: number;
  /** Reads from the sender only when it is read, so the receiver's budget holds the sender back. */
  body: ReadableStream<Uint8Array>;
}

/** Waits for the start of a call's one message. Null if the call ends before that. */
export async function readMessage(stream: ServerHttp2Stream): Promise<Message | null> {
  const chunks: AsyncIterator<Buffer> = stream[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < PREFIX_BYTES) {
    const { done, value } = await chunks.next();
    if (done) return null;
    start = Buffer.concat([start, value]);
  }
  const size = start.readUInt32BE(1);

  async function* body(): AsyncGenerator<Uint8Array> {
    let left = size;
    for (let chunk = start.subarray(PREFIX_BYTES); chunk; chunk = (await chunks.next()).value) {
      left -= chunk.length;
      if (left < 0) throw new HttpError(400, "An export takes one message, and more was sent.");
      // The receiver frees each chunk's memory, which node:http2 may share among chunks.
      yield new Uint8Array(chunk);
    }
    if (left > 0) throw new HttpError(400, "The message is shorter than its prefix says.");
  }
  return { isCompressed: start[0] !== 0, size, body: ReadableStream.from(body()) };
}

export function frame(message: Uint8Array): Buffer {
  const framed = Buffer.concat([Buffer.alloc(PREFIX_BYTES), message]);
  framed.writeUInt32BE(message.length, 1);
  return framed;
}
