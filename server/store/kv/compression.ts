// The store compresses with zstd in WebAssembly, because Deno Deploy's runtime has no zstd built
// in.
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import * as zstd from "@bokuweb/zstd-wasm";
import { DamagedError } from "./errors.ts";

/** Below zero, zstd only removes repeats, and reading takes half the time. */
export const LEVELS = { usual: 1, repeatsOnly: -1 };
/**
 * The checksum is in a frame that zstd decoders skip. It consists of this magic number, a size, and
 * the CRC-32 of the frame that follows.
 */
const CHECKSUM_MAGIC = 0x184d2a50, CHECKSUM_BYTES = 12;
/**
 * The buffer size for a frame that does not state its size. No request is this large, and the part
 * that is never written takes no memory.
 */
const MAX_PLAIN_BYTES = 128 * 1024 * 1024;

await zstd.init();
/** A context that is used again need not clear its tables, which is much of a small block's time. */
const context = zstd.createCCtx();
const NO_DICTIONARY = new Uint8Array();

/** Returns standard zstd with a checksum, since SQLite does not notice damage inside a value. */
export function compress(bytes: Uint8Array, level: number = LEVELS.usual): Buffer {
  const frame = zstd.compressUsingDict(context, bytes, NO_DICTIONARY, level);
  const stored = Buffer.allocUnsafe(CHECKSUM_BYTES + frame.length);
  [CHECKSUM_MAGIC, 4, crc32(frame)].forEach((word, at) => stored.writeUInt32LE(word, at * 4));
  stored.set(frame, CHECKSUM_BYTES);
  free(frame);
  return stored;
}

/**
 * Also reads the frames of format 1, which have no checksum, and may not state their plain size.
 *
 * @throws {DamagedError}
 */
export function decompress(stored: Uint8Array, plainBytes: number = MAX_PLAIN_BYTES): Buffer {
  try {
    const header = new DataView(stored.buffer, stored.byteOffset, stored.length);
    const hasChecksum = header.getUint32(0, true) === CHECKSUM_MAGIC;
    const frame = stored.subarray(hasChecksum ? CHECKSUM_BYTES : 0);
    if (hasChecksum && header.getUint32(8, true) !== crc32(frame)) throw new Error("Bad checksum");
    const defaultHeapSize = Math.min(plainBytes, MAX_PLAIN_BYTES);
    return Buffer.from(zstd.decompress(frame, { defaultHeapSize }).buffer);
  } catch (cause) {
    throw new DamagedError({ cause });
  }
}

/** Returns the arrays' buffers, except those that may be a pool, which small arrays share. */
export function ownBuffers(...arrays: Uint8Array[]): ArrayBuffer[] {
  return arrays.filter(({ buffer, length }) =>
    buffer.byteLength > Buffer.poolSize || length > Buffer.poolSize / 2
  ).map(({ buffer }) => buffer as ArrayBuffer);
}

/** Releases an array's memory at once. The garbage collector would let used blocks pile up. */
export function free(bytes: Uint8Array): void {
  ownBuffers(bytes)[0]?.transfer(0);
}
