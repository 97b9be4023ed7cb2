// The one reading of a trace. The list, the pages, the API and the commands all show its result.
import { runSpanName } from "../conventions/nodestep.ts";
import type { SpanKind } from "../conventions/convention.ts";
import type { SpanSpend } from "../span/span.ts";
import { spanTree, type TreeRow } from "../span/tree.ts";
import { compare, cut, LIMITS } from "../text/compact.ts";
import { toMillis } from "../text/format.ts";
import { type Answer, findAnswer } from "./answer.ts";
import { type Call, findCalls } from "./calls.ts";
import { clockShifts } from "./clocks.ts";
import { findOrigins, leadingFailure } from "./failures.ts";
import { ask, type SpanOf, type SpanOutline } from "./outline.ts";
import { addUp, type Spend, totalTokens } from "./spend.ts";
import type { Status, StoredSummary } from "./summary.ts";

/**
 * Raise this with any change to what a summary says of the same spans, a new price list included.
 * Stored summaries with a lower number are then made again.
 */
export const RULES_VERSION = 1;

type Row = TreeRow<SpanOutline>;

export interface TraceReading {
  /** Every span once, depth first. */
  rows: Row[];
  /** The model and tool calls, each once. */
  calls: Call[];
  /** By instance, the nanoseconds that set its clock right. Most traces have none. */
  clockShifts: ReadonlyMap<string, bigint>;
  /** Like the outcome, it reads a few large values. */
  summary(): StoredSummary;
  /** The ids of the failed spans in which an error began. */
  origins(): Set<string>;
  /** The answer, the cause of the failure, or what a pause asks. */
  outcome(): Answer | null;
}

/** Node's clock ticks in milliseconds, so a span often starts together with the one around it. */
const NESTING: readonly SpanKind[] = ["run", "agent", "chain", "node", "other", "tool", "model"];
const NOTHING: SpanSpend = { inputTokens: 0, outputTokens: 0, cost: 0 };
const UNKNOWN: SpanSpend = { inputTokens: null, outputTokens: null, cost: null };

/**
 * Reads a trace from the outlines of its spans, of which there is at least one. The order in which
 * they arrived makes no difference. `spanOf` is asked for the few spans whose text matters.
 *
 * @example
 * readTrace(outline, ({ spanId }) => spansById.get(spanId)!).summary().cost;
 */
