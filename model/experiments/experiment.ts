import type { CommonError } from "./common_errors.ts";

/** What the runs of an experiment add up to. What is unknown is `null`. */
export interface Experiment {
  name: string;
  /** The search for its runs. */
  query: string;
  runs: number;
  failures: number;
  running: number;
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
  /** A lower bound if `partialRuns` is not 0. */
  total: number | null;
  /** The mean over the runs that have ended and whose amount is wholly known. */
  perRun: number | null;
  /** How many runs have a model call whose amount is not known. */
  partialRuns: number;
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
