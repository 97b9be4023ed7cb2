import { scoreOf } from "../search/filters.ts";
import type { Listing } from "../search/listing.ts";
import { nameTerm } from "../search/query.ts";

/** The traces of one experiment, newest first. */
export interface Group {
  name: string;
  traces: Listing[];
}

/** The experiments, the one with the newest trace first. Traces that name none are left out. */
export function groupByExperiment(listings: readonly Listing[]): Group[] {
  const groups = Map.groupBy(listings, ({ experiment }) => experiment);
  return [...groups].flatMap(([name, traces]) => name === null ? [] : { name, traces });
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

/** The known values of a measure, in no order. */
export function valuesOf(traces: readonly Listing[], measure: Measure): Float64Array {
  const values = new Float64Array(traces.length);
  let count = 0;
  for (const trace of traces) {
    const value = measure.of(trace);
    if (typeof value === "number") values[count++] = value;
  }
  return values.subarray(0, count);
}
