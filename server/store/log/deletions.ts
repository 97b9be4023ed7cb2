// A writer stores repeated text as a reference to text that it stored earlier. Each of its commits
// checks the one `deletions` key, so it learns of a deletion before it can refer to deleted text.
import type { Database } from "../kv/database.ts";
import { keys, splitTraceIds, toBytes, toHex } from "../kv/keys.ts";

const KEPT_IDS = 1024;

interface Deletions {
  /** How many traces have ever been deleted. */
  count: number;
  /** The ids of the latest of them. */
  ids: Uint8Array;
}

export type DeletionsEntry = Deno.KvEntryMaybe<Deletions>;

export function readDeletions(database: Database): Promise<DeletionsEntry> {
  return database.get<Deletions>(keys.deletions);
}

export function addDeletions(
  write: Deno.AtomicOperation,
  before: DeletionsEntry,
  traceIds: readonly string[],
): void {
  const { count = 0, ids = new Uint8Array() } = before.value ?? {};
  write.check(before).set(keys.deletions, {
    count: count + traceIds.length,
    ids: toBytes((toHex(ids) + traceIds.join("")).slice(-KEPT_IDS * 32)),
  });
}

/**
 * Returns a test of whether a trace may have been deleted between two readings of the key. If more
 * were deleted than the key lists, the test is true for every trace.
 */
export function deletedBetween(
  before: DeletionsEntry,
  { value }: DeletionsEntry,
): (traceId: string) => boolean {
  const count = (value?.count ?? 0) - (before.value?.count ?? 0);
  if (count > KEPT_IDS) return () => true;
  const deleted = new Set(count > 0 ? splitTraceIds(value!.ids.subarray(-count * 16)) : []);
  return (traceId) => deleted.has(traceId);
}
