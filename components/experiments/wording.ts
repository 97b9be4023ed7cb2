import type { RunChoice } from "../../model/experiments/list_runs.ts";
import { queryFor } from "../../model/experiments/measures.ts";
import { formatCount, UNKNOWN } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function experimentAddress(a: string, b?: string): string {
  return `/experiments?${new URLSearchParams(b === undefined ? { a } : { a, b })}`;
}

/** A page of their cases. The first has an empty cursor. */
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

/** A share from 0 to 1. Only none is 0%, and only all is 100%. */
export function formatRate(rate: number | null): string {
  if (rate === null) return UNKNOWN;
  if (rate > 0 && rate < 0.001) return "<0.1%";
  return rate < 1 && rate > 0.999 ? ">99.9%" : `${Math.round(rate * 1000 + 1e-9) / 10}%`;
}

/** Always with two decimals, so that a column of means lines up. */
export function formatMeanScore(score: number | null): string {
  return score === null ? UNKNOWN : score.toFixed(2);
}

/** A mean count, rounded. */
export function formatMean(count: number | null): string {
  return formatCount(count === null ? null : Math.round(count));
}

/** Such as `12.5K`. */
export function formatCompact(count: number): string {
  return compact.format(count);
}
