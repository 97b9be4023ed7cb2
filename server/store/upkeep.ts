import { setTimeout as delay } from "node:timers/promises";
import { positionOf } from "./catalog.ts";
import { purgeOrphanJournals } from "./journal.ts";
import type { Position } from "./keys.ts";
import type { Store } from "./store.ts";

const TRACES_PER_STEP = 256;
const TICK_MS = 2000;
const LONGEST_REST_MS = 10 * 60_000;

/** Deletes the traces that ended before a moment, a few at a time. Returns how many. */
export async function deleteOlderThan(
  store: Store,
  cutoffMs: number,
  signal?: AbortSignal,
): Promise<number> {
  const cutoff = BigInt(Math.max(0, Math.floor(cutoffMs))) * 1_000_000n;
  let after: Position = { start: cutoff, traceId: "f".repeat(32) };
  let deleted = 0;
  while (!signal?.aborted) {
    const records = await store.listRecords({ limit: TRACES_PER_STEP, after });
    if (records.length === 0) break;
    // Spans without times are as old as their arrival.
    const old = records.filter(({ facts: { end }, lastArrival }) =>
      end === 0n ? lastArrival < cutoffMs : end < cutoff
    );
    deleted += await store.deleteTraces(old.map(({ traceId }) => traceId));
    after = positionOf(records.at(-1)!);
  }
  return deleted;
}

/**
 * Keeps the store in order until the signal aborts: repairs it, and with a retention time deletes
 * what is older. While nothing is stored it looks only every few minutes, since reads may cost money.
 */
export async function maintain(
  store: Store,
  retentionMs: number | undefined,
  signal: AbortSignal,
): Promise<void> {
  const restMs = Math.min(LONGEST_REST_MS, (retentionMs ?? Infinity) / 10);
  let restUntil = 0;
  let hasNews = false;
  store.ledger.addEventListener("commit", () => hasNews = true, { signal });
  while (!signal.aborted) {
    const isRested = Date.now() >= restUntil;
    if (isRested) restUntil = Date.now() + restMs;
    try {
      if (isRested) await store.repair();
      if (retentionMs !== undefined && (isRested || hasNews)) {
        hasNews = false;
        await deleteOlderThan(store, Date.now() - retentionMs, signal);
        if (isRested) await purgeOrphanJournals(store, retentionMs);
      }
    } catch (error) {
      if (!signal.aborted) console.error(`Upkeep will be tried again. ${(error as Error).message}`);
    }
    await delay(TICK_MS, undefined, { signal }).catch(() => {/* Aborted. */});
  }
}
