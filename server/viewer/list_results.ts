import { LRUCache } from "lru-cache";
import { PAGE_ROWS, type Results } from "../../model/views/results.ts";
import { readSearch, type Search } from "../../model/views/addresses.ts";
import { type Context, HttpError } from "../http/route.ts";
import { findTraces } from "../search/find_traces.ts";
import type { Store } from "../store/store.ts";
import { SharedRead } from "./shared_read.ts";

/** How long a search may keep the reader waiting for what it has found so far. */
const BUDGET_MS = 400;
/**
 * Results expire, because the durations of running traces and searches by age change with time
 * alone.
 */
const FRESH_MS = 1000;
const KEPT_SEARCHES = 64;

/**
 * Every open list searches again whenever the store changes, and most have the same search, so they
 * share it.
 */
const searches = new WeakMap<Store, LRUCache<string, SharedRead<Results>>>();

/** The page of the trace list that the request's `q` and `cursor` ask for. */
export function listResults(
  { req, url, state: { store } }: Context,
  budgetMs = BUDGET_MS,
): Promise<Results> {
  const search = readSearch(url.searchParams);
  const known = searches.get(store) ?? new LRUCache({ max: KEPT_SEARCHES });
  searches.set(store, known);
  const key = JSON.stringify([search, budgetMs]);
  if (!known.has(key)) known.set(key, sharedSearch(store, search, budgetMs));
  return known.get(key)!.join(req.signal);
}

function sharedSearch(store: Store, search: Search, budgetMs: number): SharedRead<Results> {
  let last: Results | undefined;
  let freshUntil = 0;
  let changesSeen = -1;
  return new SharedRead(async (signal) => {
    const version = await store.getVersion();
    // A run whose heartbeat has lapsed changes its status without a new version, so this compares
    // the indexer's count of changes.
    const { count } = store.indexer.history;
    if (last && changesSeen === count && performance.now() < freshUntil) return last;
    try {
      const options = { ...search, limit: PAGE_ROWS, signal, budgetMs };
      const { traces, cursor, ...shortfall } = await findTraces(store, options);
      freshUntil = performance.now() + FRESH_MS;
      changesSeen = count;
      return last = { search, traces, older: cursor, version, ...shortfall };
    } catch (error) {
      // A half-typed filter is not an error of the server. The list says what is wrong with it.
      if (!(error instanceof HttpError && error.status === 400)) throw error;
      return { search, traces: [], older: null, version, problem: error.message };
    }
  });
}
