// A trace's scores as its row keeps them. Scans read a million of these, so they are tuples.
import { compare, cutLine, LIMITS } from "../text/compact.ts";
import type { Score } from "./score.ts";

/**
 * How many distinct numbers, and how many labels, a score keeps. The lowest and the highest number
 * are always kept.
 */
const DISTINCT_VOTES = 32;
/** Each scorer of an evaluation, its overall score, and whether it passed. */
const MAX_NAMES = LIMITS.scorers + 2;

/** A number, or a label. */
export type Vote = number | string;

/**
 * What all of a trace's scores of one name come to. `value` is their mean, or null if they are only
 * labels. `votes` is left out for the usual case of one number.
 */
export type TraceScore = readonly [
  name: string,
  value: number | null,
  votes?: readonly [numbers: number, ...distinct: Vote[]],
];

export const NO_SCORES: readonly TraceScore[] = [];

/**
 * Scores from spans and from notes are stored separately, so that either can change without reading
 * the other.
 */
export interface Scored {
  spanScores: readonly TraceScore[];
  noteScores: readonly TraceScore[];
}

/** All of a trace's scores, by name. The result may be shared between traces. */
export function scoresOf({ spanScores, noteScores }: Scored): readonly TraceScore[] {
  if (noteScores.length === 0) return spanScores;
  if (spanScores.length === 0) return noteScores;
  const totals = new ScoreTotals();
  for (const score of [...spanScores, ...noteScores]) totals.merge(score);
  return totals.describe();
}

/** Whether any of the numbers or labels that make up a score passes. */
export function someVote([, value, votes]: TraceScore, test: (vote: Vote) => boolean): boolean {
  return votes ? votes.some((vote, at) => at > 0 && test(vote)) : test(value!);
}

/** By name, the mean, or else the labels. */
export function scoreValues(scores: readonly TraceScore[]): Record<string, Vote> {
  return Object.fromEntries(
    scores.map(([name, value, votes]) => [name, value ?? votes!.slice(1).join(", ")]),
  );
}

interface Total {
  mean: number;
  count: number;
  numbers: Set<number>;
  labels: Set<string>;
}

/** Adds up scores by their names. */
export class ScoreTotals {
  readonly #totals = new Map<string, Total>();

  add({ name, value, label }: Score): void {
    if (value === null && label === null) return;
    const votes = [value, label && cutLine(label, LIMITS.name)].filter((vote) => vote !== null);
    this.merge([cutLine(name, LIMITS.name), value, [Number(value !== null), ...votes]]);
  }

  merge([name, value, [count, ...votes] = [1, value!]]: TraceScore): void {
    let total = this.#totals.get(name);
    if (!total) {
      this.#totals.set(name, total = { mean: 0, count: 0, numbers: new Set(), labels: new Set() });
    }
    if (value !== null) {
      // A sum of large scores could overflow, and a row cannot hold an infinity.
      const share = count / (total.count += count);
      if (value !== total.mean) total.mean = total.mean * (1 - share) + value * share;
    }
    for (const vote of votes) {
      if (typeof vote === "number") total.numbers.add(vote);
      else total.labels.add(vote);
    }
  }

  describe(): readonly TraceScore[] {
    if (this.#totals.size === 0) return NO_SCORES;
    return [...this.#totals].sort(([a], [b]) => compare(a, b)).slice(0, MAX_NAMES)
      .map(([name, { mean, count, numbers, labels }]): TraceScore => {
        if (count === 1 && labels.size === 0) return [name, mean];
        const sorted = [...numbers].sort(compare);
        sorted.splice(DISTINCT_VOTES / 2, sorted.length - DISTINCT_VOTES);
        const words = [...labels].sort().slice(0, DISTINCT_VOTES);
        const value = count > 0 ? Number(mean.toPrecision(15)) : null;
        return [name, value, [count, ...sorted, ...words]];
      });
  }
}

export function totalScores(scores: Iterable<Score>): readonly TraceScore[] {
  const totals = new ScoreTotals();
  for (const score of scores) totals.add(score);
  return totals.describe();
}
