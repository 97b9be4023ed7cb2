// Works out a trace's calls, summary and outcome. The list, the pages, the API and the commands all
// use this.
import { runSpanName } from "../conventions/nodestep.ts";
import type { SpanKind } from "../conventions/convention.ts";
import type { Keyed } from "../reading/interrupts.ts";
import { NO_SCORES, totalScores } from "../scores/trace_scores.ts";
import type { SpanSpend } from "../span/span.ts";
import { spanTree, type TreeRow, walk } from "../span/tree.ts";
import { compare, cut, LIMITS } from "../text/compact.ts";
import { toMillis } from "../text/format.ts";
import { activityOf } from "./activity.ts";
import { findAnswer } from "./answer.ts";
import { type Call, findCalls } from "./calls.ts";
import { onOneClock } from "./clocks.ts";
import { joinContexts } from "./context.ts";
import { findOrigins, leadingFailure } from "./failures.ts";
import { findOutcome, type Outcome } from "./outcome.ts";
import { asAnswer, ask, type SpanOf, type SpanOutline, unlessUnreadable } from "./outline.ts";
import { findPause, inferredBreakpoint } from "./pause.ts";
import { addUp, NO_SPEND, type Spend, totalTokens, UNKNOWN_SPEND } from "./spend.ts";
import type { Status, StoredSummary } from "./summary.ts";
import { namesOf } from "./totals.ts";

/**
 * Raise this with any change to what a summary says of the same spans, a new price list included.
 * Stored summaries with a lower number are then made again.
 */
export const RULES_VERSION = 6;

type Row = TreeRow<SpanOutline>;

export interface TraceReading {
  /** Every span once, depth first, with times on one clock. */
  rows: Row[];
  /** The model and tool calls, each once. */
  calls: Call[];
  /** The outermost graph run, else the outermost agent. */
  outer: SpanOutline | undefined;
  /** Gives the span of a row, as it was sent. */
  spanOf: SpanOf;
  /** Like the outcome, it reads a few large values. */
  summary(): StoredSummary;
  /** The ids of the failed spans in which an error began. */
  origins(): Set<string>;
  /** The answer, the cause of the failure, or what a pause asks. */
  outcome(): Outcome | null;
  /** What a paused trace asks, by interrupt. */
  questions(): Keyed[];
}

/**
 * Kinds from the outermost in. They break ties, because Node's clock ticks in milliseconds and a
 * span often starts together with its parent.
 */
const NESTING: readonly SpanKind[] = ["run", "agent", "chain", "node", "other", "tool", "model"];

/**
 * Reads a trace from the outlines of its spans, of which there is at least one. The order in which
 * they arrived makes no difference. `spanOf` is asked for the few spans whose text matters.
 *
 * @example
 * readTrace(outline, ({ spanId }) => spansById.get(spanId)!).summary().cost;
 */
export function readTrace(outline: readonly SpanOutline[], sentOf: SpanOf): TraceReading {
  const { rows, spanOf } = treeOf(outline, sentOf);
  const calls = findCalls(rows);
  const runOnly = withoutScoring(rows);
  if (runOnly) {
    // Every span is shown, but a judge's cost, time, errors and answer are not those of the run.
    const reading = readTrace(runOnly, spanOf);
    const spanCount = rows.filter(({ span }) => !span.open).length;
    const summary = (): StoredSummary => Object.assign(reading.summary(), { spanCount });
    return { ...reading, rows, calls, summary, origins: () => findOrigins(rows) };
  }
  // A node whose run span has not arrived stands in for it.
  const run = rows.find(({ span, parent }) =>
    span.kind === "run" || (span.kind === "node" && !parent && span.parentSpanId !== null)
  );
  const outer = run ?? rows.find(({ span }) => span.kind === "agent" || span.kind === "chain");
  return {
    rows,
    calls,
    outer: outer?.span,
    spanOf,
    summary: () => summarizeRows(rows, outer?.span, calls, spanOf),
    origins: () => findOrigins(rows),
    outcome: () => findOutcome(rows, outer, statusOf(rows, outer?.span, spanOf), spanOf),
    questions: () => findPause(rows, outer, spanOf).questions,
  };
}

