import { counted, formatCount } from "../text/format.ts";
import { type Breakdown, type Group, MAX_GROUPS } from "./groups.ts";
import type { Figures } from "./views.ts";

export function figuresOf(group: Group): Figures {
  const { count, errors, timings, inputTokens, outputTokens, cost } = group;
  const scores = [...group.scores?.values() ?? []].sort(([a], [b]) => a < b ? -1 : 1);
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

/** A sum of binary fractions depends on their order in its last digits. */
function withoutNoise(sum: number): number {
  return Number(sum.toPrecision(12));
}

export function caveatsOf({ dimension, cutRuns, isFull }: Breakdown): string[] {
  return countCaveats(dimension.name, cutRuns, isFull);
}

/** What the counts by a dimension leave out. */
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
