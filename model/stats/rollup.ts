// Each page of the catalog stores a rollup, which has the totals of its runs. Trends over a whole
// store merge a few thousand rollups, and read the rows only of pages that span two bars of the
// chart.
import { startMsOf, type TraceRecord } from "../trace/summary.ts";
import { type Dimension, findDimension } from "./dimensions.ts";
import { Breakdown, Group, type GroupTotals, RunFacts, ScoreNames } from "./groups.ts";

/** The name under which a rollup has all its runs as one group. */
export const ALL_RUNS = "runs";

/**
 * The dimensions that a rollup has. One that depends on the clock, such as the status, cannot be
 * stored.
 */
// deno-fmt-ignore
const ROLLED_UP = [
  "error", "service", "agent", "model", "tool", "node", "user", "tag", "experiment", "graph", "score",
].map((name) => findDimension(name)!);

/** With more groups than this, the rows are nearly as quick to read. */
const MAX_GROUPS = 64;

/**
 * The groups of each dimension, by its name. A dimension that is missing must be read from the
 * rows.
 */
export type Rollup = Record<string, readonly GroupTotals[]>;

export function rollUp(records: readonly TraceRecord[]): Rollup {
  const [scoreNames, run] = [new ScoreNames(), new RunFacts()];
  const all = new Group(scoreNames);
  // In most pages, most dimensions have one value for all the runs, which are then added up once.
  const shared = new Map(
    ROLLED_UP.map((dimension) => [dimension, sharedValue(dimension, records)]),
  );
  const breakdowns = ROLLED_UP.filter((dimension) => shared.get(dimension) === undefined)
    .map((dimension) => new Breakdown(dimension, scoreNames));
  for (const record of records) {
    all.addRun(run.of(record, startMsOf(record)));
    for (const breakdown of breakdowns) {
      if (breakdown.groups.size <= MAX_GROUPS) breakdown.add(record, run, 0);
    }
  }
  if (scoreNames.isCut) return {};
  const rollup: Rollup = { [ALL_RUNS]: [all.totals(null)] };
  for (const [{ name }, value] of shared) {
    if (value !== undefined) rollup[name] = [{ ...rollup[ALL_RUNS][0], name: value }];
  }
  for (const { dimension, groups, cutRuns } of breakdowns) {
    if (groups.size > MAX_GROUPS || cutRuns > 0) continue;
    rollup[dimension.name] = Array.from(groups, ([name, group]) => group.totals(name));
  }
  return rollup;
}

/**
 * Returns the value that all the runs share, `null` if none has a value, and otherwise `undefined`.
 */
function sharedValue(
  dimension: Dimension,
  records: readonly TraceRecord[],
): string | null | undefined {
  if (dimension.calls || records.length === 0) return undefined;
  const first = dimension.values(records[0], 0)[0];
  for (const record of records) {
    const values = dimension.values(record, 0);
    if (values.length > 1 || values[0] !== first || dimension.isCut?.(record)) return undefined;
  }
  return first ?? null;
}