/** The spans outside an evaluation's scorers. Null if there are no scorers, or nothing else yet. */
function withoutScoring(rows: readonly Row[]): SpanOutline[] | null {
  if (!rows.some(({ span }) => span.isScoring)) return null;
  const kept: SpanOutline[] = [];
  for (let at = 0; at < rows.length; at++) {
    if (rows[at].span.isScoring) at += rows[at].descendants;
    else kept.push(rows[at].span);
  }
  return kept.length > 0 ? kept : null;
}

/** Correcting the clocks may change the order of the spans, so the tree is then built again. */
function treeOf(outline: readonly SpanOutline[], spanOf: SpanOf): { rows: Row[]; spanOf: SpanOf } {
  const rows = outermostFirst(spanTree(outline));
  const corrected = onOneClock(rows);
  if (!corrected) return { rows, spanOf };
  const sent = new Map(corrected.map((span, at) => [span, rows[at].span]));
  return {
    rows: outermostFirst(spanTree(corrected)),
    spanOf: (span, alone) => spanOf(sent.get(span)!, alone),
  };
}

/** Until the root arrives there are several trees, and the one that began first is outermost. */
function outermostFirst(rows: Row[]): Row[] {
  if (rows[0].descendants === rows.length - 1) return rows;
  const trees: Row[][] = [];
  for (let at = 0; at < rows.length;) trees.push(rows.slice(at, at += rows[at].descendants + 1));
  return trees.sort(([{ span: a }], [{ span: b }]) =>
    Number(a.parentSpanId !== null) - Number(b.parentSpanId !== null) ||
    Number(a.start === 0n) - Number(b.start === 0n) || compare(a.start, b.start) ||
    NESTING.indexOf(a.kind) - NESTING.indexOf(b.kind) || compare(b.end, a.end)
  ).flat();
}

function summarizeRows(
  rows: readonly Row[],
  outer: SpanOutline | undefined,
  calls: readonly Call[],
  spanOf: SpanOf,
): StoredSummary {
  const spans = rows.map(({ span }) => span);
  const head = spans[0];
  /** A field of the outermost span, or else of the earliest span that has it. */
  const first = <T>(read: (span: SpanOutline) => T | undefined): T | null => {
    let source: SpanOutline | undefined;
    for (const span of spans) {
      if (read(span) !== undefined && (!source || span.start < source.start)) source = span;
      if (source === head) break;
    }
    return source ? read(source)! : null;
  };
  const failed = spans.filter(({ error }) => error !== undefined);
  const failure = leadingFailure(failed);
  const judged = spans.find(({ evaluation }) => evaluation);
  const scored = spans.filter(({ scores }) => scores);
  const run = outer?.kind === "run" ? outer : undefined;
  const finished = calls.filter(({ span }) => !span.open);
  const isRootMissing = head.parentSpanId !== null;
  const graph = head.kind === "node" && isRootMissing && head.graph;
  const spend = spendOf(rows, finished);
  const { startUs, durationMs } = timesOf(spans);
  const thread = first((span) => span.thread) ?? first((span) => span.conversation ?? span.session);
  const rerunOf = first((span) => span.rerunOf);
  const status = statusOf(rows, outer, spanOf);
  const hasCompleted = status === "completed";
  const resumed = outer && outer.kind !== "node" ? ask(outer, "resumed", spanOf) ?? null : null;
  const { user, tags, metadata } = joinContexts(spans);
  const isResumed = resumed !== null;
  const activity = activityOf(rows, calls, spanOf, { outer, isResumed, hasCompleted });
  // Each field is named, because V8 builds an object with a spread in it one field at a time.
  return {
    name: graph ? cut(runSpanName(graph), LIMITS.name) : head.name,
    agent: outer?.agent ?? outer?.graph ?? (outer ?? head).name,
    service: head.sender.service ?? null,
    input: questionOf(spans, spanOf),
    // A rerun often has its recording's thread id, but answers no pause of that thread.
    thread: thread !== null && rerunOf ? cut(`${thread} (rerun)`, LIMITS.id) : thread,
    rerunOf,
    user,
    tags,
    metadata,
    sessions: distinct(spans, (span) => span.session, LIMITS.sessions),
    experiment: first((span) => span.sender.experiment),
    batch: first((span) => span.sender.batch),
    status,
    isRootMissing,
    resumed,
    turn: run === undefined ? null : ask(run, "input", spanOf) === undefined ? "other" : "question",
    branch: run?.branch ?? null,
    anchor: (run && ask(run, "anchor", spanOf)) ?? null,
    diagrams: distinct(spans, diagramName, LIMITS.diagrams),
    heartbeatMs: first((span) => span.heartbeatMs),
    spanCount: spans.reduce((count, { open }) => open ? count : count + 1, 0),
    modelCalls: spend.modelCalls,
    inputTokens: spend.inputTokens,
    outputTokens: spend.outputTokens,
    tokensPartial: spend.tokensPartial,
    cost: spend.cost,
    costPartial: spend.costPartial,
    costUpperBound: spend.costUpperBound ?? false,
    models: namesOf(activity.modelTotals).sort(),
    tools: namesOf(activity.toolTotals).sort(),
    errorCount: failed.length,
    error: failure?.error ?? null,
    errorSpanId: failure?.spanId ?? null,
    evaluation: judged?.evaluation ?? null,
    spanScores: scored.length > 0
      ? totalScores(scored.flatMap(({ scores }) => scores!))
      : NO_SCORES,
    evaluationSpanId: judged?.spanId ?? null,
    isVerdict: judged !== undefined && onlyJudges(spans),
    startUs,
    durationMs,
    modelTotals: activity.modelTotals,
    toolTotals: activity.toolTotals,
    nodeTotals: activity.nodeTotals,
    graphs: activity.graphs,
    sources: activity.sources,
    prompts: activity.prompts,
    resourceKeys: activity.resourceKeys,
    cutLists: activity.cutLists,
    // The answer comes last. If it needs a span that is not in memory, the other fields' reads are
    // already cached.
    answer: hasCompleted ? answerOf(rows, outer, spanOf) : null,
  };
}

