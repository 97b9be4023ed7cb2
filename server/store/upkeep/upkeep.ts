import { setTimeout as delay } from "node:timers/promises";
import { UNCLAIMED_MS } from "../attachments/attachment.ts";
import { dropUnusedJournals } from "../attachments/journal_purge.ts";
import { deliver, dropWaitingNotes } from "../notes/notes_waiting.ts";
import type { Store } from "../store.ts";
import { isSessionInUse } from "../summaries/lookups.ts";
import { claimPrices, reindexSome } from "./reindex.ts";
import { deleteBeyond, deleteOlderThan } from "./retention.ts";
import { wipe } from "./wipe.ts";

const TICK_MS = 2000;
const LONGEST_REST_MS = 10 * 60_000;
/** A wipe writes the whole file, so the next one waits this long for each megabyte of it. */
const WIPE_REST_MS_PER_MB = 10_000;
const FAILED_WIPE_REST_MS = 60_000;
/** Looking for the spans of waiting notes takes at most this share of the time. */
const DELIVERY_SHARE = 0.01;

export interface UpkeepOptions {
  /** Traces that ended longer ago are deleted. Without it, none is for its age. */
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
  // Nearly all are in use, and the catalog in memory tells that without a read for each.
  const isInUse = async (session: string): Promise<boolean> =>
    await isSessionInUse(await store.indexer.latest(), session) ||
    await isSessionInUse(await store.indexer.current(), session);
  return await dropUnusedJournals(store.database, time, isInUse);
}

/**
 * Keeps the store in order until the signal aborts: repairs it, deletes what is too old or too much,
 * wipes deleted text from a file, and renews stale summaries. While nothing is stored it looks only
 * every few minutes, since reads may cost money.
 */
export async function maintain(
  store: Store,
  { retentionMs, maxBytes }: UpkeepOptions,
  signal: AbortSignal,
): Promise<void> {
  const restMs = Math.min(LONGEST_REST_MS, (retentionMs ?? Infinity) / 10);
  const waitMs = Math.min(UNCLAIMED_MS, retentionMs ?? Infinity);
  let [restUntil, noWipeUntil, noSweepUntil, noDeliveryUntil] = [0, 0, 0, 0];
  let hasNews = false;
  let isStale = false;
  let hasClaimed = false;
  store.log.addEventListener("commit", () => hasNews = true, { signal });
  /** A task that fails, as on a full disk, must not hold up the others. */
  const attempt = (task: () => Promise<unknown>): Promise<unknown> =>
    task().catch(({ message }: Error) => {
      if (!signal.aborted) console.error(`Upkeep will be tried again. ${message}`);
    });
  while (!signal.aborted) {
    const isRested = Date.now() >= restUntil;
    const isDue = isRested || hasNews;
    hasNews = false;
    if (isRested) {
      restUntil = Date.now() + restMs;
      await attempt(() => store.repair());
    }
    if (isDue && Date.now() >= noDeliveryUntil) {
      const start = Date.now();
      await attempt(() => deliver(store));
      noDeliveryUntil = start + (Date.now() - start) / DELIVERY_SHARE;
    }
    if (isDue && retentionMs !== undefined) {
      await attempt(() => deleteOlderThan(store, Date.now() - retentionMs, signal));
    }
    if (Date.now() >= noSweepUntil) {
      noSweepUntil = Date.now() + waitMs / 10;
      await attempt(() => purgeOrphanJournals(store, waitMs));
    }
    if (isDue && maxBytes !== undefined) await attempt(() => deleteBeyond(store, maxBytes, signal));
    await attempt(async () => {
      // Another program may be filling the disk, so the reserve is set aside in good time.
      await store.database.file?.hasRoom();
      if (Date.now() < noWipeUntil) return;
      await wipe(store, (bytes) => {
        noWipeUntil = Date.now() + bytes / 1e6 * WIPE_REST_MS_PER_MB;
      }).catch((error) => {
        noWipeUntil = Math.max(noWipeUntil, Date.now() + FAILED_WIPE_REST_MS);
        throw error;
      });
    });
    await attempt(async () => {
      if (!hasClaimed) await claimPrices(store.database);
      hasClaimed = true;
      // For a tick at a time, so that retention is not kept waiting.
      let goesOn = isRested || isStale;
      isStale = false;
      for (const end = Date.now() + TICK_MS; goesOn && Date.now() < end;) {
        goesOn = (await reindexSome(store, { signal })).renewed > 0;
      }
      isStale = goesOn;
    });
    await delay(isStale ? 0 : TICK_MS, undefined, { signal }).catch(() => {/* Aborted. */});
  }
}
