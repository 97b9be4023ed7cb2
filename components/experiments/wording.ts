import type { RunChoice } from "../../model/experiments/list_runs.ts";
import { queryFor } from "../../model/experiments/measures.ts";
import { formatCount, UNKNOWN } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";

export function experimentAddress(a: string, b?: string): string {
  return `/experiments?${new URLSearchParams(b === undefined ? { a } : { a, b })}`;
}

/** The address of a page of the experiments' cases. The first page has an empty cursor. */
export function casesAddress([a, b]: readonly string[], cursor: string): string {
  return `${experimentAddress(a, b)}&cases${cursor && `&${new URLSearchParams({ cursor })}`}`;
}

/** The list of an experiment's traces that pass these terms. */
export function tracesAddress(name: string, ...terms: string[]): string {
  return listAddress(queryFor(name, ...terms));
}

export function runsAddress({ name, within }: RunChoice, cursor?: string): string {
  const values = Object.entries({ runs: name, ...within, ...cursor && { cursor } });
  return `/experiments?${new URLSearchParams(values.map(([key, value]) => [key, `${value}`]))}`;
}

/** A mean always has two decimals, so that a column of them lines up. */
export function formatMeanScore(score: number | null): string {
  return score === null ? UNKNOWN : score.toFixed(2);
}

/** A mean count, rounded. */
export function formatMean(count: number | null): string {
  return formatCount(count === null ? null : Math.round(count));
}
