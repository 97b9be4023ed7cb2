// A gRPC message is a flag for compression, a length of four bytes, and that many bytes.
import { Buffer } from "node:buffer";
import { HttpError } from "../http/route.ts";
import { SILENCE_MS } from "../ingest/body.ts";

const PREFIX_BYTES = 5;

export interface Message {
  isCompressed: boolean;
  size: number;
  /** Reads from the sender only when it is read, so the receiver's budget holds the sender back. */
  body: ReadableStream<Uint8Array>;
}

/**
 * Waits for the start of a call's one message.
 *
 * @throws {HttpError} 400 or 408.
 */
export async function readMessage(chunks: AsyncIterator<Buffer>): Promise<Message> {
  const silence = Promise.withResolvers<never>();
  const giveUp = (): void => silence.reject(new HttpError(408, "The message did not arrive."));
  const timer = setTimeout(giveUp, SILENCE_MS);
  const [prefix, first] = await Promise.race([readPrefix(chunks), silence.promise])
    .finally(() => clearTimeout(timer));
  const size = prefix.readUInt32BE(1);

  let [chunk, left] = [first, size - first.length];
  const body = new ReadableStream({
    type: "bytes",
    autoAllocateChunkSize: 64 * 1024,
    async pull(controller): Promise<void> {
      while (chunk.length === 0) {
        const { value, done } = await chunks.next();
        if (done && left > 0) {
          throw new HttpError(400, "The message is shorter than its prefix says.");
        }
        if (done) {
          controller.close();
          return controller.byobRequest!.respond(0);
        }
        (chunk.buffer as ArrayBuffer).transfer(0);
        left -= (chunk = value).length;
      }
      if (left < 0) throw new HttpError(400, "An export takes one message, and more was sent.");
      const request = controller.byobRequest!;
      const taken = chunk.copy(request.view as Uint8Array);
      chunk = chunk.subarray(taken);
      request.respond(taken);
    },
  });
  return { isCompressed: prefix[0] !== 0, size, body };
}

async function readPrefix(chunks: AsyncIterator<Buffer>): Promise<[prefix: Buffer, rest: Buffer]> {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  for (let size = 0;;) {
    const { value: chunk } = await chunks.next().catch(() => ({ value: undefined }));
    if (chunk === undefined) throw new HttpError(400, "The call has no message.");
    const taken = chunk.copy(prefix, size);
    if ((size += taken) === PREFIX_BYTES) return [prefix, chunk.subarray(taken)];
  }
}

export function frame(message: Uint8Array): Buffer {
  const framed = Buffer.concat([Buffer.alloc(PREFIX_BYTES), message]);
  framed.writeUInt32BE(message.length, 1);
  return framed;
}
