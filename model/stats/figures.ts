import { compare } from "../text/compact.ts";
import { counted, formatCount } from "../text/format.ts";
import { type Breakdown, type Group, MAX_GROUPS } from "./groups.ts";
import type { Figures } from "./views.ts";

export function figuresOf(group: Group): Figures {
  const { count, errors, timings, inputTokens, outputTokens, cost } = group;
  const scores = [...group.scores?.values() ?? []].sort(([a], [b]) => compare(a, b));
  return {
    count,
    errors,
    ...timings.percentiles(),
    totalMs: withoutNoise(timings.totalMs),
    inputTokens,
    outputTokens,
    tokensPartial: group.tokensPartial,
    cost,
    costPartial: group.costPartial,
    ...group.costUpperBound && { costUpperBound: true },
    scores: Object.fromEntries(
      scores.map(([name, count, sum]) => [name, { mean: withoutNoise(sum / count), count }]),
    ),
  };
}

/** Rounds off the last digits of a sum, which depend on the order in which it was added up. */
function withoutNoise(sum: number): number {
  return Number(sum.toPrecision(12));
}

export function caveatsOf({ dimension, cutRuns, isFull }: Breakdown): string[] {
  return countCaveats(dimension.name, cutRuns, isFull);
}

/** Returns sentences that say what the counts by a dimension leave out. */
export function countCaveats(dimension: string, cutRuns: number, isFull: boolean): string[] {
  const caveats: string[] = [];
  if (cutRuns > 0) {
    caveats.push(
      `The counts by ${dimension} are lower bounds: for ${counted(cutRuns, "run")}, there were ` +
        "more names than a summary keeps, or the summary is still being made again.",
    );
  }
  if (isFull) {
    caveats.push(
      `There are more than ${formatCount(MAX_GROUPS)} values of ${dimension}. The rest are left ` +
        "out, and those that are listed are counted whole.",
    );
  }
  return caveats;
}
