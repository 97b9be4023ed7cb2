// The calls of one or more traces, read so that each can be answered again.
import { type Call, callersOf, callTree } from "../../compare/calls.ts";
import { Clock, ZONES_MS } from "../../compare/clock.ts";
import { Noise } from "../../compare/noise.ts";
import { isResuming, NODESTEP, runOutcome } from "../../conventions/nodestep.ts";
import { spanError } from "../../conventions/open_telemetry.ts";
import { rerunOf, RESULT_FORM } from "../../conventions/rerun.ts";
import { jsonAt } from "../../conventions/values.ts";
import { spanInterrupts } from "../../reading/read_span.ts";
import type { Span } from "../../span/span.ts";
import { byStart, spanTree } from "../../span/tree.ts";
import { ValueReader } from "../../span/value_reader.ts";
import { groupBy } from "../../text/group_by.ts";
import { parseJson } from "../../text/json.ts";
import { findCalls } from "../../trace/calls.ts";
import { outlineOf } from "../../trace/outline.ts";
import { spanReply } from "../../wire/span_call.ts";
import { callKind, isOwn, readCallRequest } from "./call_request.ts";
import { RerunError } from "../errors.ts";
import { fillGaps } from "./fill_gaps.ts";
import { type CallRecord, recorded } from "./call_record.ts";

export const STATUS_OK = 1;

export interface Recording {
  /** The calls of every trace, the oldest trace first. */
  calls: Call[];
  /** In the order in which they were asked. */
  records: CallRecord[];
  noise: Noise;
  /** The period of each trace, for recognising timestamps in its texts. */
  clocks: Clock[];
  /** The names of the spans that only wrap a model call with a span of its own. */
  wrappers: Set<string>;
}

/** @throws {RerunError} when there is nothing in the spans to run again. */
export async function readRecording(spans: readonly Span[]): Promise<Recording> {
  const reader = new ValueReader();
  const traces = originalTraces(spans);
  const trees: Call[][] = [];
  for (const trace of traces) trees.push(await callTree(trace, reader));
  const wrappers = new Set<string>();
  const records = traces.flatMap((trace, at) => recordsOf(trace, trees[at], wrappers));
  if (records.length === 0) {
    throw new RerunError("it holds no call of a model, a tool or a retriever, and no pause");
  }
  fillGaps(records);
  let models = 0;
  for (const record of records) {
    if (record.number > 0) continue;
    for (const duplicate of record.records) duplicate.number = models + 1;
    if (record.kind === "model") models++;
  }
  const calls = trees.flat();
  const clocks = trees.map((tree) => Clock.of(tree, ZONES_MS));
  return { calls, records, noise: await Noise.learn(calls, reader), clocks, wrappers };
}

/** Whether a call lies inside another, at any depth. */
export function isInside(call: Call, outer: Call): boolean {
  return call.depth > outer.depth && callersOf(call)[outer.depth] === outer;
}

/**
 * Groups spans into traces, oldest first. It leaves out earlier reruns that were sent to the same
 * thread.
 */
function originalTraces(spans: readonly Span[]): Span[][] {
  const traces = groupBy(spans.toSorted(byStart), ({ traceId }) => traceId);
  return [...traces.values()].filter((trace) =>
    !trace.some((span) => traces.has(rerunOf(span) ?? ""))
  );
}

function recordsOf(spans: readonly Span[], calls: Call[], wrappers: Set<string>): CallRecord[] {
  const records = new Map<string, CallRecord>();
  const pauses: CallRecord[] = [];
  for (const call of calls) {
    const { span, parentSpan: parent } = call;
    if (call.type === "run") pauses.push(...pausesOf(call));
    const kind = callKind(span);
    if (!kind) continue;
    const record = recorded(readCallRequest(span, kind), call, span.start);
    record.error = spanError(span);
    if (record.request) record.reply = spanReply(span, { parent }, record.request.settings.n);
    records.set(span.spanId, record);
    // A `withSpan` around an instrumented client is not answered. Its work runs, and the client is
    // answered.
    for (const { span: outer, type } of call.type === "model" ? callersOf(call) : []) {
      if (type !== "model" || !isOwn(span) || !isWrittenByHand(outer)) continue;
      wrappers.add(outer.name);
      records.delete(outer.spanId);
    }
  }
  for (const { span, repeats } of findCalls(spanTree(spans.map(outlineOf)))) {
    const duplicates = [span, ...repeats].flatMap(({ spanId }) => records.get(spanId) ?? []);
    for (const duplicate of duplicates) duplicate.records = duplicates;
  }
  return [...records.values(), ...pauses];
}

/**
 * Whether `withSpan` made a span. It sets the status OK, which the span of a LangChain model never
 * has.
 */
function isWrittenByHand(span: Span): boolean {
  return isOwn(span) && (span.statusCode === STATUS_OK || span.attributes.has(RESULT_FORM));
}

/**
 * The pause and the resume of an outermost run. A subgraph's pause is recorded on the run around it
 * too.
 */
function pausesOf(call: Call): CallRecord[] {
  const { span, name } = call;
  if (callersOf(call).some(({ type }) => type === "run")) return [];
  const ask = { name, isOwn: isOwn(span) };
  const records: CallRecord[] = [];
  if (isResuming(span)) {
    const text = span.attributes.get(NODESTEP.resume);
    const given = typeof text === "string"
      ? parseJson(text)
      : jsonAt(span.attributes, NODESTEP.resume);
    records.push(recorded({ ...ask, kind: "resume", given }, call, span.start));
  }
  if (runOutcome(span) === "paused") {
    records.push(recorded({ ...ask, kind: "pause", given: questionsIn(span) }, call, span.end));
  }
  return records;
}

/** The values that a run or a node was interrupted with. */
export function questionsIn(span: Span): unknown[] {
  return spanInterrupts(span).map(({ payload }) => parseJson(payload ?? "null") ?? null);
}
