// A block is the unit of storage: the spans of one or more traces, compressed together.
import { Buffer } from "node:buffer";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { readSpans } from "../otlp/decode.ts";
import { encodedSize, encodeRequest } from "../otlp/encode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import type { Database } from "./database.ts";
import { keys } from "./keys.ts";
import { buildFilter } from "./text_filter.ts";

/** Even if it does not compress, a block of this size fits in one atomic write. */
export const BLOCK_BYTES = 700 * 1024;
const PART_BYTES = 64 * 1024;
const PARTS_PER_READ = 32;
const HEADER_BYTES = 8;

// The quickest level, looking a little harder for the short repeats of prose.
const ZSTD_PARAMS = {
  [constants.ZSTD_c_compressionLevel]: 1,
  [constants.ZSTD_c_hashLog]: 15,
  [constants.ZSTD_c_minMatch]: 6,
};

const scratch = new Uint8Array(2 * BLOCK_BYTES);

export interface PackedBlock {
  /** The sizes of the plain bytes and of their finished share, then the plain bytes as zstd. */
  bytes: Uint8Array;
  filter: Uint8Array;
}

/** Two OTLP requests. */
export interface PlainBlock {
  finished: Uint8Array;
  open: Uint8Array;
}

/** Deno runs even zlib's asynchronous functions on the main thread, so this does not pretend. */
export function packBlock(spans: readonly EncodedSpan[]): PackedBlock {
  // Twice, because both requests may name every resource.
  const size = encodedSize(spans) * 2;
  const plain = size <= scratch.length ? scratch : new Uint8Array(size);
  const finished = encodeRequest(spans.filter((span) => !span.open), plain).length;
  const open = encodeRequest(spans.filter((span) => span.open), plain.subarray(finished)).length;
  const content = plain.subarray(0, finished + open);
  const compressed = zstdCompressSync(content, {
    chunkSize: Math.max(1024, content.length >> 3),
    params: ZSTD_PARAMS,
  });
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(content.length);
  header.writeUInt32LE(finished, 4);
  return { bytes: Buffer.concat([header, compressed]), filter: buildFilter(content) };
}

export function unpackBlock(parts: readonly Deno.KvEntry<Uint8Array>[]): PlainBlock {
  const bytes = Buffer.concat(parts.map(({ value }) => value));
  const chunkSize = Math.max(constants.Z_MIN_CHUNK, bytes.readUInt32LE() + 1);
  const plain = zstdDecompressSync(bytes.subarray(HEADER_BYTES), { chunkSize });
  const boundary = bytes.readUInt32LE(4);
  return { finished: plain.subarray(0, boundary), open: plain.subarray(boundary) };
}

export function spansOf(block: PlainBlock, wants: (traceId: string) => boolean): EncodedSpan[] {
  return [
    ...readSpans(block.finished, { wants }),
    ...readSpans(block.open, { wants, open: true }),
  ].filter((span) => wants(span.traceId));
}

export function partsOf({ bytes }: PackedBlock): Uint8Array[] {
  return Array.from(
    { length: Math.ceil(bytes.length / PART_BYTES) },
    (_, part) => bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES),
  );
}

export function setBlock(write: Deno.AtomicOperation, id: number, block: PackedBlock): void {
  partsOf(block).forEach((part, index) => write.set(keys.part(id, index), part));
  write.set(keys.filter(id), block.filter);
}

/** A shared block has few enough parts for one read, so a rewrite is seen whole or not at all. */
export async function readParts(
  database: Database,
  id: number,
): Promise<Deno.KvEntry<Uint8Array>[]> {
  const parts = await database.list<Uint8Array>({ prefix: keys.block(id) }, {
    batchSize: PARTS_PER_READ,
  });
  // A larger block may be deleted between two reads.
  const isGone = parts.length >= PARTS_PER_READ &&
    (await database.get(parts[0].key)).value === null;
  return isGone ? [] : parts;
}
