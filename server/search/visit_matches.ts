// Goes through all the matches of a search, for figures and for orders other than the list's own.
import { describeDamaged } from "../../model/search/damaged.ts";
import type { Hit } from "../../model/search/hit.ts";
import type { Query } from "../../model/search/query.ts";
import { formatTime } from "../../model/text/format.ts";
import { deliver } from "../store/notes/notes_waiting.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import type { Catalog } from "../store/catalog/catalog.ts";
import { visitRows } from "../store/catalog/scan.ts";
import { findMatches, mayStartIn, testOf } from "./matches.ts";

export interface VisitOptions {
  now: number;
  signal?: AbortSignal;
  /** `visit` reads the metadata or what a trace did. It never reads the bulky fields. */
  visitsDetails?: boolean;
  /** For a search that reads spans: after about this long, older traces are left out. */
  budgetMs?: number;
  /** The numbers of pages to leave out. Only for a search that rows can answer. */
  skips?: ReadonlySet<number>;
}

export interface Coverage {
  /** Time ran out, and only the matches that began at or after this were all visited. */
  reachedMs?: number;
  damaged: number;
}

/** Whether a trace's row alone tells that it matches. */
export function isAnsweredByRows({ texts, readsPauses }: Query): boolean {
  return texts.length === 0 && !readsPauses;
}

/**
 * Runs work on the catalog as it is now. Damage to a page starts it again, so it must begin its
 * counts afresh.
 */
export async function withCatalog<T>(
  store: Store,
  work: (catalog: Catalog) => Promise<T>,
): Promise<T> {
  await deliver(store);
  return await store.indexer.read(work);
}

/** Shows each match to `visit`, in no order. The record is valid only during the call. */
export async function visitMatches(
  store: Store,
  catalog: Catalog,
  query: Query,
  { now, signal, visitsDetails, budgetMs = Infinity, skips }: VisitOptions,
  visit: (record: StoredTrace, hit?: Hit) => void,
): Promise<Coverage> {
  if (isAnsweredByRows(query)) {
    const { words, readsTexts, readsDetails } = query;
    await visitRows(catalog, {
      ...{ words, readsTexts, readsDetails, visitsDetails, signal },
      test: testOf(query, now),
      mayMatch: (bounds, page) => mayStartIn(bounds, query) && !skips?.has(page),
      visitsTexts: false,
    }, visit);
    return { damaged: 0 };
  }
  const deadline = performance.now() + budgetMs;
  let [damaged, lastMs] = [0, Infinity];
  for await (const { matches, reached, isDamaged } of findMatches(store, query, { now, signal })) {
    // It stops between two milliseconds, so that a search by time finds just what was visited.
    const firstMs = Math.floor((matches[0]?.position ?? reached)?.startUs! / 1000);
    if (firstMs < lastMs && lastMs < Infinity && performance.now() > deadline) {
      return { reachedMs: firstMs + 1, damaged };
    }
    if (isDamaged) damaged++;
    for (const { record, hit } of matches) visit(record, hit);
    lastMs = Math.floor(reached?.startUs! / 1000);
  }
  return { damaged };
}

export function coverageCaveats({ reachedMs, damaged }: Coverage): string[] {
  const caveats = damaged > 0 ? [describeDamaged(damaged)] : [];
  if (reachedMs === undefined) return caveats;
  return [
    "Reading inside the spans took too long, so only the runs since " +
    `${
      formatTime(new Date(reachedMs).toISOString())
    } are counted. Narrow the search or the period.`,
    ...caveats,
  ];
}
