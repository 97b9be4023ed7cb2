// Deletes the oldest traces, to enforce an age limit or a size limit.
import { ALL_SEALED } from "../attachments/journal_keys.ts";
import type { Store } from "../store.ts";
import { endOf } from "../catalog/row.ts";

const TRACES_PER_STEP = 1024;
/**
 * A store that exceeds its limit is cut to this share of it, so that it does not exceed it again at
 * once.
 */
const TARGET_SHARE = 0.95;

/** Deletes the traces that ended before a moment, some at a time. Returns how many. */
export async function deleteOlderThan(
  store: Store,
  cutoffMs: number,
  signal?: AbortSignal,
): Promise<number> {
  let total = 0;
  for (let deleted = 1; deleted > 0 && !signal?.aborted; total += deleted) {
    const traceIds = await store.findOldest(TRACES_PER_STEP, cutoffMs);
    deleted = await store.deleteTraces(traceIds, (row) => endOf(row) < cutoffMs);
  }
  return total;
}

/** Deletes the oldest traces until the store is within a size. */
export async function deleteBeyond(
  store: Store,
  maxBytes: number,
  signal?: AbortSignal,
): Promise<void> {
  if (await store.size() <= maxBytes) return;
  // Deleting seals the blocks of running NOOA sessions, and those must not push out more traces.
  const sizeWithoutSealed = async (): Promise<number> => {
    await store.database.deletePrefix(ALL_SEALED);
    return await store.size();
  };
  let size = await sizeWithoutSealed();
  const target = maxBytes * TARGET_SHARE;
  // Traces differ in size a thousandfold, so each step's count is estimated from what the last one
  // freed.
  for (let count = 1; size > target && !signal?.aborted;) {
    if (await store.deleteTraces(await store.findOldest(count)) === 0) return;
    const before = size;
    size = await sizeWithoutSealed();
    const stepsLeft = (size - target) / Math.max(before - size, 1);
    count = Math.min(Math.ceil(count * Math.min(stepsLeft, 4)), TRACES_PER_STEP);
  }
}
