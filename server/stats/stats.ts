import { type Dimension, DIMENSION_NAMES, findDimension } from "../../model/stats/dimensions.ts";
import { ValueCounts } from "../../model/stats/filter_values.ts";
import { Bars, type Period, periodBefore, searchIn } from "../../model/stats/period.ts";
import { Trends } from "../../model/stats/trends.ts";
import { type FilterValues, GROUP_ORDERS, type Stats } from "../../model/stats/views.ts";
import { clip } from "../../model/text/format.ts";
import { choiceOf } from "../http/choice.ts";
import { HttpError } from "../http/route.ts";
import { coverageCaveats, isAnsweredByRows } from "../search/visit_matches.ts";
import type { Store } from "../store/store.ts";
import type { Catalog } from "../store/summaries/catalog.ts";
import { type Asked, begin, count } from "./count.ts";

/** Up to this many runs, counting them again to fit the bars to them is soon done. */
const RECOUNTED_RUNS = 50_000;

export interface StatsOptions extends Asked {
  by?: string | null;
  /** The order of the groups. */
  sort?: string | null;
  limit: number;
}

/**
 * The figures of the runs that match a search: over time, by a dimension, and their errors.
 *
 * @example
 * const { groups } = await findStats(store, { period: "7d", by: "tool", sort: "p95", limit: 10 });
 *
 * @throws {HttpError} 400 if an option cannot be understood.
 */
export async function findStats(store: Store, options: StatsOptions): Promise<Stats> {
  const counting = begin(store, options);
  const { period, now } = counting;
  const by = options.by ? dimensionNamed(options.by) : undefined;
  const order = choiceOf("sort", options.sort, GROUP_ORDERS) ?? "count";
  const trends = (shown: (catalog: Catalog) => Period): ReturnType<typeof count<Trends>> =>
    count(
      counting,
      (catalog) =>
        new Trends(period, periodBefore(period, now), new Bars(period, shown(catalog)), by, now),
    );

  let { tally, coverage } = await trends((catalog) => finitePart(period, catalog, now));
  if (period.fromMs === -Infinity && isAnsweredByRows(counting.query)) {
    const { runs, firstMs, lastMs } = tally.total();
    const own = { fromMs: firstMs, toMs: lastMs + 1 };
    if (runs > 0 && runs <= RECOUNTED_RUNS && !tally.fills(own)) {
      ({ tally, coverage } = await trends(() => own));
    }
  }
  const { reachedMs } = coverage;
  const isCutShort = reachedMs !== undefined && reachedMs > period.fromMs;
  const q = isCutShort ? searchIn(counting.q, { fromMs: reachedMs, toMs: Infinity }) : counting.q;
  const stats = tally.describe(q, {
    order,
    limit: options.limit,
    hidesPrevious: reachedMs !== undefined,
  });
  // A search that ran out of time only in the period before has whole figures for this one.
  if (reachedMs !== undefined && !isCutShort) {
    coverage = { damaged: coverage.damaged };
    stats.caveats.push("Reading inside the spans took too long to compare with the period before.");
  }
  return { ...stats, caveats: [...coverageCaveats(coverage), ...stats.caveats] };
}

/** An open start is that of the oldest trace, and an open end is now, or else that of the newest. */
function finitePart({ fromMs, toMs }: Period, { pages }: Catalog, now: number): Period {
  if (fromMs > -Infinity) return { fromMs, toMs: toMs < Infinity ? toMs : now };
  let [firstUs, lastUs] = [Infinity, 0];
  for (const { bounds } of pages.values()) {
    firstUs = Math.min(firstUs, bounds.minStartUs);
    lastUs = Math.max(lastUs, bounds.maxStartUs);
  }
  const end = Math.min(toMs, lastUs > 0 ? Math.floor(lastUs / 1000) + 1 : now);
  return { fromMs: Math.min(Math.floor(firstUs / 1000), end), toMs: end };
}

/**
 * The values of a dimension that hold some text, with how many matching runs have each.
 *
 * @throws {HttpError} 400 if an option cannot be understood.
 */
export async function findValues(
  store: Store,
  options: Asked & { of: string; part: string; limit: number },
): Promise<FilterValues> {
  const counting = begin(store, options);
  const dimension = dimensionNamed(options.of);
  const { tally, coverage } = await count(
    counting,
    () => new ValueCounts(counting.period, dimension, options.part, counting.now),
  );
  const values = tally.describe(options.limit);
  return { ...values, caveats: [...coverageCaveats(coverage), ...values.caveats] };
}

function dimensionNamed(name: string): Dimension {
  const dimension = findDimension(name);
  if (dimension) return dimension;
  throw new HttpError(
    400,
    `Runs cannot be grouped by "${clip(name)}". Use one of ${DIMENSION_NAMES.join(", ")}.`,
  );
}
