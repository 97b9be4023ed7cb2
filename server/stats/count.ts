import { isEmpty, type Query } from "../../model/search/query.ts";
import { readScope, type Scope } from "../../model/stats/period.ts";
import type { Tally } from "../../model/stats/tally.ts";
import { startMsOf } from "../../model/trace/summary.ts";
import { asBadRequest } from "../search/find_traces.ts";
import { type Coverage, visitMatches, withCatalog } from "../search/visit_matches.ts";
import type { Store } from "../store/store.ts";
import type { Catalog } from "../store/catalog/catalog.ts";
import type { PageBounds } from "../store/catalog/page_format.ts";
import { visitRollups } from "../store/catalog/rollups.ts";

/** The default time limit. It is well below the time that a client waits for an answer. */
const BUDGET_MS = 20_000;

/** Selects the runs to count. */
export interface StatsRequest {
  q?: string;
  /**
   * A length such as `7d`. Without one, the search's `after:` and `before:` apply, or else all
   * time.
   */
  period?: string | null;
  /** How long a search inside spans may take before older runs are left out. */
  budgetMs?: number;
  signal?: AbortSignal;
}

export interface CountContext extends Scope {
  store: Store;
  now: number;
  budgetMs: number;
  signal?: AbortSignal;
}

/** @throws {HttpError} 400 if the search or the period cannot be understood. */
export function prepareCount(
  store: Store,
  { q = "", period, budgetMs = BUDGET_MS, signal }: StatsRequest,
): CountContext {
  const now = Date.now();
  return { store, now, budgetMs, signal, ...asBadRequest(() => readScope(q, period, now)) };
}

/**
 * Adds the runs that match a search to a new tally. Wherever it can, it merges a catalog page's
 * rollup and does not read that page's rows.
 */
export function count<T extends Tally>(
  { store, query, now, budgetMs, signal }: CountContext,
  newTally: (catalog: Catalog) => T,
): Promise<{ tally: T; coverage: Coverage }> {
  return withCatalog(store, async (catalog) => {
    const tally = newTally(catalog);
    const { period: { fromMs, toMs }, rollupNames: names } = tally;
    const firstMsOf = ({ minStartUs: startUs }: PageBounds): number => startMsOf({ startUs });
    const takes = (bounds: PageBounds): boolean => {
      const [firstMs, lastMs] = [firstMsOf(bounds), startMsOf({ startUs: bounds.maxStartUs })];
      return firstMs >= fromMs && lastMs < toMs && (tally.takesRollup?.(firstMs, lastMs) ?? true);
    };
    const skips = names && isEmpty(query)
      ? await visitRollups(catalog, {
        names,
        takes,
        take: (bounds, lists) => tally.merge!(firstMsOf(bounds), lists),
      }, signal)
      : undefined;
    const inPeriod: Query = {
      ...query,
      sinceMs: fromMs,
      untilMs: toMs,
      conditions: [({ startMs }) => startMs >= fromMs && startMs < toMs, ...query.conditions],
    };
    const options = { now, signal, skips, visitsDetails: tally.readsDetails, budgetMs };
    const coverage = await visitMatches(store, catalog, inPeriod, options, (run) => tally.add(run));
    return { tally, coverage };
  });
}