function answerOf(
  rows: readonly Row[],
  outer: SpanOutline | undefined,
  spanOf: SpanOf,
): string | null {
  // Several calls without a root belong to a run that is still going, and it has no answer yet.
  const { span: head, descendants } = rows[0];
  if (!outer && head.parentSpanId !== null && descendants < rows.length - 1) return null;
  const answer = unlessUnreadable(
    spanOf,
    (spanOf) =>
      findAnswer(
        rows,
        spanOf,
        (span, hasGraph) => ask(span, hasGraph ? "answerAroundGraph" : "answer", spanOf),
      ),
  );
  return asAnswer(answer?.text) || null;
}

/**
 * Whether this is an `eval` span that judges another trace. One with an agent inside it is a run as
 * well.
 */
function onlyJudges([head, ...inside]: readonly SpanOutline[]): boolean {
  return head.name === "eval" && head.kind !== "agent" && head.kind !== "run" &&
    !inside.some(({ kind }) => kind === "run" || kind === "agent" || kind === "chain");
}

/** How a trace ended: as its outermost graph run or agent did, unless its root failed. */
function statusOf(rows: readonly Row[], outer: SpanOutline | undefined, spanOf: SpanOf): Status {
  const head = rows[0].span;
  const failed = rows.filter(({ span }) => span.error !== undefined);
  const isRooted = head.parentSpanId === null;
  if (isRooted && head.error !== undefined && !(head === outer && head.kind === "run")) {
    return "failed";
  }
  if (head.open || outer?.open || outer?.kind === "node") return "running";
  if (outer?.kind === "run") return outer.outcome ?? (failed.length > 0 ? "failed" : "completed");

  if (!isRooted && rows.some(({ span }) => span.kind === "node")) return "running";
  if (outer?.error !== undefined) return "failed";
  if (outer && failed.length > 0 && endsInFailure(rows) && ask(outer, "hidesFailure", spanOf)) {
    return "failed";
  }
  const halt = outer && ask(outer, "halt", spanOf);
  if (halt) return halt;
  if (rows.some(({ span }) => span.isInterrupted)) return "paused";
  if (!isRooted && rows.some(({ span, parent }) => span.isAborted && !parent)) return "stopped";
  if (outer?.kind === "chain" && inferredBreakpoint(rows, outer, spanOf)) return "paused";
  if (!outer && !isRooted) return failed.length > 0 ? "failed" : "completed";
  // A failure inside an agent that ended well was handled, and so is a tool's, since the model sees
  // its error.
  const isUnhandled = ({ span: { kind, start } }: Row): boolean =>
    kind !== "tool" && !(outer && (outer.parentSpanId === null || start < outer.end));
  return failed.some(isUnhandled) ? "failed" : "completed";
}

