import { type Claims, sessionOfSpan } from "./claims.ts";
import { compare, cut, cutLine, defined, LIMITS, unite } from "../text/compact.ts";
import type { SpanKind } from "../conventions/convention.ts";
import { spanKind } from "../reading/fields.ts";
import { INPUT_MESSAGES } from "../conventions/gen_ai.ts";
import { thrownSignal } from "../conventions/lang_graph.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { errorText, hasFailed, spanError } from "../conventions/open_telemetry.ts";
import type { Span } from "../span/span.ts";
import { add, collectTotals, mergeTotals, type Totals } from "./totals.ts";
import { findWitnesses, mergeWitnesses, type Witness } from "./witness.ts";

/**
 * All that a trace's summary needs from the spans seen so far. It is stored, so it is plain data
 * of bounded size, and what is unknown is absent. Read it with the functions here and `summarize`.
 */
export interface TraceFacts extends Totals {
  /** The earliest start and the latest end. */
  start: bigint;
  end: bigint;
  /** Finished spans only. */
  spanCount: number;
  /** The few spans that speak for the trace, the outermost first. As a rule just the root. */
  witnesses: Witness[];
  /** How many spans failed, and the error that stands for them. */
  errors?: number;
  error?: Failure;
  /** The latest start of a failed span other than a tool call. */
  lastFailure?: bigint;
  /** A LangGraph node was interrupted, in a trace that has no run span to say so. */
  paused?: true;
  /** Until the root arrives: the earliest start of a span that holds state or messages. */
  firstContent?: bigint;
  /** Only if the spans name several, as when a sub-agent has its own. */
  sessions?: string[];
}

/**
 * The error that a run or an agent failed with, the outermost one's first, and without any the
 * first error. An earlier one may have been retried or handed to the model.
 */
export interface Failure {
  spanId: string;
  start: bigint;
  /** For ordering only. A run's is negated: it goes before all others, and the last to end first. */
  end: bigint;
  message: string;
}

/**
 * Reads one or more spans of one trace. No finished span may be given twice, here or in facts
 * that these are merged with.
 *
 * @example
 * const facts = mergeFacts(stored, collectFacts(newSpans));
 */
export function collectFacts(spans: readonly Span[]): TraceFacts {
  const kinds = spans.map(spanKind);
  const witnesses = findWitnesses(spans, kinds);
  let { start, end } = spans[0];
  let errors: number | undefined;
  let error: Failure | undefined;
  let lastFailure: bigint | undefined;
  let firstContent: bigint | undefined;
  let paused: true | undefined;
  let spanCount = 0;
  spans.forEach((span, i) => {
    if (span.start < start) start = span.start;
    if (span.end > end) end = span.end;
    if (witnesses[0].child && holdsContent(span)) firstContent = earliest(firstContent, span.start);
    if (span.open) return;
    spanCount++;
    if (thrownSignal(span) === "pause") paused = true;
    if (!hasFailed(span)) return;
    errors = add(errors, 1);
    error = foremost(error, failureOf(span, kinds[i]));
    if (kinds[i] !== "tool") lastFailure = latest(lastFailure, span.start);
  });
  const totals = spanCount === spans.length
    ? collectTotals(spans, kinds)
    : collectTotals(spans.filter((span) => !span.open), kinds.filter((_, i) => !spans[i].open));
  const named = [...new Set(spans.map(sessionOfSpan))].filter((name) => name !== undefined);
  const sessions = several(named.map((name) => cut(name, LIMITS.id)));
  const outcome = { errors, error, lastFailure, paused, sessions };
  return defined(
    Object.assign({ start, end, spanCount, witnesses, firstContent }, outcome, totals),
  );
}

