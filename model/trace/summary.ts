import type { Evaluation } from "../conventions/nooa.ts";
import { claimOf, inputOf, threadOf, type TraceFacts, witnessOf } from "./facts.ts";
import { clip, isoTime, toMillis } from "../text/format.ts";
import { relationOf } from "./labels.ts";
import { toDollars } from "./totals.ts";

export type Status = "completed" | "paused" | "stopped" | "failed" | "running";

/** A running trace is stalled once no span has arrived for this long. */
export const STALLED_AFTER_MS = 10 * 60_000;

export interface TraceRecord {
  traceId: string;
  facts: TraceFacts;
  /** When its latest span arrived, in milliseconds since the epoch. */
  lastArrival: number;
}

/** One row of the trace list. What is unknown is `null`. */
export interface Summary {
  traceId: string;
  name: string;
  service: string | null;
  /** The question, on one line. Show `name` where there is none. */
  input: string | null;
  thread: string | null;
  experiment: string | null;
  status: Status;
  labels: string[];
  /** The trace whose question this run replaces. */
  replaces: string | null;
  spanCount: number;
  modelCalls: number;
  inputTokens: number | null;
  outputTokens: number | null;
  /** Some model calls state no tokens, so the totals are lower bounds. */
  tokensPartial: boolean;
  /** US dollars. */
  cost: number | null;
  /** Some model calls have no known cost, so the total is a lower bound. */
  costPartial: boolean;
  models: string[];
  tools: string[];
  /** How many spans failed. A run that recovered has some and is still completed. */
  errorCount: number;
  /** The error that a run or an agent failed with, else the first one, and its span. */
  error: string | null;
  errorSpanId: string | null;
  evaluation: Evaluation | null;
  /** ISO 8601, in UTC. */
  startTime: string;
  durationMs: number;
}

export interface SummaryOptions {
  /** Milliseconds since the epoch. */
  now: number;
  /**
   * All the records of the trace's thread. Pass the same array for each of them, and a new one
   * after any change: the thread is read once for each array.
   */
  thread?: readonly TraceRecord[];
}

/**
 * The summary of a trace as it stands at `now`.
 *
 * @example
 * summarize({ traceId, facts: collectFacts(spans), lastArrival: Date.now() }, { now: Date.now() });
 */
export function summarize(record: TraceRecord, { now, thread }: SummaryOptions): Summary {
  const { traceId, facts } = record;
  const status = statusOf(facts);
  const stalled = status === "running" && now - record.lastArrival >= STALLED_AFTER_MS;
  const relation = thread && relationOf(traceId, thread);
  const resumed = witnessOf(facts, "resumed")?.resumed;
  const labels: string[] = [];
  if (resumed !== undefined) labels.push(resumed ? `resumed: ${clip(resumed)}` : "resumed");
  if (relation) labels.push(relation.label);
  if (facts.witnesses[0].child && status !== "running") labels.push("root span missing");
  if (stalled) labels.push("stalled");

  const spend = facts.parents ?? facts;
  const priced = spend.cost === undefined ? facts : spend;
  const recorded = toMillis(facts.end - facts.start);
  return {
    traceId,
    name: claimOf(facts, "name") ?? "",
    service: claimOf(facts, "service"),
    input: inputOf(facts),
    thread: threadOf(facts),
    experiment: claimOf(facts, "experiment"),
    status,
    labels,
    replaces: relation?.replaces ?? null,
    spanCount: facts.spanCount,
    modelCalls: facts.calls ?? 0,
    inputTokens: spend.tokensIn ?? null,
    outputTokens: spend.tokensOut ?? null,
    tokensPartial: facts.uncounted !== undefined && facts.uncounted < facts.calls!,
    cost: priced.cost === undefined ? null : toDollars(priced.cost),
    costPartial: priced.cost !== undefined && priced.unpriced !== undefined,
    models: facts.models ?? [],
    tools: facts.tools ?? [],
    errorCount: facts.errors ?? 0,
    error: facts.error?.message ?? null,
    errorSpanId: facts.error?.spanId ?? null,
    evaluation: claimOf(facts, "evaluation"),
    startTime: isoTime(facts.start),
    durationMs: status === "running" && !stalled
      ? Math.max(recorded, now - toMillis(facts.start))
      : recorded,
  };
}

/** How a trace ended: as its outermost graph run or agent did, unless its root failed. */
export function statusOf(facts: TraceFacts): Status {
  const [head] = facts.witnesses;
  const run = witnessOf(facts, "run");
  if (head.failed && !head.child && head !== run) return "failed";
  if (head.end === undefined) return "running";
  if (run) return run.run !== "unstated" ? run.run! : facts.errors ? "failed" : "completed";

  const agent = witnessOf(facts, "agent");
  if (agent && agent.agent !== "completed") return agent.agent!;
  if (facts.paused) return "paused";
  if (!agent && head.child) return facts.errors ? "failed" : "completed";
  // An agent that ended well dealt with what failed inside it, and a model deals with failed tools.
  if (facts.lastFailure === undefined) return "completed";
  return agent && (!agent.child || facts.lastFailure < agent.end!) ? "completed" : "failed";
}

/** A status as the pages show it, such as `Completed`. */
export function statusText(status: Status): string {
  return status[0].toUpperCase() + status.slice(1);
}
