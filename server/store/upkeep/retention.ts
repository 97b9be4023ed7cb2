// Deletes the oldest traces, by their age or for the room that they take.
import type { Store } from "../store.ts";
import { endOf } from "../summaries/row.ts";

const TRACES_PER_STEP = 1024;
/** Once over its size, a store is taken a little below it, so that it is not over again at once. */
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
  let size = await store.size();
  if (size <= maxBytes) return;
  const target = maxBytes * TARGET_SHARE;
  // Traces differ in size by a thousand times and more, so each step goes by what the last one freed.
  for (let count = 1; size > target && !signal?.aborted;) {
    if (await store.deleteTraces(await store.findOldest(count)) === 0) return;
    const before = size;
    size = await store.size();
    const stepsLeft = (size - target) / Math.max(before - size, 1);
    count = Math.min(Math.ceil(count * Math.min(stepsLeft, 4)), TRACES_PER_STEP);
  }
}