/** Commutative and associative: any order and batching of spans gives the same facts. */
export function mergeFacts(a: TraceFacts, b: TraceFacts): TraceFacts {
  const witnesses = mergeWitnesses(a.witnesses, b.witnesses);
  return defined({
    start: earliest(a.start, b.start)!,
    end: latest(a.end, b.end)!,
    spanCount: a.spanCount + b.spanCount,
    witnesses,
    errors: add(a.errors, b.errors),
    error: foremost(a.error, b.error),
    lastFailure: latest(a.lastFailure, b.lastFailure),
    paused: a.paused ?? b.paused,
    firstContent: witnesses[0].child && earliest(a.firstContent, b.firstContent),
    sessions: several([...sessionsOf(a), ...sessionsOf(b)]),
    ...mergeTotals(a, b),
  });
}

/** An error travels outwards, so the span that ended first, and started last, is its cause. */
export function byFailure(a: Omit<Failure, "message">, b: Omit<Failure, "message">): number {
  return compare(a.end, b.end) || compare(b.start, a.start) || compare(a.spanId, b.spanId);
}

function several(sessions: string[]): string[] | undefined {
  const isOne = sessions.every((name) => name === sessions[0]);
  return isOne ? undefined : unite(sessions, [], LIMITS.sessions);
}

function failureOf(span: Span, kind: SpanKind): Failure {
  const { spanId, start, end } = span;
  const error = spanError(span)!;
  const endsRun = (kind === "run" || kind === "agent" || kind === "chain") && error.message !== "";
  const message = cutLine(errorText(error), LIMITS.error);
  return { spanId, start, end: endsRun ? -end : end, message };
}

function foremost(a: Failure | undefined, b: Failure | undefined): Failure | undefined {
  return a && (!b || byFailure(a, b) < 0) ? a : b;
}

function holdsContent({ attributes }: Span): boolean {
  return attributes.has(NODESTEP.before) || attributes.has(INPUT_MESSAGES);
}

function earliest(a: bigint | undefined, b: bigint | undefined): bigint | undefined {
  return a === undefined || (b !== undefined && b < a) ? b : a;
}

function latest(a: bigint | undefined, b: bigint | undefined): bigint | undefined {
  return a === undefined || (b !== undefined && b > a) ? b : a;
}

/** The span that speaks for the trace on a topic. */
export function witnessOf(facts: TraceFacts, topic: keyof Claims): Witness | undefined {
  for (const witness of facts.witnesses) if (witness[topic] !== undefined) return witness;
}

/**
 * What the trace says on a topic.
 *
 * @example
 * claimOf(facts, "experiment"); // "refund-baseline", or null
 */
export function claimOf<Topic extends "name" | "service" | "experiment" | "batch" | "evaluation">(
  facts: TraceFacts,
  topic: Topic,
): NonNullable<Claims[Topic]> | null {
  return witnessOf(facts, topic)?.[topic] ?? null;
}

/** A graph's thread id, else the outermost conversation or session id. */
export function threadOf(facts: TraceFacts): string | null {
  const thread = witnessOf(facts, "thread")?.thread;
  if (thread !== undefined) return thread;
  for (const { conversation, session } of facts.witnesses) {
    if (conversation ?? session) return conversation ?? session as string;
  }
  return null;
}

/** The `session.id`, which need not be the thread when the trace has a graph. */
export function sessionOf(facts: TraceFacts): string | null {
  const witness = witnessOf(facts, "session");
  return (witness?.session === true ? witness.thread : witness?.session) ?? null;
}

/** The sessions of the trace's spans. With `LIMITS.sessions` of them, there may be more. */
export function sessionsOf(facts: TraceFacts): string[] {
  const session = sessionOf(facts);
  return facts.sessions ?? (session === null ? [] : [session]);
}

/** The question that the trace answers, on one line. */
export function inputOf(facts: TraceFacts): string | null {
  const run = witnessOf(facts, "input");
  // While the outer run is going, a run that began after other work is a sub-agent's.
  if (run && !(facts.firstContent !== undefined && facts.firstContent < run.start)) {
    return run.input!;
  }
  return witnessOf(facts, "question")?.question ?? witnessOf(facts, "hint")?.hint ?? null;
}
