// Each test gives 1 if the second sample is higher than chance explains, -1 if it is lower, and
// else 0. All are two-sided at the 5% level.
import { type Mean, tidy } from "./mean.ts";
import type { Distribution } from "./distribution.ts";

const LEVEL = 0.05;
const NORMAL_BOUND = 1.96;
/** With three values a side, even samples that do not overlap turn up one time in ten. */
const LEAST_VALUES = 4;

export interface Share {
  part: number;
  whole: number;
}

/** Fisher's exact test. */
export function compareShares(a: Share, b: Share): number {
  const parts = a.part + b.part;
  const [least, most] = [Math.max(0, parts - b.whole), Math.min(parts, a.whole)];
  // The logarithm of how likely each value of `a.part` is, up to a constant.
  const weights = new Float64Array(most - least + 1);
  for (let part = least; part < most; part++) {
    const step = (a.whole - part) * (parts - part) / ((part + 1) * (b.whole - parts + part + 1));
    weights[part - least + 1] = weights[part - least] + Math.log(step);
  }
  const top = weights.reduce((x, y) => Math.max(x, y));
  let [all, asRare] = [0, 0];
  for (const weight of weights) {
    all += Math.exp(weight - top);
    if (weight <= weights[a.part - least] + 1e-7) asRare += Math.exp(weight - top);
  }
  return asRare / all < LEVEL ? Math.sign(b.part * a.whole - a.part * b.whole) : 0;
}

/**
 * A t-test that takes the larger of Welch's and the pooled standard error, and the smaller sample's
 * degrees of freedom. Either error alone trusts a few values that happen to be alike.
 */
export function compareMeans(a: Mean, b: Mean): number {
  const fewest = Math.min(a.count, b.count);
  if (fewest < LEAST_VALUES) return 0;
  const welch = a.squares / (a.count - 1) / a.count + b.squares / (b.count - 1) / b.count;
  const pooled = (a.squares + b.squares) / (a.count + b.count - 2) * (1 / a.count + 1 / b.count);
  const difference = b.value! - a.value!;
  const margin = studentBound(fewest - 1) * Math.sqrt(Math.max(welch, pooled));
  return Math.abs(difference) > margin ? Math.sign(difference) : 0;
}

/** The 95% confidence interval of a mean, by Student's t. Null with too few values. */
export function intervalOf({ value, count, squares }: Mean): [number, number] | null {
  if (count < LEAST_VALUES) return null;
  const margin = studentBound(count - 1) * Math.sqrt(squares / (count - 1) / count);
  return [tidy(value! - margin), tidy(value! + margin)];
}

/** The 97.5th percentile of Student's t, by its Cornish-Fisher series: within 0.2% from 3 on. */
function studentBound(degrees: number): number {
  return [NORMAL_BOUND, 2.372, 2.823, 2.556, 1.59]
    .reduce((sum, term, power) => sum + term / degrees ** power, 0);
}

/** The Mann-Whitney test. Ties are not corrected for, which can only make it more careful. */
export function compareRanks(a: Distribution, b: Distribution): number {
  const pairs = a.size * b.size;
  const excess = b.winsOver(a) - pairs / 2;
  const margin = NORMAL_BOUND * Math.sqrt(pairs * (a.size + b.size + 1) / 12) + 0.5;
  return Math.abs(excess) > margin ? Math.sign(excess) : 0;
}

/** Compares the shares of the values that reach the 95th percentile of both samples together. */
export function compareTails(a: Distribution, b: Distribution): number {
  const bound = a.at(rankOfP95(a.size + b.size), b)!;
  const [x, y] = [a, b].map((spread) => ({
    part: spread.size - spread.countBelow(bound),
    whole: spread.size,
  }));
  return compareShares(x, y);
}

/** The nearest rank, counted from 0. */
export function rankOfP95(size: number): number {
  return Math.ceil(size * 95 / 100) - 1;
}
