// Reads and writes HTTP/2 frames, as RFC 9113 defines them.
import { Buffer } from "node:buffer";
import { Pacer } from "../../../model/span/pacer.ts";
import { ConnectionError, FRAME_SIZE_ERROR, NotHttp2Error } from "./errors.ts";

export const DATA = 0;
export const HEADERS = 1;
export const PRIORITY = 2;
export const RST_STREAM = 3;
export const SETTINGS = 4;
export const PUSH_PROMISE = 5;
export const PING = 6;
export const GOAWAY = 7;
export const WINDOW_UPDATE = 8;
export const CONTINUATION = 9;

export const END_STREAM = 0x1;
export const ACK = 0x1;
export const END_HEADERS = 0x4;
const PADDED = 0x8;
const HAS_PRIORITY = 0x20;

export const PREFACE = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
const HEAD_BYTES = 9;
/** The protocol's default, which this server does not raise. */
export const MAX_PAYLOAD_BYTES = 16_384;
/** The largest stream id, and the largest flow-control window. */
export const MAX_31_BITS = 0x7fffffff;
const READ_BYTES = 64 * 1024;

export interface Frame {
  type: number;
  flags: number;
  streamId: number;
  payload: Buffer;
}

/** Yields the frames after a client's preface. A payload is valid only until the next frame. */
export async function* readFrames(socket: Deno.Conn): AsyncGenerator<Frame> {
  const buffer = Buffer.alloc(READ_BYTES);
  const pacer = new Pacer();
  let [start, end] = [0, 0];

  /** Returns false if the connection ends before this many bytes are in the buffer. */
  async function fill(size: number): Promise<boolean> {
    while (end - start < size) {
      buffer.copyWithin(0, start, end);
      [start, end] = [0, end - start];
      const count = await socket.read(buffer.subarray(end));
      if (count === null) return false;
      end += count;
    }
    return true;
  }

  for (const byte of PREFACE) {
    if (!await fill(1)) return;
    if (buffer[start++] !== byte) throw new NotHttp2Error();
  }
  while (await fill(HEAD_BYTES)) {
    if (pacer.isDue()) await pacer.rest();
    const size = buffer.readUIntBE(start, 3);
    if (size > MAX_PAYLOAD_BYTES) {
      throw new ConnectionError("A frame is too large.", FRAME_SIZE_ERROR);
    }
    if (!await fill(HEAD_BYTES + size)) return;
    yield {
      type: buffer[start + 3],
      flags: buffer[start + 4],
      streamId: buffer.readUInt32BE(start + 5) & MAX_31_BITS,
      payload: buffer.subarray(start + HEAD_BYTES, start += HEAD_BYTES + size),
    };
  }
}

const NEEDS_STREAM = [DATA, HEADERS, PRIORITY, RST_STREAM, CONTINUATION];
const NEEDS_NO_STREAM = [SETTINGS, PING, GOAWAY];
const FIXED_SIZES = new Map([[PRIORITY, 5], [RST_STREAM, 4], [PING, 8], [WINDOW_UPDATE, 4]]);

/** @throws {ConnectionError} if the frame's stream id or size is not allowed for its type. */
export function checkFrame({ type, flags, streamId, payload: { length } }: Frame): void {
  if ((streamId === 0 ? NEEDS_STREAM : NEEDS_NO_STREAM).includes(type) || type === PUSH_PROMISE) {
    throw new ConnectionError(`A frame of type ${type} is not allowed on stream ${streamId}.`);
  }
  const hasRightSize = type === SETTINGS
    ? length % 6 === 0 && !(flags & ACK && length > 0)
    : type === GOAWAY
    ? length >= 8
    : length === (FIXED_SIZES.get(type) ?? length);
  if (!hasRightSize) {
    throw new ConnectionError(
      `A frame of type ${type} cannot have ${length} bytes.`,
      FRAME_SIZE_ERROR,
    );
  }
}

/** Whether a HEADERS or PRIORITY frame makes its stream depend on itself. */
export function dependsOnItself({ type, flags, streamId, payload }: Frame): boolean {
  if (type !== PRIORITY && !(flags & HAS_PRIORITY)) return false;
  return (payload.readUInt32BE(type === HEADERS && flags & PADDED ? 1 : 0) & MAX_31_BITS) ===
    streamId;
}

/** The payload of DATA or HEADERS, without padding and priority. */
export function contentOf({ type, flags, payload }: Frame): Buffer {
  const from = (flags & PADDED ? 1 : 0) + (type === HEADERS && flags & HAS_PRIORITY ? 5 : 0);
  const to = payload.length - (flags & PADDED ? payload[0] : 0);
  if (!(from <= to)) throw new ConnectionError("A frame is shorter than its padding.");
  return payload.subarray(from, to);
}

export function encodeFrame(
  type: number,
  flags: number,
  streamId: number,
  payload: Uint8Array = new Uint8Array(),
): Buffer {
  const frame = Buffer.concat([Buffer.alloc(HEAD_BYTES), payload]);
  frame.writeUIntBE(payload.length, 0, 3);
  frame.set([type, flags], 3);
  frame.writeUInt32BE(streamId, 5);
  return frame;
}

/** Encodes 32-bit numbers, which is what most payloads consist of. */
export function words(...numbers: number[]): Buffer {
  const bytes = Buffer.alloc(4 * numbers.length);
  numbers.forEach((number, at) => bytes.writeUInt32BE(number, 4 * at));
  return bytes;
}

/** A setting is an id of two bytes and a value of four. */
export function encodeSettings(settings: [id: number, value: number][]): Buffer {
  return Buffer.concat(settings.map(([id, value]) => words(id, value).subarray(2)));
}

export function* readSettings(payload: Buffer): Generator<[id: number, value: number]> {
  for (let at = 0; at < payload.length; at += 6) {
    yield [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
  }
}
