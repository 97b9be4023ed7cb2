// How the cases of one evaluation compare with those of another. The page and `evaluate` share it.
import { PASSED_SCORE } from "../scores/score.ts";
import { Mean, ratio } from "./statistics/mean.ts";
import { intervalOf } from "./statistics/significance.ts";

/** One run of a case, with its scores. */
export interface Attempt {
  /** The task itself failed. */
  hasFailed: boolean;
  passed: boolean | null;
  scores: readonly (readonly [name: string, value: number])[];
  /** Whether it passed each scorer. Null if that scorer failed. */
  verdicts: readonly (readonly [name: string, passed: boolean | null])[];
}

/** The combined result of all attempts at a case. */
export interface CaseOutcome {
  attempts: number;
  /** How many of them passed, and how many did not. */
  passes: number;
  misses: number;
  /** In how many the task failed. */
  failures: number;
  /** `passed` is null unless all attempts agree. `errors` is how often the scorer failed. */
  scores: { name: string; score: number | null; passed: boolean | null; errors: number }[];
}

/** `unscored` is a case on which a scorer now fails, so that it may have broken unseen. */
export type CaseChange = "broken" | "unscored" | "fixed" | "changed" | "same";

/** The mean, over the cases that both sides scored, of the second side's score less the first's. */
export interface PairedDifference {
  name: string;
  cases: number;
  difference: number;
  /** The 95% confidence interval. Null with too few cases. */
  interval: [number, number] | null;
  verdict: "better" | "worse" | "same" | "unclear";
}

export function outcomeOf(attempts: readonly Attempt[]): CaseOutcome {
  const count = (test: (attempt: Attempt) => boolean): number => attempts.filter(test).length;
  const byName = new Map<string, { mean: Mean; verdicts: (boolean | null)[] }>();
  const of = (name: string): { mean: Mean; verdicts: (boolean | null)[] } =>
    byName.get(name) ?? byName.set(name, { mean: new Mean(), verdicts: [] }).get(name)!;
  for (const { scores, verdicts } of attempts) {
    for (const [name, value] of scores) of(name).mean.add(value);
    for (const [name, passed] of verdicts) of(name).verdicts.push(passed);
  }
  return {
    attempts: attempts.length,
    passes: count(({ passed }) => passed === true),
    misses: count(({ passed }) => passed === false),
    failures: count(({ hasFailed }) => hasFailed),
    scores: Array.from(byName, ([name, { mean, verdicts }]) => ({
      name,
      score: mean.value,
      passed: agreed(verdicts.filter(Boolean).length, verdicts.filter((is) => is === false).length),
      errors: verdicts.filter((passed) => passed === null).length,
    })),
  };
}

/** Null when the attempts differ, or none has a verdict. */
export function hasPassed({ passes, misses }: CaseOutcome): boolean | null {
  return agreed(passes, misses);
}

function agreed(passes: number, misses: number): boolean | null {
  return passes > 0 === misses > 0 ? null : passes > 0;
}

/**
 * A case is broken if it passed a scorer every time and now never does, or if its task never failed
 * and now always does. A case that only some repeats pass is neither broken nor fixed.
 */
export function changeOf(a: CaseOutcome, b: CaseOutcome): CaseChange {
  const before = new Map(a.scores.map((score) => [score.name, score]));
  const pairs = b.scores.flatMap((now) =>
    before.has(now.name) ? [[before.get(now.name)!, now]] : []
  );
  const hasRun = ({ attempts, failures }: CaseOutcome): boolean | null =>
    agreed(attempts - failures, failures);
  const byScorer = pairs.map((pair) => pair.map(({ passed }) => passed));
  // A scorer that only one side has would otherwise break or fix the case as a whole.
  const judged = byScorer.some((pair) => !pair.includes(null))
    ? byScorer
    : [[hasPassed(a), hasPassed(b)]];
  const verdicts = [...judged, [hasRun(a), hasRun(b)]];
  if (verdicts.some(([was, is]) => was === true && is === false)) return "broken";
  if (pairs.some(([was, is]) => was.score !== null && is.score === null && is.errors > 0)) {
    return "unscored";
  }
  if (verdicts.some(([was, is]) => was === false && is === true) && hasPassed(b) !== false) {
    return "fixed";
  }
  const isSame = verdicts.every(([was, is]) => was === is) &&
    pairs.every(([was, is]) => was.score === is.score);
  return isSame ? "same" : "changed";
}

/** Compares scores case by case, because the variation between cases would hide a small change. */
export class PairedDifferences {
  readonly #means = new Map<string, Mean>();
  readonly #passes = new Mean();

  add(a: CaseOutcome, b: CaseOutcome): void {
    const [from, to] = [a, b].map(({ passes, misses }) => ratio(passes, passes + misses));
    if (from !== null && to !== null) this.#passes.add(to - from);
    for (const { name, score } of b.scores) {
      const before = a.scores.find((other) => other.name === name)?.score ?? null;
      if (score === null || before === null) continue;
      if (!this.#means.has(name)) this.#means.set(name, new Mean());
      this.#means.get(name)!.add(score - before);
    }
  }

  describe(): PairedDifference[] {
    return [...this.#means.keys()].sort().map((name) => judge(name, this.#means.get(name)!));
  }

  describePasses(): PairedDifference | null {
    return this.#passes.count > 0 ? judge(PASSED_SCORE, this.#passes) : null;
  }
}

function judge(name: string, differences: Mean): PairedDifference {
  const [difference, interval] = [differences.value!, intervalOf(differences)];
  const figures = { name, cases: differences.count, difference, interval };
  if (interval && interval[0] > 0) return { ...figures, verdict: "better" };
  if (interval && interval[1] < 0) return { ...figures, verdict: "worse" };
  return {
    ...figures,
    verdict: difference === 0 && differences.squares === 0 ? "same" : "unclear",
  };
}
