// Deno KV stores objects in V8's own format, which an older Deno cannot read. One database may be
// used from Deno Deploy and from a laptop, so values are stored as CBOR. A CRC-32 follows, because
// SQLite does not notice damage inside a value.
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { decode, type DecodeOptions, encode, type EncodeOptions, Token, Type } from "cborg";
import { free } from "./compression.ts";
import { DamagedError } from "./errors.ts";

/**
 * The values of these kinds of key are stored unchanged. They are parts of larger data that has its
 * own checksum, or they belong to format 1.
 */
const PLAIN_KINDS = new Set<unknown>([
  "spans",
  "catalog section",
  "block",
  "change",
  "words",
  "head",
]);
/**
 * The size limits of notes assume two bytes a character, and UTF-8 may take three. A text that is
 * longer in UTF-8, or has a lone surrogate, is stored as UTF-16 under this tag.
 */
const UTF_16_TAG = 65_016;

const ENCODING: EncodeOptions = {
  mapSorter: undefined,
  typeEncoders: {
    string: (text: string) =>
      text.isWellFormed() && Buffer.byteLength(text) <= 2 * text.length
        ? null
        : [new Token(Type.tag, UTF_16_TAG), new Token(Type.bytes, Buffer.from(text, "utf16le"))],
  },
};
const DECODING: DecodeOptions = {
  tags: { [UTF_16_TAG]: (content) => Buffer.from(content() as Uint8Array).toString("utf16le") },
};

export function encodeValue([kind]: Deno.KvKey, value: unknown): unknown {
  if (PLAIN_KINDS.has(kind)) return value;
  const cbor = encode(value, ENCODING);
  const stored = Buffer.concat([cbor], cbor.length + 4);
  stored.writeUInt32LE(crc32(cbor), cbor.length);
  return stored;
}

/**
 * Frees the stored bytes once they are decoded. Sums, and the objects that format 1 stored, are not
 * CBOR and are returned unchanged.
 */
export function decodeEntry<T extends Deno.KvEntryMaybe<unknown>>(entry: T): T {
  if (!(entry.value instanceof Uint8Array) || PLAIN_KINDS.has(entry.key[0])) return entry;
  const { buffer, byteOffset, length } = entry.value;
  // Out of a `Buffer`, byte strings would be decoded as views of the memory that is freed below.
  const cbor = new Uint8Array(buffer, byteOffset, Math.max(0, length - 4));
  if (
    length <= 4 || new DataView(buffer, byteOffset).getUint32(cbor.length, true) !== crc32(cbor)
  ) {
    throw new DamagedError();
  }
  const value = decode(cbor, DECODING);
  free(entry.value);
  return { ...entry, value };
}
