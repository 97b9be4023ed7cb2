// HTTP/2's frames, after RFC 9113.
import { Buffer } from "node:buffer";
import { Pacer } from "../../../model/span/pacer.ts";

export const DATA = 0;
export const HEADERS = 1;
export const RST_STREAM = 3;
export const SETTINGS = 4;
export const PING = 6;
export const GOAWAY = 7;
export const WINDOW_UPDATE = 8;
export const CONTINUATION = 9;

export const END_STREAM = 0x1;
export const ACK = 0x1;
export const END_HEADERS = 0x4;
const PADDED = 0x8;
const PRIORITY = 0x20;

export const PREFACE = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
const HEAD_BYTES = 9;
/** The protocol's default, which this server does not raise. */
export const MAX_PAYLOAD_BYTES = 16_384;
const READ_BYTES = 64 * 1024;

export interface Frame {
  type: number;
  flags: number;
  streamId: number;
  payload: Buffer;
}

/** The peer broke the protocol, and the connection ends. */
export class ProtocolError extends Error {
  override name = "ProtocolError";
}

/** The peer speaks another protocol altogether, such as TLS or HTTP/1. */
export class NotHttp2Error extends Error {
  override name = "NotHttp2Error";
}

/** The frames that follow a client's preface. A payload is valid until the next is asked for. */
export async function* readFrames(socket: Deno.Conn): AsyncGenerator<Frame> {
  const buffer = Buffer.alloc(READ_BYTES);
  const pacer = new Pacer();
  let [start, end] = [0, 0];

  /** False if the connection ends before this many bytes are at hand. */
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
    if (size > MAX_PAYLOAD_BYTES) throw new ProtocolError("A frame is too large.");
    if (!await fill(HEAD_BYTES + size)) return;
    yield {
      type: buffer[start + 3],
      flags: buffer[start + 4],
      streamId: buffer.readUInt32BE(start + 5) & 0x7fffffff,
      payload: buffer.subarray(start + HEAD_BYTES, start += HEAD_BYTES + size),
    };
  }
}

/** The payload of DATA or HEADERS, without padding and priority. */
export function contentOf({ type, flags, payload }: Frame): Buffer {
  const from = (flags & PADDED ? 1 : 0) + (type === HEADERS && flags & PRIORITY ? 5 : 0);
  const to = payload.length - (flags & PADDED ? payload[0] : 0);
  if (!(from <= to)) throw new ProtocolError("A frame is shorter than its padding.");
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

/** Numbers of four bytes each, which most payloads are. */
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
