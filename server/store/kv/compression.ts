// The store's one codec: zstd in WebAssembly, because Deno Deploy's runtime has none built in.
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import * as zstd from "@bokuweb/zstd-wasm";
import { DamagedError } from "./errors.ts";

const QUICKEST_LEVEL = 1;
/** What zstd calls a skippable frame: this number, a size, and here the next frame's CRC-32. */
const CHECKSUM_MAGIC = 0x184d2a50, CHECKSUM_BYTES = 12;
/** More than any request holds. Memory that is not written to costs nothing. */
const MAX_PLAIN_BYTES = 128 * 1024 * 1024;

await zstd.init();

/** Standard zstd. It has a checksum, since SQLite does not notice damage inside a value. */
export function compress(bytes: Uint8Array): Buffer {
  const frame = zstd.compress(bytes, QUICKEST_LEVEL);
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

/** The memory of those arrays that have it to themselves. Small buffers share theirs with others. */
export function ownBuffers(...arrays: Uint8Array[]): ArrayBuffer[] {
  return arrays.map(({ buffer }) => buffer as ArrayBuffer)
    .filter(({ byteLength }) => byteLength > Buffer.poolSize);
}

/** Gives memory back at once. Left to the garbage collector, spent blocks pile up. */
export function free(bytes: Uint8Array): void {
  ownBuffers(bytes)[0]?.transfer(0);
}
