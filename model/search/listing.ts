import type { Evaluation } from "../conventions/nooa.ts";
import { claimOf, witnessOf } from "../trace/facts.ts";
import { type Status, summarize, type TraceRecord } from "../trace/summary.ts";
import { add } from "../trace/totals.ts";
import { foldCase, foldLine } from "./fold.ts";

/** What searches and experiments read of a trace. One is kept for every trace, so it is small. */
export interface Listing<Record extends TraceRecord = TraceRecord> {
  record: Record;
  /** The fields that plain words match, folded, one to a line. */
  words: string;
  traceId: string;
  spanCount: number;
  status: Status;
  /** The trace goes on from a pause. */
  resumed: boolean;
  service: string | null;
  thread: string | null;
  experiment: string | null;
  batch: string | null;
  error: string | null;
  models: readonly string[] | undefined;
  tools: readonly string[] | undefined;
  /** Input and output together. */
  tokens: number | null;
  outputTokens: number | null;
  /** Some or all of its model calls state no tokens, or have no known cost. */
  tokensPartial: boolean;
  costPartial: boolean;
  cost: number | null;
  startMs: number;
  /** As of the time of listing, if the trace is running. */
  durationMs: number;
  evaluation: Evaluation | null;
  /** The trace only judges another: NOOA sends its `eval` span apart from the run. */
  isVerdict: boolean;
}

export function listingOf<Record extends TraceRecord>(
  record: Record,
  now: number,
): Listing<Record> {
  const { facts, traceId } = record;
  const summary = summarize(record, { now });
  const { input, name, thread, service, status, evaluation, outputTokens, cost } = summary;
  const tokens = add(summary.inputTokens ?? undefined, outputTokens ?? undefined) ?? null;
  const names = [name, thread, service].map((field) => foldLine(field ?? ""));
  return {
    record,
    words: [foldCase(input ?? ""), ...names, traceId, status].join("\n"),
    traceId,
    spanCount: summary.spanCount,
    status,
    resumed: witnessOf(facts, "resumed")?.resumed !== undefined,
    service,
    thread,
    experiment: summary.experiment,
    batch: claimOf(facts, "batch"),
    error: summary.error,
    models: facts.models,
    tools: facts.tools,
    tokens,
    outputTokens,
    tokensPartial: summary.tokensPartial || (tokens === null && summary.modelCalls > 0),
    costPartial: summary.costPartial || (cost === null && (tokens ?? summary.modelCalls) > 0),
    cost,
    startMs: Number(facts.start / 1_000_000n),
    durationMs: summary.durationMs,
    evaluation,
    isVerdict: evaluation !== null && name === "eval" && !witnessOf(facts, "run") &&
      !witnessOf(facts, "agent"),
  };
}
