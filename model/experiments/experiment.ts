import type { CommonError } from "./common_errors.ts";

/** What the runs of an experiment add up to. What is unknown is `null`. */
export interface Experiment {
  name: string;
  /** The search for the traces of its runs. */
  query: string;
  /** A trace that paused and those that resumed it are one run. */
  runs: number;
  failures: number;
  running: number;
  /** Runs that wait for an answer. Like those in progress, they have not ended. */
  paused: number;
  /** Runs that have more than one trace. */
  resumed: number;
  /** Failures over the runs that have ended, from 0 to 1. */
  failureRate: number | null;
  /** The starts of its first and last trace: ISO 8601, in UTC. */
  firstStart: string;
  lastStart: string;
  /** Of the runs that have ended. */
  medianMs: number | null;
  p95Ms: number | null;
  tokens: Total & { input: number | null; output: number | null };
  /** US dollars. */
  cost: Total;
  evaluation: EvaluationTotals | null;
  errors: CommonError[];
}

export interface Total {
  total: number | null;
  /** The mean over the runs that have ended. */
  perRun: number | null;
  /** How many runs have a model call whose amount is not known. With any, both are lower bounds. */
  partialRuns: number;
  /** Some run's cost is an upper bound, because its sender does not record cached tokens. */
  isUpperBound?: true;
}

export interface EvaluationTotals {
  count: number;
  passed: number;
  failed: number;
  /** From 0 to 1. */
  passRate: number | null;
  /** Scores are means. */
  score: number | null;
  scorers: { name: string; score: number; count: number }[];
}