export function readTrace(outline: readonly SpanOutline[], spanOf: SpanOf): TraceReading {
  const rows = outermostFirst(spanTree(outline));
  const calls = findCalls(rows);
  const shifts = clockShifts(rows);
  // A node whose run span has not arrived stands in for it.
  const run = rows.find(({ span, parent }) =>
    span.kind === "run" || (span.kind === "node" && !parent && span.parentSpanId !== null)
  );
  const outer = run ?? rows.find(({ span }) => span.kind === "agent" || span.kind === "chain");
  return {
    rows,
    calls,
    clockShifts: shifts,
    summary: () => summarizeRows(rows, outer?.span, calls, shifts, spanOf),
    origins: () => findOrigins(rows),
    outcome: () => findAnswer(rows, outer, statusOf(rows, outer?.span, spanOf), spanOf),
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
  shifts: TraceReading["clockShifts"],
  spanOf: SpanOf,
): StoredSummary {
  const spans = rows.map(({ span }) => span);
  const [head] = spans;
  const first = <T>(read: (span: SpanOutline) => T | undefined): T | null => {
    for (const span of spans) {
      const value = read(span);
      if (value !== undefined) return value;
    }
    return null;
  };
  const failed = spans.filter(({ error }) => error !== undefined);
  const failure = leadingFailure(failed);
  const judged = spans.find(({ evaluation }) => evaluation);
  const run = outer?.kind === "run" ? outer : undefined;
  const finished = calls.filter(({ span }) => !span.open);
  const isRootMissing = head.parentSpanId !== null;
  const graph = head.kind === "node" && isRootMissing && head.graph;
  const spend = spendOf(rows, finished);
  const { startUs, durationMs } = timesOf(spans, shifts);
  return {
    name: graph ? cut(runSpanName(graph), LIMITS.name) : head.name,
    service: head.sender.service ?? null,
    input: questionOf(spans, spanOf),
    thread: first((span) => span.thread) ?? first((span) => span.conversation ?? span.session),
    sessions: distinct(spans, (span) => span.session, LIMITS.sessions),
    experiment: first((span) => span.sender.experiment),
    batch: first((span) => span.sender.batch),
    status: statusOf(rows, outer, spanOf),
    isRootMissing,
    resumed: outer && outer.kind !== "node" ? ask(outer, "resumed", spanOf) ?? null : null,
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
    models: distinct(finished, ({ model }) => model, LIMITS.models).sort(),
    tools: distinct(finished, ({ span }) => span.tool, LIMITS.tools).sort(),
    errorCount: failed.length,
    error: failure?.error ?? null,
    errorSpanId: failure?.spanId ?? null,
    evaluation: judged?.evaluation ?? null,
    evaluationSpanId: judged?.spanId ?? null,
    // NOOA sends its `eval` span apart from the run that it judges.
    isVerdict: judged !== undefined && head.name === "eval" && outer === undefined,
    startUs,
    durationMs,
  };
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

  if (outer?.error !== undefined) return "failed";
  const halt = outer && ask(outer, "halt", spanOf);
  if (halt) return halt;
  if (rows.some(({ span }) => span.isInterrupted)) return "paused";
  if (!outer && !isRooted) return failed.length > 0 ? "failed" : "completed";
  // An agent that ended well dealt with what failed inside it, and a model deals with failed tools.
  const isUnhandled = ({ span: { kind, start } }: Row): boolean =>
    kind !== "tool" && !(outer && (outer.parentSpanId === null || start < outer.end));
  return failed.some(isUnhandled) ? "failed" : "completed";
}

/** A graph run's input, else what the outermost span that says so was asked, else a second best. */
function questionOf(spans: readonly SpanOutline[], spanOf: SpanOf): string | null {
  const isRooted = spans[0].parentSpanId === null;
  for (const span of spans) {
    const input = span.kind === "run" ? ask(span, "input", spanOf) : undefined;
    if (input === undefined) continue;
    // While the outer run is going, a run that began after other work is a sub-agent's.
    if (isRooted || !spans.some((other) => other.hasContent && other.start < span.start)) {
      return input;
    }
    break;
  }
  for (const topic of ["question", "hint"] as const) {
    for (const span of spans) {
      const text = span.kind === "tool" || span.kind === "other" || ask(span, topic, spanOf);
      if (typeof text === "string") return text;
    }
  }
  return null;
}

/** The sum over the model calls. The spans around them stand in only when no call has tokens. */
function spendOf(rows: readonly Row[], calls: readonly Call[]): Spend {
  const modelCalls = calls.filter(({ span }) => span.kind === "model");
  const total = addUp(
    modelCalls.map(({ span, spend }) => asSpend(spend ?? (span.isRefused ? NOTHING : UNKNOWN))),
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
  const { cost, costPartial } = isPriced ? stated : total;
  return { ...stated, modelCalls: total.modelCalls, cost, costPartial };
}

function asSpend({ inputTokens, outputTokens, cost }: SpanSpend): Spend {
  return {
    modelCalls: 1,
    inputTokens,
    outputTokens,
    tokensPartial: false,
    cost,
    costPartial: false,
  };
}

/** A time of zero was never set, and an end before its start is no time either. */
function timesOf(
  spans: readonly SpanOutline[],
  shifts: TraceReading["clockShifts"],
): Pick<StoredSummary, "startUs" | "durationMs"> {
  let earliest = 0n, latest = 0n;
  for (let { start, end, sender } of spans) {
    if (start === 0n) start = end;
    if (start === 0n) continue;
    if (end < start) end = start;
    const shift = shifts.size > 0 && shifts.get(sender.instance);
    if (shift) [start, end] = [start + shift, end + shift];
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

function distinct<T>(
  items: readonly T[],
  nameOf: (item: T) => string | undefined,
  limit: number,
): string[] {
  const names: string[] = [];
  for (const item of items) {
    const name = nameOf(item);
    if (name !== undefined && !names.includes(name) && names.push(name) === limit) break;
  }
  return names;
}
