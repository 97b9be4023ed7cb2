/**
 * Turns a recorded trace into a test: your code runs, and its model calls, tool calls, retrievals
 * and approvals are answered from the recording. `evaluate` scores your code on a dataset, and
 * compares it with a baseline. Both run on Deno and on Node 20 and later.
 *
 * @example
 * ```ts
 * import { rerun } from "nodeartifact/testing";
 *
 * const { messages } = await rerun("refund.jsonl", ({ input }) => agent.invoke(input));
 * ```
 *
 * @module
 */
import { watchHttp2 } from "./testing/rerun/bypasses.ts";
import { wrapFetch } from "./testing/wrap_fetch.ts";

// This is done on import, because a provider's client keeps the `fetch` that it finds when it is made,
// and its connections.
wrapFetch();
watchHttp2();

export { type Case, DatasetError } from "./model/datasets/case.ts";
export type { PairedDifference } from "./model/experiments/attempts.ts";
export { DivergenceError, RerunError } from "./model/rerun/errors.ts";
export { readDataset } from "./testing/evaluate/data.ts";
export { evaluate } from "./testing/evaluate/evaluate.ts";
export type { EvaluateOptions, Scorer, ScorerResult } from "./testing/evaluate/options.ts";
export {
  type BaselineComparison,
  type CaseResult,
  type EvaluationResult,
  RegressionError,
} from "./testing/evaluate/result.ts";
export type { Replacement, RerunOptions } from "./testing/rerun/options.ts";
export { type RecordedRun, rerun } from "./testing/rerun/rerun.ts";
export type { RecordingSource } from "./testing/rerun/source.ts";