/** Whether the agent or the model call that ended last, inside the outermost agent, failed. */
function endsInFailure(rows: readonly Row[]): boolean {
  let last: SpanOutline | undefined;
  const outer = rows.find(({ span }) => span.kind === "agent");
  walk(outer?.children ?? [], ({ span }) => {
    const isAgentOrModel = span.kind === "agent" || span.kind === "model";
    if (isAgentOrModel && (!last || span.end > last.end)) last = span;
    return !isAgentOrModel && span.kind !== "tool";
  });
  return last?.error !== undefined;
}

/**
 * The trace's question: a graph run's input, or else the question of the outermost span that has
 * one, or else a hint.
 */
function questionOf(spans: readonly SpanOutline[], spanOf: SpanOf): string | null {
  const head = spans[0];
  const runs = spans.filter(({ kind }) => kind === "run")
    .sort((a, b) => Number(b === head) - Number(a === head) || compare(a.start, b.start));
  for (const span of runs) {
    const input = ask(span, "input", spanOf);
    if (input === undefined) continue;
    // While the outer run is going, a run that began after other work is a sub-agent's.
    const isInner = head.parentSpanId !== null &&
      spans.some((other) => other.hasContent && other.start < span.start);
    if (!isInner) return input;
    break;
  }
  for (const topic of ["question", "hint"] as const) {
    for (const span of spans) {
      const hasNoQuestion = span.kind === "tool" || (span.kind === "other" && !span.hasContent);
      const text = hasNoQuestion || ask(span, topic, spanOf);
      if (typeof text === "string") return text;
    }
  }
  return null;
}

/**
 * The sum over the model calls. The totals of the spans around them are used only when no call has
 * tokens.
 */
function spendOf(rows: readonly Row[], calls: readonly Call[]): Spend {
  const modelCalls = calls.filter(({ span }) => span.kind === "model");
  const total = addUp(
    modelCalls.map(({ span, spend }) =>
      asSpend(spend ?? (span.isRefused ? NO_SPEND : UNKNOWN_SPEND))
    ),
  );
  if (modelCalls.some(({ spend }) => spend && totalTokens(spend) !== null)) return total;

  const outermost: Spend[] = [];
  for (let at = 0; at < rows.length; at++) {
    const { span: { kind, spend }, descendants } = rows[at];
    if (kind === "model" || !spend || totalTokens(spend) === null) continue;
    outermost.push(asSpend(spend));
    at += descendants;
  }
  if (outermost.length === 0) return total;
  const stated = addUp(outermost);
  const isPriced = stated.cost !== null || !modelCalls.some(({ spend }) => spend);
  const { cost, costPartial, costUpperBound } = isPriced ? stated : total;
  return { ...stated, modelCalls: total.modelCalls, cost, costPartial, costUpperBound };
}

function asSpend({ inputTokens, outputTokens, cost, costUpperBound, isPartial }: SpanSpend): Spend {
  return {
    modelCalls: 1,
    inputTokens,
    outputTokens,
    tokensPartial: isPartial ?? false,
    cost,
    costPartial: isPartial ?? false,
    costUpperBound,
  };
}

/** A start of zero means that the sender gave no time. */
function timesOf(spans: readonly SpanOutline[]): Pick<StoredSummary, "startUs" | "durationMs"> {
  let earliest = 0n, latest = 0n;
  for (const { start, end } of spans) {
    if (start === 0n) continue;
    if (earliest === 0n || start < earliest) earliest = start;
    if (end > latest) latest = end;
  }
  return { startUs: Number(earliest / 1000n), durationMs: toMillis(latest - earliest) };
}

/** Names a graph within its service. */
export function graphName(graph: string | null | undefined, service: string | null): string {
  return JSON.stringify([graph ?? null, service]);
}

/** The graph whose diagram a span has. */
export function diagramName({ hasDiagram, graph, sender }: SpanOutline): string | undefined {
  return hasDiagram ? graphName(graph, sender.service ?? null) : undefined;
}

/** Summaries share it, which spares memory and the work of storing it. */
const NO_NAMES: string[] = [];

function distinct<T>(
  items: readonly T[],
  nameOf: (item: T) => string | undefined,
  limit: number,
): string[] {
  let names = NO_NAMES;
  for (const item of items) {
    const name = nameOf(item);
    if (name !== undefined && !names.includes(name)) names = names.concat(name);
    if (names.length === limit) break;
  }
  return names;
}
