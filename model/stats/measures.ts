// The columns of every table of figures, in the pages and in the terminal.
import { formatScore } from "../scores/score.ts";
import { formatCompact, formatRate } from "../text/amounts.ts";
import { costSign, formatCost, formatCount, formatMillis, UNKNOWN } from "../text/format.ts";
import { totalTokens } from "../trace/spend.ts";
import type { Figures, GroupOrder } from "./views.ts";

/** Each percentile may be 1% off, so a smaller change than this is not shown. */
const MIN_CHANGE = 0.02;
/**
 * A change is marked as worse only if it is this large, relatively and for a rate also in points,
 * and both periods have this many runs or calls.
 */
const LARGE_CHANGE = 0.25, LARGE_POINTS = 0.03, MIN_COUNT = 20;

export interface Measure {
  title: string;
  order?: GroupOrder;
  value(figures: Figures): number | null;
  format(value: number): string;
  /** The value is a lower bound. */
  isPartial?(figures: Figures): boolean;
  /** Formats a change as a difference. Without this, a change is shown as a ratio. */
  formatDifference?(difference: number): string;
  /** A higher value is worse. */
  isBad?: boolean;
}

export const MEASURES = {
  count: { title: "Runs", order: "count", value: ({ count }) => count, format: formatCount },
  failed: {
    title: "Failed",
    order: "errors",
    value: ({ count, errors }) => count > 0 ? errors / count : null,
    format: formatRate,
    formatDifference: (difference) => formatRate(difference).replace("%", " pt"),
    isBad: true,
  },
  p50: {
    title: "Median",
    order: "p50",
    value: ({ p50Ms }) => p50Ms,
    format: formatMillis,
    isBad: true,
  },
  p95: {
    title: "p95",
    order: "p95",
    value: ({ p95Ms }) => p95Ms,
    format: formatMillis,
    isBad: true,
  },
  time: {
    title: "Total time",
    order: "time",
    value: ({ p50Ms, totalMs }) => p50Ms === null ? null : totalMs,
    format: (ms) =>
      ms >= 120_000 && ms < 3_600_000 ? `${(ms / 60_000).toFixed(1)} min` : formatMillis(ms),
  },
  tokens: {
    title: "Tokens",
    order: "tokens",
    value: totalTokens,
    format: formatCompact,
    isPartial: ({ tokensPartial }) => tokensPartial,
  },
  cost: {
    title: "Cost",
    order: "cost",
    value: ({ cost }) => cost,
    format: formatCost,
    isPartial: ({ costPartial }) => costPartial,
  },
} satisfies Record<string, Measure>;

export function scoreMeasure(name: string): Measure {
  return {
    title: name,
    value: ({ scores }) => Object.hasOwn(scores, name) ? scores[name].mean : null,
    format: formatScore,
    formatDifference: formatScore,
  };
}

/** The scores that the most runs have. */
export function commonestScores({ scores }: Figures, limit: number): string[] {
  return Object.keys(scores).sort((a, b) => scores[b].count - scores[a].count).slice(0, limit);
}

/** The usual columns, for groups that count runs or calls. */
export function measuresOf(counted: string, scores: readonly string[]): Measure[] {
  const { count, ...others } = MEASURES;
  return [{ ...count, title: counted }, ...Object.values(others), ...scores.map(scoreMeasure)];
}

export function measureText(measure: Measure, figures: Figures): string {
  const [value, isPartial] = [measure.value(figures), measure.isPartial?.(figures)];
  if (value === null) return isPartial ? "unknown" : UNKNOWN;
  const costUpperBound = measure.order === "cost" && figures.costUpperBound;
  return costSign({ costPartial: isPartial, costUpperBound }) + measure.format(value);
}

export interface Change {
  /** Such as `+12%`, `×5.2` or `−3.1 pt`. */
  text: string;
  isWorse: boolean;
}

/** Describes the change from the previous period. It is `null` if that is negligible or unknown. */
export function changeOf(measure: Measure, now: Figures, before: Figures | null): Change | null {
  if (!before || measure.isPartial?.(now) || measure.isPartial?.(before)) return null;
  const [value, earlier] = [measure.value(now), measure.value(before)];
  if (value === null || earlier === null) return null;
  const difference = value - earlier;
  const share = Math.abs(difference / earlier);
  if (!(share >= MIN_CHANGE) || (earlier === 0 && !measure.formatDifference)) return null;
  const sign = difference > 0 ? "+" : "−";
  const isLarge = share >= LARGE_CHANGE && Math.min(now.count, before.count) >= MIN_COUNT &&
    (!measure.formatDifference || difference >= LARGE_POINTS);
  return {
    text: measure.formatDifference
      ? sign + measure.formatDifference(Math.abs(difference))
      : value >= 2 * earlier
      ? `×${Number((value / earlier).toPrecision(2))}`
      : `${sign}${Math.round(share * 100)}%`,
    isWorse: !!measure.isBad && difference > 0 && isLarge,
  };
}
