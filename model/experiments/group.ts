import type { Listing } from "../search/listing.ts";
import { nameTerm } from "../search/query.ts";
import { scoreOf } from "../search/score.ts";

/** The traces of one experiment, newest first. */
export interface Group {
  name: string;
  traces: Listing[];
}

/**
 * The experiments, the one with the newest trace first. Traces that name none are left out.
 *
 * @param earlier Those of its groups that have not changed are given again, with what is cached.
 */
export function groupByExperiment(
  listings: readonly Listing[],
  earlier: readonly Group[] = [],
): Group[] {
  const known = new Map(earlier.map((group) => [group.name, group]));
  return [...Map.groupBy(listings, ({ experiment }) => experiment)].flatMap(([name, traces]) => {
    if (name === null) return [];
    const before = known.get(name)?.traces;
    const isSame = before?.length === traces.length &&
      before.every((old, at) => old === traces[at]);
    return isSame ? known.get(name)! : { name, traces };
  });
}

/** The search for an experiment's traces that also pass these terms. */
export function queryFor(name: string, ...terms: string[]): string {
  return [nameTerm("experiment", name), ...terms].join(" ");
}

/** Something that is measured on a trace, and how to search by it. */
export interface Measure {
  filter: string;
  unit: string;
  /** The terms that leave the traces for which `of` gives a value. */
  scope: string[];
  of(trace: Listing): number | null | undefined;
  failed(trace: Listing): boolean;
}

const runFailed = ({ status }: Listing): boolean => status === "failed";

export const MEASURES = {
  duration: {
    filter: "duration",
    unit: "ms",
    scope: ["is:run", "-status:running"],
    of: (trace) => trace.isVerdict || trace.status === "running" ? null : trace.durationMs,
    failed: runFailed,
  },
  tokens: {
    filter: "tokens",
    unit: "",
    scope: ["is:run"],
    of: (trace) => trace.isVerdict ? null : trace.tokens,
    failed: runFailed,
  },
  cost: {
    filter: "cost",
    unit: "",
    scope: ["is:run"],
    of: (trace) => trace.isVerdict ? null : trace.cost,
    failed: runFailed,
  },
  score: {
    filter: "score",
    unit: "",
    scope: [],
    of: scoreOf,
    failed: ({ evaluation }) => evaluation?.passed === false,
  },
} satisfies Record<string, Measure>;

/** The known values of a measure, and those of the traces that failed, each in rising order. */
export interface Spread {
  all: Float64Array;
  failed: Float64Array;
}

const spreads = new WeakMap<Group, Map<Measure, Spread>>();

export function spreadOf(group: Group, measure: Measure): Spread {
  const known = spreads.get(group) ?? new Map<Measure, Spread>();
  spreads.set(group, known);
  if (known.has(measure)) return known.get(measure)!;
  const [all, failed]: number[][] = [[], []];
  for (const trace of group.traces) {
    const value = measure.of(trace);
    if (typeof value !== "number") continue;
    all.push(value);
    if (measure.failed(trace)) failed.push(value);
  }
  known.set(measure, {
    all: new Float64Array(all).sort(),
    failed: new Float64Array(failed).sort(),
  });
  return known.get(measure)!;
}
