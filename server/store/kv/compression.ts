// The store's one codec. Its output is a standard zstd frame.
import { Buffer } from "node:buffer";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";

// The quickest level, looking a little harder for the short repeats of prose.
const PARAMS = {
  [constants.ZSTD_c_compressionLevel]: 1,
  [constants.ZSTD_c_hashLog]: 15,
  [constants.ZSTD_c_minMatch]: 6,
};

/** Deno runs even zlib's asynchronous functions on the calling thread, so this does not pretend. */
export function compress(bytes: Uint8Array): Buffer {
  const params = { ...PARAMS, [constants.ZSTD_c_contentSizeFlag]: 0 };
  return zstdCompressSync(
    bytes,
    {
      chunkSize: Math.max(1024, bytes.length >> 1),
      params,
      pledgedSrcSize: bytes.length,
    } as Parameters<typeof zstdCompressSync>[1],
  );
}

/** With the plain size known, the result is made in one piece. */
export function decompress(frame: Uint8Array, plainBytes = 16 * 1024): Buffer {
  return zstdDecompressSync(frame, { chunkSize: Math.max(constants.Z_MIN_CHUNK, plainBytes + 1) });
}

/** Gives memory back at once. Left to the garbage collector, spent blocks pile up. */
export function free({ buffer }: Uint8Array): void {
  // Small buffers share their memory with others.
  if (buffer.byteLength > Buffer.poolSize) (buffer as ArrayBuffer).transfer(0);
}
