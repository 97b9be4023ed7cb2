import type { Buffer } from "node:buffer";
import { createGunzip } from "node:zlib";
import { Pacer, QUICK_BYTES } from "../../model/span/pacer.ts";
import { RETRY_AFTER } from "../http/errors.ts";
import { HttpError } from "../http/route.ts";
import { Body, type BodyReader } from "./body_buffer.ts";
import { Budget, type Reservation } from "./budget.ts";
import { SILENCE_MS, watch } from "./watchdog.ts";

export { SILENCE_MS };
export const MAX_BODY_BYTES = 32 * 1024 * 1024;
const MAX_FORM_BYTES = 8192;

/**
 * A body whose stated size is within the first limit is read in one call, for as long as all such
 * reads together stay within the second. The first is low because Deno keeps about three times the
 * size of the largest such body for as long as its connection is open.
 */
const MAX_WHOLE_BYTES = 256 * 1024, MAX_WHOLE_TOTAL_BYTES = 8 * 1024 * 1024;
/** One call shows no progress, so it gets the time that the body would take on a very slow link. */
const SLOWEST_BYTES_PER_MS = 8;

const budget = new Budget();
let wholeTotalBytes = 0;

/**
 * Reads a request's body, inflated if it is gzip, and holds its share of the memory budget until
 * `use` has finished with it. After that the bytes are gone.
 *
 * @throws {HttpError} 400, 408, 413, 415 or 503.
 */
export async function withBody<T>(req: Request, use: (body: Buffer) => Promise<T>): Promise<T> {
  const encoding = req.headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  if (encoding !== "identity" && encoding !== "gzip") {
    throw new HttpError(415, `Content-Encoding must be gzip or identity, not "${encoding}".`);
  }
  if (Number(req.headers.get("content-length")) > MAX_BODY_BYTES) throw tooLarge("as sent");
  using reservation = budget.reserve();
  using sent = await receive(req, reservation);
  using inflated = encoding === "gzip" ? await inflate(sent.bytes, reservation) : null;
  return await use((inflated ?? sent).bytes);
}

/** A small HTML form. Anyone may send one, so it must state a size that is within the limit. */
export async function readForm(req: Request): Promise<URLSearchParams> {
  if (!(Number(req.headers.get("content-length") ?? NaN) <= MAX_FORM_BYTES)) {
    throw new HttpError(
      413,
      `A form must state a Content-Length of at most ${MAX_FORM_BYTES} bytes.`,
    );
  }
  using reservation = budget.reserve();
  using sent = await receive(req, reservation);
  return new URLSearchParams(sent.bytes.toString());
}

export function tooLarge(measured: string): HttpError {
  return new HttpError(413, `The request is over the limit of 32 MiB ${measured}.`);
}

/** Reading a small body in one call takes half the work of reading its stream. */
function receive(req: Request, reservation: Reservation): Promise<Body> {
  const size = Number(req.headers.get("content-length") ?? MAX_BODY_BYTES);
  const fits = size <= MAX_WHOLE_BYTES && wholeTotalBytes + size <= MAX_WHOLE_TOTAL_BYTES;
  // Nothing holds a body that comes in chunks to its stated size.
  return fits && !req.headers.has("transfer-encoding")
    ? receiveWhole(req, size, reservation)
    : receiveStream(req, size, reservation);
}

async function receiveWhole(req: Request, size: number, reservation: Reservation): Promise<Body> {
  const { promise, resolve, reject } = Promise.withResolvers<ArrayBuffer>();
  let checksLeft = 2 + Math.floor(size / SLOWEST_BYTES_PER_MS / SILENCE_MS);
  using _watched = watch(() => --checksLeft === 0 && reject(stalled()));
  wholeTotalBytes += size;
  const reading = req.arrayBuffer().then(resolve, (error) => reject(readFailure(error)));
  try {
    const body = Body.of(await promise);
    await reservation.add(body.size);
    return body;
  } finally {
    // A read that has timed out holds its memory until the connection closes.
    reading.then(() => wholeTotalBytes -= size);
  }
}

async function receiveStream(
  req: Request,
  expectedSize: number,
  reservation: Reservation,
): Promise<Body> {
  const body = new Body(expectedSize);
  if (req.body === null) return body;
  const reader = readerOf(req.body);
  let sizeAtLastCheck = -1;
  let silent = false;
  // A read returns at once while bytes are waiting, so a fast sender would keep the thread.
  const pacer = new Pacer();
  using _watched = watch(() => {
    silent = body.size === sizeAtLastCheck;
    sizeAtLastCheck = body.size;
    if (silent) reader.cancel().catch(() => {});
  });
  try {
    for (let count; (count = await body.readFrom(reader)) > 0;) {
      if (body.size > MAX_BODY_BYTES) throw tooLarge("as sent");
      await reservation.add(count);
      if (pacer.isDue(body.size > QUICK_BYTES)) await pacer.rest();
    }
  } catch (error) {
    // Under overload, refused bodies would otherwise wait for the garbage collector.
    body[Symbol.dispose]();
    throw readFailure(error);
  }
  if (silent) throw stalled();
  return body;
}

/** Newer versions of Deno give a short body that came with its head as a stream of plain chunks. */
function readerOf(stream: ReadableStream<Uint8Array>): BodyReader {
  try {
    return stream.getReader({ mode: "byob" });
  } catch {
    return stream.getReader();
  }
}

function stalled(): HttpError {
  return new HttpError(408, "The body stopped arriving.");
}

/**
 * A gRPC call's body fails with a refusal of its own if it is malformed. After any other failure, a
 * sender that is still listening should try again, which exporters do not do after a 400.
 */
function readFailure(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  return new HttpError(503, "The body was cut short.", RETRY_AFTER);
}

async function inflate(sent: Buffer, reservation: Reservation): Promise<Body> {
  // gzip ends with the inflated size. Over the limit, inflating only tells too large from broken.
  const statedSize = sent.length >= 4 ? sent.readUInt32LE(sent.length - 4) : -1;
  const body = new Body(statedSize);
  let size = 0;
  const pacer = new Pacer();
  try {
    for await (const chunk of createGunzip({ chunkSize: 256 * 1024 }).end(sent)) {
      if (pacer.isDue(size > QUICK_BYTES)) await pacer.rest();
      if ((size += chunk.length) > MAX_BODY_BYTES) throw tooLarge("once inflated");
      if (size > statedSize || statedSize > MAX_BODY_BYTES) continue;
      body.append(chunk);
      await reservation.add(chunk.length);
    }
  } catch (error) {
    if (error instanceof HttpError) throw error;
    throw new HttpError(400, `The gzip data is broken: ${(error as Error).message}.`);
  }
  if (size !== statedSize) {
    throw new HttpError(400, "The gzip data is cut short or followed by more bytes.");
  }
  return body;
}
