import { setTimeout as delay } from "node:timers/promises";
import { dropUnusedJournals } from "../attachments/journal_purge.ts";
import { dropWaitingNotes } from "../notes/notes_waiting.ts";
import type { Store } from "../store.ts";
import { isSessionInUse } from "../summaries/lookups.ts";
import type { StoredTrace } from "../summaries/row.ts";
import { reindexSome } from "./reindex.ts";

const TRACES_PER_STEP = 1024;
const TICK_MS = 2000;
const LONGEST_REST_MS = 10 * 60_000;

/** Deletes the traces that ended before a moment, some at a time. Returns how many. */
export async function deleteOlderThan(
  store: Store,
  cutoffMs: number,
  signal?: AbortSignal,
): Promise<number> {
  const isOld = ({ startUs, durationMs }: StoredTrace): boolean =>
    startUs / 1000 + durationMs < cutoffMs;
  const after = { startUs: cutoffMs * 1000, traceId: "" };
  const traceIds: string[] = [];
  let deleted = 0;
  for await (const { matches, reached } of store.scan({ after, test: isOld })) {
    traceIds.push(...matches.map(({ row }) => row.traceId));
    if (traceIds.length >= TRACES_PER_STEP || reached === null) {
      deleted += await store.deleteTraces(traceIds.splice(0), isOld);
    }
    if (signal?.aborted) break;
  }
  return deleted;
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
  const isInUse = async (session: string): Promise<boolean> =>
    await isSessionInUse(await store.indexer.current(), session);
  return await dropUnusedJournals(store.database, time, isInUse);
}

/**
 * Keeps the store in order until the signal aborts: repairs it, renews stale summaries, and with a
 * retention time deletes what is older. While nothing is stored it looks only every few minutes,
 * since reads may cost money.
 */
export async function maintain(
  store: Store,
  retentionMs: number | undefined,
  signal: AbortSignal,
): Promise<void> {
  const restMs = Math.min(LONGEST_REST_MS, (retentionMs ?? Infinity) / 10);
  let restUntil = 0;
  let hasNews = false;
  let isStale = false;
  store.log.addEventListener("commit", () => hasNews = true, { signal });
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
      // For a tick at a time, so that retention is not kept waiting.
      for (const end = Date.now() + TICK_MS; (isRested || isStale) && Date.now() < end;) {
        isStale = (await reindexSome(store, { signal })).renewed > 0;
        if (!isStale) break;
      }
    } catch (error) {
      isStale = false;
      if (!signal.aborted) console.error(`Upkeep will be tried again. ${(error as Error).message}`);
    }
    await delay(isStale ? 0 : TICK_MS, undefined, { signal }).catch(() => {/* Aborted. */});
  }
}
