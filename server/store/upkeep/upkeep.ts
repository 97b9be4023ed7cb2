import { setTimeout as delay } from "node:timers/promises";
import { UNCLAIMED_MS } from "../attachments/attachment.ts";
import { dropUnusedJournals } from "../attachments/journal_purge.ts";
import { deliver, dropWaitingNotes } from "../notes/notes_waiting.ts";
import type { Store } from "../store.ts";
import { isSessionInUse } from "../catalog/lookups.ts";
import { claimPrices, reindexSome } from "./reindex.ts";
import { deleteBeyond, deleteOlderThan } from "./retention.ts";
import { wipe } from "./wipe.ts";

const TICK_MS = 2000;
const MAX_IDLE_INTERVAL_MS = 10 * 60_000;
/** A wipe rewrites the whole file, so the next one waits this long for each megabyte of it. */
const WIPE_INTERVAL_MS_PER_MB = 10_000;
const WIPE_RETRY_MS = 60_000;
/** Looking for the spans of waiting notes takes at most this share of the server's time. */
const DELIVERY_SHARE = 0.01;

export interface UpkeepOptions {
  /**
   * Traces that ended longer ago than this are deleted. By default, no trace is deleted for its
   * age.
   */
  retentionMs?: number;
  /** While the store is larger, its oldest traces are deleted. */
  maxBytes?: number;
}

/**
 * Removes the journals, and the waiting notes, whose spans have not come after this long. Resolves
 * with how many journals there were.
 *
 * @example
 * await purgeOrphanJournals(store, 24 * 60 * 60 * 1000);
 */
export async function purgeOrphanJournals(store: Store, olderThanMs: number): Promise<number> {
  const time = Date.now() - olderThanMs;
  await dropWaitingNotes(store, time);
  // Nearly all sessions are in use, which the catalog in memory shows without a database read. Only
  // the others are checked against the current catalog.
  const isInUse = async (session: string): Promise<boolean> =>
    await isSessionInUse(await store.indexer.latest(), session) ||
    await isSessionInUse(await store.indexer.current(), session);
  return await dropUnusedJournals(store.database, time, isInUse);
}

/**
 * Maintains the store until the signal aborts. It finishes interrupted deletions, enforces the
 * retention and the size limit, wipes deleted text from a file, and renews stale summaries. While
 * nothing is being stored it checks only every few minutes, since reads may cost money.
 */
export async function maintain(
  store: Store,
  { retentionMs, maxBytes }: UpkeepOptions,
  signal: AbortSignal,
): Promise<void> {
  const idleIntervalMs = Math.min(MAX_IDLE_INTERVAL_MS, (retentionMs ?? Infinity) / 10);
  const orphanAgeMs = Math.min(UNCLAIMED_MS, retentionMs ?? Infinity);
  let [nextIdleCheck, nextWipe, nextOrphanPurge, nextDelivery] = [0, 0, 0, 0];
  let hasNewCommits = false;
  let isReindexing = false;
  let hasClaimedPrices = false;
  store.log.addEventListener("commit", () => hasNewCommits = true, { signal });
  /** A task that fails, as on a full disk, must not hold up the others. */
  const attempt = (task: () => Promise<unknown>): Promise<unknown> =>
    task().catch(({ message }: Error) => {
      if (!signal.aborted) console.error(`Upkeep will be tried again. ${message}`);
    });
  while (!signal.aborted) {
    const isIdleCheck = Date.now() >= nextIdleCheck;
    const isDue = isIdleCheck || hasNewCommits;
    hasNewCommits = false;
    if (isIdleCheck) {
      nextIdleCheck = Date.now() + idleIntervalMs;
      await attempt(() => store.repair());
    }
    if (isDue && Date.now() >= nextDelivery) {
      const start = Date.now();
      await attempt(() => deliver(store));
      nextDelivery = start + (Date.now() - start) / DELIVERY_SHARE;
    }
    if (isDue && retentionMs !== undefined) {
      await attempt(() => deleteOlderThan(store, Date.now() - retentionMs, signal));
    }
    if (Date.now() >= nextOrphanPurge) {
      nextOrphanPurge = Date.now() + orphanAgeMs / 10;
      await attempt(() => purgeOrphanJournals(store, orphanAgeMs));
    }
    if (isDue && maxBytes !== undefined) await attempt(() => deleteBeyond(store, maxBytes, signal));
    await attempt(async () => {
      // Another program may be filling the disk, so the reserve is created even while nothing is
      // stored.
      await store.database.file?.hasDiskSpace();
      if (Date.now() < nextWipe) return;
      await wipe(store, (bytes) => {
        nextWipe = Date.now() + bytes / 1e6 * WIPE_INTERVAL_MS_PER_MB;
      }).catch((error) => {
        nextWipe = Math.max(nextWipe, Date.now() + WIPE_RETRY_MS);
        throw error;
      });
    });
    await attempt(async () => {
      if (!hasClaimedPrices) await claimPrices(store.database);
      hasClaimedPrices = true;
      // Reindexing stops after one tick, so that it does not delay retention.
      let hasMore = isIdleCheck || isReindexing;
      isReindexing = false;
      for (const end = Date.now() + TICK_MS; hasMore && Date.now() < end;) {
        hasMore = (await reindexSome(store, { signal })).renewed > 0;
      }
      isReindexing = hasMore;
    });
    await delay(isReindexing ? 0 : TICK_MS, undefined, { signal }).catch(() => {/* Aborted. */});
  }
}
