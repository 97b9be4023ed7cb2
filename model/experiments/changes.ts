import { OVERALL_SCORE } from "../scores/score.ts";
import type { PairedDifference } from "./attempts.ts";
import type { CaseTable } from "./cases.ts";
import type { Mean } from "./statistics/mean.ts";
import {
  compareMeans,
  compareRanks,
  compareShares,
  compareTails,
} from "./statistics/significance.ts";
import type { Tally } from "./tally.ts";

/**
 * How a figure went from one experiment to another. `unclear` is a difference that chance explains,
 * and `partial` a figure that is only a lower bound on one side or both.
 */
export type Verdict = "better" | "worse" | "same" | "unclear" | "partial" | "unknown";

type Figure = "failureRate" | "passRate" | "score" | "medianMs" | "p95Ms" | "tokens" | "cost";

export type Changes = Record<Figure, Verdict> & { scorers: { name: string; verdict: Verdict }[] };

const [HIGHER, LOWER] = [1, -1];

/**
 * Says for each figure whether the runs show that the second experiment is better or worse. If both
 * ran the same cases, their verdicts are compared case by case: repeats of one are not independent.
 */
export function judgeChanges(a: Tally, b: Tally, cases?: CaseTable): Changes {
  const paired = cases?.shared === cases?.total ? cases : undefined;
  const [x, y] = [a.describe(), b.describe()];
  const durations = [a.spreads.duration, b.spreads.duration] as const;
  const spend = (amount: "tokens" | "cost"): Verdict => {
    if (x[amount].partialRuns + y[amount].partialRuns > 0) return "partial";
    const test = (): number => compareMeans(a[amount].ended, b[amount].ended);
    return judge(x[amount].perRun, y[amount].perRun, LOWER, test);
  };
  const score = (name: string, from: Mean, to: Mean | undefined): Verdict => {
    const difference = paired?.differences.find((other) => other.name === name);
    return judge(
      from.value,
      to?.value,
      HIGHER,
      () => signOf(difference) ?? compareMeans(from, to!),
    );
  };
  return {
    failureRate: judge(
      x.failureRate,
      y.failureRate,
      LOWER,
      () => compareShares(a.failures, b.failures),
    ),
    passRate: judge(
      x.evaluation?.passRate,
      y.evaluation?.passRate,
      HIGHER,
      () => signOf(paired?.passDifference) ?? compareShares(a.passes, b.passes),
    ),
    score: score(OVERALL_SCORE, a.score, b.score),
    scorers: (x.evaluation?.scorers ?? []).map(({ name }) => ({
      name,
      verdict: score(name, a.scorers.get(name)!, b.scorers.get(name)),
    })),
    medianMs: judge(x.medianMs, y.medianMs, LOWER, () => compareRanks(...durations)),
    p95Ms: judge(x.p95Ms, y.p95Ms, LOWER, () => compareTails(...durations)),
    tokens: spend("tokens"),
    cost: spend("cost"),
  };
}

function signOf(paired: PairedDifference | null | undefined): number | undefined {
  return paired ? { better: HIGHER, worse: LOWER, same: 0, unclear: 0 }[paired.verdict] : undefined;
}

function judge(
  from: number | null | undefined,
  to: number | null | undefined,
  better: number,
  test: () => number,
): Verdict {
  if (typeof from !== "number" || typeof to !== "number") return "unknown";
  const direction = Math.sign(to - from);
  if (direction === 0) return "same";
  if (test() !== direction) return "unclear";
  return direction === better ? "better" : "worse";
}
