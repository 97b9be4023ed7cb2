// Decodes, checks and encodes header fields, which HTTP/2 compresses with HPACK (RFC 7541).
import { Buffer } from "node:buffer";
import hpack from "hpack.js";
import protobuf from "protobufjs/minimal.js";
import { COMPRESSION_ERROR, ConnectionError, StreamError } from "./errors.ts";

export type Fields = Record<string, string>;

const DEFAULT_TABLE_BYTES = 4096;
const EMPTY_THE_TABLE = 0x20;
const NOT_INDEXED = 0;
const LONG_TEXT = 127;

/** The names in a header block, with their values, in the order in which they were sent. */
type FieldList = [name: string, value: string][];

/**
 * Returns the decoder for one connection. A block may refer to earlier ones, so every block has to be
 * decoded, even that of a refused request. The decoder throws a `ConnectionError` for a broken block.
 */
export function fieldDecoder(): (block: Buffer) => FieldList {
  const decoder = hpack.decompressor.create({ table: { maxSize: DEFAULT_TABLE_BYTES } });
  const resize = decoder.updateTableSize.bind(decoder);
  decoder.updateTableSize = (size: number): void => {
    if (decoder.read()) throw new Error("A table size update must come first in its block");
    resize(size);
  };
  return (block) => {
    try {
      decoder.write(block);
      decoder.execute();
    } catch (error) {
      throw new ConnectionError((error as Error).message, COMPRESSION_ERROR);
    }
    const fields: FieldList = [];
    for (let field; (field = decoder.read());) fields.push([field.name, field.value]);
    return fields;
  };
}

const REQUIRED = [":method", ":scheme", ":path"];
const HTTP1_ONLY = ["connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade"];

/** Whether a field is allowed among trailers, or among headers after the pseudo-headers. */
export function isRegularField([name, value]: FieldList[number]): boolean {
  return /^[!-9;-@[-~]+$/.test(name) && !/[\0\r\n]|^[ \t]|[ \t]$/.test(value) &&
    !HTTP1_ONLY.includes(name) && (name !== "te" || value === "trailers");
}

/** @throws {StreamError} if the request is malformed, by section 8 of RFC 9113. */
export function requestHeaders(fields: FieldList): Map<string, string> {
  const headers = new Map(fields);
  // Any repeated, unknown or misplaced pseudo-header leaves one of them after this count.
  const pseudoCount = REQUIRED.length + Number(headers.has(":authority"));
  const isValid = REQUIRED.every((name) => headers.get(name)) &&
    fields.slice(pseudoCount).every(isRegularField);
  if (!isValid) throw new StreamError();
  return headers;
}

/** This uses no dynamic table, so a block is valid whatever table size the peer has set. */
export function encodeFields(fields: Fields): Buffer {
  const parts = Object.entries(fields)
    .flatMap(([name, value]) => [Uint8Array.of(NOT_INDEXED), encodeText(name), encodeText(value)]);
  return Buffer.concat([Uint8Array.of(EMPTY_THE_TABLE), ...parts]);
}

/** The part of a length that does not fit the first byte is a varint, the same as in protobuf. */
function encodeText(text: string): Buffer {
  const bytes = Buffer.from(text);
  const rest = bytes.length - LONG_TEXT;
  const length = rest < 0
    ? [bytes.length]
    : [LONG_TEXT, ...new protobuf.Writer().uint32(rest).finish()];
  return Buffer.concat([Uint8Array.from(length), bytes]);
}
