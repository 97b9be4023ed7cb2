// A block is the unit of storage: the spans of one or more traces, compressed together.
import { Buffer } from "node:buffer";
import { readSpans } from "../otlp/decode.ts";
import { encodedSize, encodeRequest } from "../otlp/encode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { compress, type Content, decompress, free, type PackedBlock } from "./compression.ts";
import type { Database } from "./database.ts";
import { keys } from "./keys.ts";

/** Even if it does not compress, a block of this size fits in one atomic write. */
export const BLOCK_BYTES = 700 * 1024;
/** Enough memory to encode any block but that of one huge span. */
export const ROOM_BYTES = 2 * BLOCK_BYTES;
const PART_BYTES = 64 * 1024;
const PARTS_PER_READ = 32;

const scratch = new ArrayBuffer(ROOM_BYTES);

/** Two OTLP requests. */
export interface PlainBlock {
  finished: Uint8Array;
  open: Uint8Array;
}

/** Writes the spans to `room`, or to new memory if they do not fit. */
export function encodeBlock(spans: readonly EncodedSpan[], room: ArrayBuffer): Content {
  // Twice, because both requests may name every resource.
  const size = encodedSize(spans) * 2;
  const plain = new Uint8Array(size <= room.byteLength ? room : new ArrayBuffer(size));
  const finished = encodeRequest(spans.filter((span) => !span.open), plain).length;
  const open = encodeRequest(spans.filter((span) => span.open), plain.subarray(finished)).length;
  return { bytes: plain.subarray(0, finished + open), finished };
}

export function packBlock(spans: readonly EncodedSpan[]): PackedBlock {
  return compress(encodeBlock(spans, scratch));
}

/** Uses up the parts' bytes. */
export function unpackBlock(parts: readonly Deno.KvEntry<Uint8Array>[]): PlainBlock {
  const packed = Buffer.concat(parts.map(({ value }) => value));
  const { bytes, finished } = decompress(packed);
  for (const spent of [packed, ...parts.map(({ value }) => value)]) free(spent);
  return { finished: bytes.subarray(0, finished), open: bytes.subarray(finished) };
}

export function spansOf(block: PlainBlock, wants: (traceId: string) => boolean): EncodedSpan[] {
  return [
    ...readSpans(block.finished, { wants }),
    ...readSpans(block.open, { wants, open: true }),
  ].filter((span) => wants(span.traceId));
}

/** A trace's spans in memory of their own, which outlive the block. */
export function keepSpansOf(block: PlainBlock, traceId: string): EncodedSpan[] {
  const spans = spansOf(block, (id) => id === traceId);
  const copy = (open: boolean): Uint8Array =>
    encodeRequest(spans.filter((span) => span.open === open));
  return spansOf({ finished: copy(false), open: copy(true) }, () => true);
}

export function freeBlock({ finished }: PlainBlock): void {
  free(finished);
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
