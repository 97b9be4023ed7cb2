import { compare } from "../text/compact.ts";
import type { Listing } from "../search/listing.ts";
import { type CommonError, commonErrors } from "./common_errors.ts";
import { type Group, MEASURES, queryFor, spreadOf } from "./group.ts";

const ERRORS = 5;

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

/**
 * Sums up an experiment. A verdict counts as an evaluation and not as a run.
 *
 * @example
 * groupByExperiment(listings).map(summarizeExperiment);
 */
export function summarizeExperiment(group: Group): Experiment {
  const { name, traces } = group;
  const runs = traces.filter(({ isVerdict }) => !isVerdict);
  const { all: durations, failed } = spreadOf(group, MEASURES.duration);
  const failures = failed.length;
  const running = runs.length - durations.length;
  const tokens = totalOf(runs, (run) => run.tokens, (run) => run.tokensPartial);
  const output = totalOf(runs, (run) => run.outputTokens, () => false).total;
  const middle = (durations.length - 1) / 2;
  return {
    name,
    query: queryFor(name, "is:run"),
    runs: runs.length,
    failures,
    running,
    failureRate: ratio(failures, runs.length - running),
    firstStart: new Date(traces.at(-1)!.startMs).toISOString(),
    lastStart: new Date(traces[0].startMs).toISOString(),
    medianMs: middle < 0
      ? null
      : (durations[Math.floor(middle)] + durations[Math.ceil(middle)]) / 2,
    p95Ms: durations[Math.ceil(durations.length * 95 / 100) - 1] ?? null,
    tokens: { ...tokens, input: tokens.total && tokens.total - (output ?? 0), output },
    cost: totalOf(runs, (run) => run.cost, (run) => run.costPartial),
    evaluation: evaluationTotals(group),
    errors: commonErrors(runs, ERRORS),
  };
}

function totalOf(
  runs: readonly Listing[],
  amountOf: (run: Listing) => number | null,
  isPartial: (run: Listing) => boolean,
): Total {
  let [total, known, wholeTotal, whole, partialRuns] = [0, 0, 0, 0, 0];
  for (const run of runs) {
    const amount = amountOf(run);
    if (isPartial(run)) partialRuns++;
    if (amount === null) continue;
    total += amount;
    known++;
    if (isPartial(run) || run.status === "running") continue;
    wholeTotal += amount;
    whole++;
  }
  return { total: known ? tidy(total) : null, perRun: ratio(wholeTotal, whole), partialRuns };
}

function evaluationTotals(group: Group): EvaluationTotals | null {
  const judged = group.traces.filter(({ evaluation }) => evaluation !== null);
  if (judged.length === 0) return null;
  const passed = count(judged, ({ evaluation }) => evaluation!.passed === true);
  const failed = count(judged, MEASURES.score.failed);
  const scores = judged.flatMap(({ evaluation }) => evaluation!.scorers ?? []);
  return {
    count: judged.length,
    passed,
    failed,
    passRate: ratio(passed, passed + failed),
    score: mean(spreadOf(group, MEASURES.score).all),
    scorers: Array.from(Map.groupBy(scores, ([name]) => name), ([name, own]) => ({
      name,
      score: mean(Float64Array.from(own, ([, score]) => score))!,
      count: own.length,
    })).sort((a, b) => compare(a.name, b.name)),
  };
}

function count(traces: readonly Listing[], passes: (trace: Listing) => boolean): number {
  return traces.reduce((sum, trace) => sum + Number(passes(trace)), 0);
}

function mean(values: Float64Array): number | null {
  return ratio(values.reduce((sum, value) => sum + value, 0), values.length);
}

function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : tidy(part / whole);
}

/** Without the noise that adding binary fractions leaves. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(12));
}
