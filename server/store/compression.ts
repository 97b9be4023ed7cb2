// The costly half of making a block. It imports little, because a worker loads it too.
import { Buffer } from "node:buffer";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { buildFilter } from "./text_filter.ts";

const HEADER_BYTES = 8;

// The quickest level, looking a little harder for the short repeats of prose.
const ZSTD_PARAMS = {
  [constants.ZSTD_c_compressionLevel]: 1,
  [constants.ZSTD_c_hashLog]: 15,
  [constants.ZSTD_c_minMatch]: 6,
};

export interface Content {
  bytes: Uint8Array;
  /** How many of the bytes, from the start, are finished spans. */
  finished: number;
}

export interface PackedBlock {
  /** The sizes of the plain bytes and of their finished share, then the plain bytes as zstd. */
  bytes: Uint8Array;
  filter: Uint8Array;
}

/** Deno runs even zlib's asynchronous functions on the calling thread, so this does not pretend. */
export function compress({ bytes, finished }: Content): PackedBlock {
  const compressed = zstdCompressSync(bytes, {
    chunkSize: Math.max(1024, bytes.length >> 3),
    params: ZSTD_PARAMS,
  });
  // Not from Buffer's pool, so that it can be handed to another thread.
  const packed = Buffer.allocUnsafeSlow(HEADER_BYTES + compressed.length);
  packed.writeUInt32LE(bytes.length);
  packed.writeUInt32LE(finished, 4);
  packed.set(compressed, HEADER_BYTES);
  free(compressed);
  return { bytes: packed, filter: buildFilter(bytes) };
}

/** Left to the garbage collector, spent blocks pile up to hundreds of megabytes. */
export function free({ buffer }: Uint8Array): void {
  // Small buffers share their memory with others.
  if (buffer.byteLength > Buffer.poolSize) (buffer as ArrayBuffer).transfer(0);
}

export function decompress(packed: Buffer): Content {
  const chunkSize = Math.max(constants.Z_MIN_CHUNK, packed.readUInt32LE() + 1);
  const bytes = zstdDecompressSync(packed.subarray(HEADER_BYTES), { chunkSize });
  return { bytes, finished: packed.readUInt32LE(4) };
}
