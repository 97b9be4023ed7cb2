// Data that is too large for one value is stored in numbered parts under a common prefix.

export const PART_BYTES = 64 * 1024;
/** Deno KV takes 800 KiB in one atomic write. This leaves room for the keys and small values. */
export const COMMIT_BYTES = 740 * 1024;

export function countParts(byteLength: number): number {
  return Math.ceil(byteLength / PART_BYTES);
}

/** Writes the parts, and deletes those that an earlier, longer value of `oldLength` bytes had. */
export function setParts(
  write: Deno.AtomicOperation,
  prefix: Deno.KvKey,
  bytes: Uint8Array,
  oldLength = 0,
): void {
  for (let part = 0; part < countParts(Math.max(bytes.length, oldLength)); part++) {
    const some = bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
    if (some.length > 0) write.set([...prefix, part], some);
    else write.delete([...prefix, part]);
  }
}
