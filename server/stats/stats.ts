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
import type { Catalog } from "../store/catalog/catalog.ts";
import { count, prepareCount, type StatsRequest } from "./count.ts";

/**
 * With no start given, the bars first span the whole store. Up to this many matching runs are then
 * counted again, with bars that fit their own times.
 */
const MAX_RECOUNTED_RUNS = 50_000;

export interface StatsOptions extends StatsRequest {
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
  const context = prepareCount(store, options);
  const { period, now } = context;
  const by = options.by ? dimensionNamed(options.by) : undefined;
  const order = choiceOf("sort", options.sort, GROUP_ORDERS) ?? "count";
  const trends = (shown: (catalog: Catalog) => Period): ReturnType<typeof count<Trends>> =>
    count(
      context,
      (catalog) =>
        new Trends(period, periodBefore(period, now), new Bars(period, shown(catalog)), by, now),
    );

  let { tally, coverage } = await trends((catalog) => chartedPeriod(period, catalog, now));
  if (period.fromMs === -Infinity && isAnsweredByRows(context.query)) {
    const { runs, firstMs, lastMs } = tally.total();
    const ofMatches = { fromMs: firstMs, toMs: lastMs + 1 };
    if (runs > 0 && runs <= MAX_RECOUNTED_RUNS && !tally.fills(ofMatches)) {
      ({ tally, coverage } = await trends(() => ofMatches));
    }
  }
  const { reachedMs } = coverage;
  const isCutShort = reachedMs !== undefined && reachedMs > period.fromMs;
  const q = isCutShort ? searchIn(context.q, { fromMs: reachedMs, toMs: Infinity }) : context.q;
  const stats = tally.describe(q, {
    order,
    limit: options.limit,
    hidesPrevious: reachedMs !== undefined,
  });
  // If time ran out only in the previous period, this period's figures are still complete.
  if (reachedMs !== undefined && !isCutShort) {
    coverage = { damaged: coverage.damaged };
    stats.caveats.push("Reading inside the spans took too long to compare with the period before.");
  }
  return { ...stats, caveats: [...coverageCaveats(coverage), ...stats.caveats] };
}

/**
 * Closes the open sides of a period, for the chart. An open start becomes that of the oldest trace.
 * An open end becomes now or, if the start is open too, the start of the newest trace.
 */
function chartedPeriod({ fromMs, toMs }: Period, { pages }: Catalog, now: number): Period {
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
 * Lists the values of a dimension that contain `part`, with how many matching runs have each.
 *
 * @throws {HttpError} 400 if an option cannot be understood.
 */
export async function findValues(
  store: Store,
  options: StatsRequest & { of: string; part: string; limit: number },
): Promise<FilterValues> {
  const context = prepareCount(store, options);
  const dimension = dimensionNamed(options.of);
  const { tally, coverage } = await count(
    context,
    () => new ValueCounts(context.period, dimension, options.part, context.now),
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
