// deno-lint-ignore-file no-explicit-any
import type { Case } from "../../model/datasets/case.ts";
import {
  type Attempt,
  type CaseOutcome,
  outcomeOf,
  type PairedDifference,
} from "../../model/experiments/attempts.ts";
import { Mean } from "../../model/experiments/statistics/mean.ts";
import { groupBy } from "../../model/text/group_by.ts";

/** One run of a case. */
export interface CaseResult<Input = any, Output = any, Expected = any>
  extends Pick<Case<Input, Expected>, "input" | "expected"> {
  id: string;
  /** The number of this repeat, from 1. */
  repeat: number;
  /** Undefined if the task threw. */
  output: Output | undefined;
  /** What the task threw. The scorers then do not run. */
  error: string | null;
  /** By scorer. Null if it threw, did not run or did not apply. */
  scores: Record<string, number | null>;
  /** By scorer, whether its score reached the threshold. */
  verdicts: Record<string, boolean>;
  /** By scorer, what it threw. */
  scorerErrors: Record<string, string>;
  /** Whether it passed every scorer. Null if that is not known. */
  passed: boolean | null;
  /** The time that the task took, without the scorers. */
  durationMs: number;
  /** Null if tracing is off. */
  traceId: string | null;
}

/** How an evaluation compares with its baseline. The lists hold the ids of cases. */
export interface BaselineComparison {
  name: string;
  /** How many cases both have. */
  shared: number;
  broken: string[];
  fixed: string[];
  /** The cases that the baseline has a score for, and on which that scorer now fails. */
  unscored: string[];
  /** The cases that only this evaluation has. `removed` are those that only the baseline has. */
  added: string[];
  removed: string[];
  differences: PairedDifference[];
  /** Why this is a regression. Empty if it is none. */
  regressions: string[];
}

/** What {@link evaluate} gives. */
export interface EvaluationResult<Input = any, Output = any, Expected = any> {
  name: string;
  /** In the order of the data, once for each repeat. */
  cases: CaseResult<Input, Output, Expected>[];
  /** Each scorer's mean over the cases that it scored. Null if it scored none. */
  scores: Record<string, number | null>;
  /** In how many of `cases` the task or a scorer threw. */
  errors: number;
  baseline: BaselineComparison | null;
  /** The experiment's page, if the traces went to a viewer. */
  url: string | null;
}

/** An evaluation did worse than its baseline. The message says how. */
export class RegressionError extends Error {
  override name = "RegressionError";
  readonly #result: EvaluationResult;

  constructor(message: string, result: EvaluationResult) {
    super(message);
    this.#result = result;
  }

  /**
   * What `evaluate` would have resolved with. It is a getter, or test runners would print every
   * case.
   */
  get result(): EvaluationResult {
    return this.#result;
  }
}

/** The outcome of each case over all its repeats, by id. */
export function outcomesOf(cases: readonly CaseResult[]): Map<string, CaseOutcome> {
  const byId = groupBy(cases, ({ id }) => id);
  return new Map(Array.from(byId, ([id, repeats]) => [id, outcomeOf(repeats.map(toAttempt))]));
}

function toAttempt({ error, passed, scores, verdicts, scorerErrors }: CaseResult): Attempt {
  return {
    hasFailed: error !== null,
    passed,
    scores: Object.entries(scores).flatMap(([name, value]) =>
      value === null ? [] : [[name, value] as const]
    ),
    verdicts: [
      ...Object.entries(verdicts),
      ...Object.keys(scorerErrors).map((name) => [name, null] as const),
    ],
  };
}

/** A scorer's mean, in which each case counts once however many of its repeats were scored. */
export function meanOf(outcomes: Iterable<CaseOutcome>, scorer: string): Mean {
  const mean = new Mean();
  for (const { scores } of outcomes) {
    const score = scores.find(({ name }) => name === scorer)?.score ?? null;
    if (score !== null) mean.add(score);
  }
  return mean;
}
