import type { Evaluation } from "../conventions/nooa.ts";
import type { NoteSummary } from "../notes/note_summary.ts";
import { scoresOf, scoreValues, type TraceScore, type Vote } from "../scores/trace_scores.ts";
import type { AppContext } from "../reading/context.ts";
import { clip, shortId } from "../text/format.ts";
import type { Activity } from "./activity.ts";
import { addUp, type Spend } from "./spend.ts";

export type Status = "completed" | "paused" | "stopped" | "failed" | "running";

/** A running trace is stalled once no span has arrived for this long. */
export const STALLED_AFTER_MS = 10 * 60_000;
/** A sender that promised heartbeats is taken for dead after missing this many. */
const MISSED_HEARTBEATS = 2.5;

/** What is unknown is `null`. */
interface SummaryFields extends Spend, AppContext {
  name: string;
  service: string | null;
  /** The question, on one line. Show `name` where there is none. */
  input: string | null;
  /** The start of what a completed run answered, on one line. */
  answer: string | null;
  /** The outermost graph or agent, or else the root span. */
  agent: string | null;
  thread: string | null;
  experiment: string | null;
  /** The trace that this one ran again. */
  rerunOf: string | null;
  status: Status;
  /** Finished spans only. */
  spanCount: number;
  models: string[];
  tools: string[];
  /** How many spans failed. A run that recovered has some and is still completed. */
  errorCount: number;
  /** The error that a run or an agent failed with, else the first one, and its span. */
  error: string | null;
  errorSpanId: string | null;
  evaluation: Evaluation | null;
  durationMs: number;
}

/** What a trace's spans say of it. It depends on neither the clock nor other traces. */
export interface StoredSummary extends SummaryFields, Activity {
  /** Microseconds since the epoch, or 0 if no span has a time. */
  startUs: number;
  /** The outermost first. A session need not be the thread when the trace has a graph. */
  sessions: string[];
  batch: string | null;
  isRootMissing: boolean;
  /** The answer that the run was resumed with, empty when it had none. */
  resumed: string | null;
  /** Set for a graph run, which is a turn of its thread. */
  turn: "question" | "other" | null;
  /** The run's branch, unless that is the main one. */
  branch: string | null;
  /** The id of the message that the run's question follows, empty at the start of a thread. */
  anchor: string | null;
  /** The graphs whose diagrams the trace has. */
  diagrams: string[];
  heartbeatMs: number | null;
  evaluationSpanId: string | null;
  spanScores: readonly TraceScore[];
  /** The trace only judges another. */
  isVerdict: boolean;
}

export interface TraceRecord extends StoredSummary, NoteSummary {
  traceId: string;
  /** When its latest span or heartbeat arrived, in milliseconds since the epoch. */
  lastArrival: number;
}

/** One row of the trace list. */
export interface Summary extends SummaryFields {
  traceId: string;
  labels: string[];
  /** By name, the mean of the scores that its notes and its spans give, or else their labels. */
  scores: Record<string, Vote>;
  /** The trace whose question this run replaces. */
  replaces: string | null;
  /** ISO 8601, in UTC. */
  startTime: string;
}

/** How a run relates to earlier runs of its thread. */
export interface Relation {
  label: string;
  replaces: string | null;
}

/**
 * The summary of a trace as it stands at `now`, in milliseconds since the epoch.
 *
 * @example
 * summarize({ traceId, ...reading.summary(), ...NO_NOTES, lastArrival }, Date.now());
 */
export function summarize(record: TraceRecord, now: number, relation?: Relation): Summary {
  const { resumed } = record;
  const labels: string[] = [];
  if (record.rerunOf) labels.push(`rerun of ${shortId(record.rerunOf)}`);
  if (resumed !== null) labels.push(resumed ? `resumed: ${clip(resumed)}` : "resumed");
  if (relation) labels.push(relation.label);
  if (record.isRootMissing && record.status !== "running") labels.push("root span missing");
  if (now >= stallsAt(record)) labels.push("stalled");
  return {
    traceId: record.traceId,
    name: record.name,
    service: record.service,
    agent: record.agent,
    input: record.input,
    answer: record.answer,
    thread: record.thread,
    user: record.user,
    tags: record.tags,
    metadata: record.metadata,
    experiment: record.experiment,
    rerunOf: record.rerunOf,
    status: statusAt(record, now),
    labels,
    replaces: relation?.replaces ?? null,
    spanCount: record.spanCount,
    modelCalls: record.modelCalls,
    inputTokens: record.inputTokens,
    outputTokens: record.outputTokens,
    tokensPartial: record.tokensPartial,
    cost: record.cost,
    costPartial: record.costPartial,
    costUpperBound: record.costUpperBound ?? false,
    models: record.models,
    tools: record.tools,
    errorCount: record.errorCount,
    error: record.error,
    errorSpanId: record.errorSpanId,
    evaluation: record.evaluation,
    scores: scoreValues(scoresOf(record)),
    startTime: new Date(startMsOf(record)).toISOString(),
    durationMs: durationAt(record, now),
  };
}

/** When a running trace counts as stalled unless more of it arrives. For any other, never. */
export function stallsAt(record: TraceRecord): number {
  if (record.status !== "running") return Infinity;
  const patience = (record.heartbeatMs ?? Infinity) * MISSED_HEARTBEATS;
  return record.lastArrival + Math.min(patience, STALLED_AFTER_MS);
}

/** Silence alone may be a long step. Silence from a sender that sent heartbeats is its end. */
export function statusAt(record: TraceRecord, now: number): Status {
  return now >= stallsAt(record) && record.heartbeatMs !== null ? "stopped" : record.status;
}

export function durationAt(record: TraceRecord, now: number): number {
  const isGoing = record.status === "running" && now < stallsAt(record) && record.startUs > 0;
  return isGoing ? Math.max(record.durationMs, now - record.startUs / 1000) : record.durationMs;
}

export function startMsOf({ startUs }: Pick<StoredSummary, "startUs">): number {
  return Math.floor(startUs / 1000);
}

/** What several runs took together. */
export type RunTotals = Spend & Pick<Summary, "durationMs">;

export function addUpRuns(runs: readonly RunTotals[]): RunTotals {
  return { ...addUp(runs), durationMs: runs.reduce((sum, { durationMs }) => sum + durationMs, 0) };
}

/** A status as the pages show it, such as `Completed`. */
export function statusText(status: Status): string {
  return status[0].toUpperCase() + status.slice(1);
}
