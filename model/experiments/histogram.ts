import { type Measure, MEASURES, queryFor } from "./measures.ts";
import type { Distribution } from "./statistics/distribution.ts";

const MAX_BUCKETS = 24;
/** Over a wider range than this, equal steps would put most values in the first bucket. */
const LINEAR_SPREAD = 25;
const LADDERS = [[1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8], [1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [
  1,
]];
/** Amounts are written with at most this many decimals. */
const DECIMALS = 12;

/** The values from `from` up to, but without, `to`. */
export interface Bucket {
  from: number;
  to: number;
  count: number;
  failed: number;
}

const plain = new Intl.NumberFormat("en", { useGrouping: false, maximumFractionDigits: DECIMALS });

/** The search for the traces in a bucket. */
export function bucketQuery(name: string, measure: Measure, { from, to }: Bucket): string {
  const [low, high] = [from, to].map((edge) => plain.format(edge) + measure.unit);
  return queryFor(
    name,
    ...measure.scope,
    `${measure.filter}:>=${low}`,
    `${measure.filter}:<${high}`,
  );
}

/** One histogram for each spread, all with the same buckets. Without any value they have none. */
export function histograms(spreads: readonly Distribution[], measure: Measure): Bucket[][] {
  const min = Math.min(...spreads.map((spread) => spread.at(0) ?? Infinity));
  const max = Math.max(...spreads.map((spread) => spread.at(spread.size - 1) ?? -Infinity));
  const leastPositive = Math.min(
    ...spreads.map((spread) => spread.at(spread.countBelow(Number.MIN_VALUE)) ?? max),
  );
  const isWide = measure !== MEASURES.score && max > leastPositive * LINEAR_SPREAD;
  const edges = min > max ? [] : isWide ? ladder(min, leastPositive, max) : steps(min, max);
  return spreads.map((spread) =>
    edges.slice(1).map((to, at) => ({ from: edges[at], to, ...spread.countIn(edges[at], to) }))
  );
}

/** Rounds an edge to the precision with which a search query can state it. */
function round(edge: number): number {
  return Number(Number(edge.toPrecision(12)).toFixed(DECIMALS)) + 0;
}

/** The edges from the last one at or below `min` to the first one above `max`. */
function covering(edges: number[], min: number, max: number): number[] {
  const first = Math.max(edges.findLastIndex((edge) => edge <= min), 0);
  return edges.slice(first, edges.findLastIndex((edge) => edge <= max) + 2);
}

function steps(min: number, max: number): number[] {
  const size = Math.max(Math.abs(min), Math.abs(max)) || 1;
  const least = Math.max((max - min) / (MAX_BUCKETS - 2), size / 50, 10 ** -DECIMALS);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least * 0.999)!;
  const first = Math.floor(min / step) - 1;
  const edges = Array.from({ length: MAX_BUCKETS + 4 }, (_, at) => round((first + at) * step));
  return covering(edges, min, max);
}

function ladder(min: number, leastPositive: number, max: number): number[] {
  const lowest = Math.max(Math.floor(Math.log10(leastPositive)), 2 - DECIMALS);
  const decades = Math.max(Math.floor(Math.log10(max)) - lowest, 0) + 2;
  const choices = LADDERS.map((rungs) => {
    const edges = Array.from(
      { length: decades * rungs.length },
      (_, at) => round(rungs[at % rungs.length] * 10 ** (lowest + Math.floor(at / rungs.length))),
    );
    return covering([Math.min(min, 0), ...edges], min, max);
  });
  return choices.find(({ length }) => length <= MAX_BUCKETS + 1) ?? choices.at(-1)!;
}
