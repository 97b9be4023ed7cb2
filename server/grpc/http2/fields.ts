// Header fields, in HPACK (RFC 7541).
import { Buffer } from "node:buffer";
import hpack from "hpack.js";
import protobuf from "protobufjs/minimal.js";

export type Fields = Record<string, string>;

const DEFAULT_TABLE_BYTES = 4096;
const EMPTY_THE_TABLE = 0x20;
const NOT_INDEXED = 0;
const LONG_TEXT = 127;

/**
 * Reads the blocks of one connection. Each may refer to earlier ones, so none can be skipped.
 * The function throws if a block is broken.
 */
export function fieldDecoder(): (block: Buffer) => Map<string, string> {
  const decoder = hpack.decompressor.create({ table: { maxSize: DEFAULT_TABLE_BYTES } });
  return (block) => {
    decoder.write(block);
    decoder.execute();
    const fields = new Map<string, string>();
    for (let field; (field = decoder.read());) fields.set(field.name, field.value);
    return fields;
  };
}

/** Uses no table, so a block is right whatever size the peer has set for that. */
export function encodeFields(fields: Fields): Buffer {
  const parts = Object.entries(fields)
    .flatMap(([name, value]) => [Uint8Array.of(NOT_INDEXED), encodeText(name), encodeText(value)]);
  return Buffer.concat([Uint8Array.of(EMPTY_THE_TABLE), ...parts]);
}

/** What a length has beyond the first byte is a varint, as in protobuf. */
function encodeText(text: string): Buffer {
  const bytes = Buffer.from(text);
  const rest = bytes.length - LONG_TEXT;
  const length = rest < 0
    ? [bytes.length]
    : [LONG_TEXT, ...new protobuf.Writer().uint32(rest).finish()];
  return Buffer.concat([Uint8Array.from(length), bytes]);
}
