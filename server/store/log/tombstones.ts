// A sender repeats a batch whose answer it missed, and a run that is still going sends more. Neither
// may bring back a trace that was deleted meanwhile, so its id is remembered for a while.
import { LRUCache } from "lru-cache";
import type { Database } from "../kv/database.ts";
import { keys, splitTraceIds, toBytes } from "../kv/keys.ts";
import type { DeletionsEntry } from "./deletions.ts";

/** Far longer than exporters go on trying: the Collector gives up after five minutes. */
export const TOMBSTONE_MS = 60 * 60 * 1000;
const REMEMBERED_IDS = 100_000;

interface Tombstone {
  ids: Uint8Array;
  /** Milliseconds since the epoch. Deno KV removes an expired key only some time later. */
  until: number;
}

/** For the commit that deletes the traces. One that got nothing lately needs no tombstone. */
export function addTombstones(
  write: Deno.AtomicOperation,
  before: DeletionsEntry,
  traces: readonly { traceId: string; lastArrival: number }[],
): void {
  const now = Date.now();
  const recent = traces.filter(({ lastArrival }) => now - lastArrival < TOMBSTONE_MS);
  if (recent.length === 0) return;
  const ids = toBytes(recent.map(({ traceId }) => traceId).join(""));
  const tombstone: Tombstone = { ids, until: now + TOMBSTONE_MS };
  write.set(keys.tombstone(before.value?.count ?? 0), tombstone, { expireIn: TOMBSTONE_MS });
}

/** The traces that were deleted lately, as far as a writer knows. */
export class Tombstones {
  readonly #until = new LRUCache<string, number>({
    maxSize: REMEMBERED_IDS,
    sizeCalculation: () => 1,
  });
  #readTo = 0;

  constructor(private readonly database: Database) {}

  has(traceId: string): boolean {
    return this.#until.size > 0 && (this.#until.peek(traceId) ?? 0) > Date.now();
  }

  /** Reads those that were written up to this state of the deletions. */
  async catchUp({ value }: DeletionsEntry): Promise<void> {
    const count = value?.count ?? 0;
    if (count <= this.#readTo) return;
    const range = { start: keys.tombstone(this.#readTo), end: keys.tombstone(count) };
    await this.database.visitReadable<Tombstone>(range, ({ value: { ids, until } }) => {
      for (const traceId of splitTraceIds(ids)) this.#until.set(traceId, until);
    });
    this.#readTo = count;
  }
}
