// A sender repeats a batch whose answer it missed, and a run that is still going sends more spans.
// Neither may bring back a trace that was deleted meanwhile, so a tombstone keeps its id for an
// hour. An import does bring the trace back, and cancels the tombstone for every process.
import { LRUCache } from "lru-cache";
import type { Database } from "../kv/database.ts";
import { keys, splitTraceIds, toBytes } from "../kv/keys.ts";
import type { DeletionsEntry } from "./deletions.ts";

/** This is far longer than exporters go on retrying. The Collector gives up after five minutes. */
const TOMBSTONE_MS = 60 * 60 * 1000;
const REMEMBERED_IDS = 100_000;
const RESTORED_PER_COMMIT = 256;

interface StoredTombstone {
  ids: Uint8Array;
  /** When it expires, in milliseconds since the epoch. Deno KV removes the key only later. */
  until: number;
}

interface Tombstone {
  /** How many traces had been deleted before. Each later deletion has a higher number. */
  number: number;
  until: number;
}

/**
 * Adds a tombstone to the commit that deletes some traces. It leaves out those that have received
 * nothing in the last hour, since no retry of theirs is to be expected.
 */
export function addTombstones(
  write: Deno.AtomicOperation,
  before: DeletionsEntry,
  traces: readonly { traceId: string; lastArrival: number }[],
): void {
  const now = Date.now();
  const recent = traces.filter(({ lastArrival }) => now - lastArrival < TOMBSTONE_MS);
  if (recent.length === 0) return;
  const ids = toBytes(recent.map(({ traceId }) => traceId).join(""));
  const tombstone: StoredTombstone = { ids, until: now + TOMBSTONE_MS };
  write.set(keys.tombstone(before.value?.count ?? 0), tombstone, { expireIn: TOMBSTONE_MS });
}

/** The recently deleted traces that a writer knows of, each with its latest tombstone. */
export class Tombstones {
  readonly #byTrace = new LRUCache<string, Tombstone>({
    maxSize: REMEMBERED_IDS,
    sizeCalculation: () => 1,
  });
  #readTo = 0;

  constructor(private readonly database: Database) {}

  /** Reads the tombstones that were written up to this state of the deletions. */
  async catchUp({ value }: DeletionsEntry): Promise<void> {
    const count = value?.count ?? 0;
    if (count <= this.#readTo) return;
    const range = { start: keys.tombstone(this.#readTo), end: keys.tombstone(count) };
    await this.database.visitReadable<StoredTombstone>(range, ({ key, value: { ids, until } }) => {
      const tombstone = { number: key[1] as number, until };
      for (const traceId of splitTraceIds(ids)) {
        const known = this.#byTrace.peek(traceId);
        if (!known || known.number < tombstone.number) this.#byTrace.set(traceId, tombstone);
      }
    });
    this.#readTo = count;
  }

  /**
   * Returns those of the traces that were deleted recently and have not been restored. Another
   * process may have restored one, so the database is asked about each trace that has a tombstone.
   */
  async findDeleted(traceIds: Iterable<string>): Promise<Set<string>> {
    const found = this.#find(traceIds);
    if (found.length === 0) return new Set();
    const restored = await this.database.getReadable<number>(
      found.map(([traceId]) => keys.restored(traceId)),
    );
    const deleted = new Set<string>();
    found.forEach(([traceId, tombstone], at) => {
      if ((restored[at]?.value ?? -1) < tombstone.number) deleted.add(traceId);
      else if (this.#byTrace.peek(traceId) === tombstone) this.#byTrace.delete(traceId);
    });
    return deleted;
  }

  /** Cancels the known tombstones of some traces. A later deletion makes a new one, which holds. */
  async restore(traceIds: Iterable<string>): Promise<void> {
    const { database } = this;
    for (const found = this.#find(traceIds); found.length > 0;) {
      const write = database.atomic();
      for (const [traceId, { number }] of found.splice(0, RESTORED_PER_COMMIT)) {
        write.set(keys.restored(traceId), number, { expireIn: TOMBSTONE_MS });
      }
      await database.assertDiskSpace();
      await database.commit(write);
    }
  }

  #find(traceIds: Iterable<string>): [traceId: string, Tombstone][] {
    if (this.#byTrace.size === 0) return [];
    const now = Date.now();
    return [...new Set(traceIds)].flatMap((traceId) => {
      const tombstone = this.#byTrace.peek(traceId);
      return tombstone && tombstone.until > now ? [[traceId, tombstone]] : [];
    });
  }
}
