// The calls of one or more traces, read so that each can be answered again.
import { type Call, callersOf, callTree } from "../compare/calls.ts";
import { Clock, ZONES_MS } from "../compare/clock.ts";
import { Noise } from "../compare/noise.ts";
import { isResuming, NODESTEP, runOutcome } from "../conventions/nodestep.ts";
import { type SpanError, spanError } from "../conventions/open_telemetry.ts";
import { rerunOf, RESULT_FORM } from "../conventions/rerun.ts";
import { jsonAt } from "../conventions/values.ts";
import type { ToolResultPart } from "../messages/message_parts.ts";
import { spanInterrupts } from "../reading/read_span.ts";
import type { Span } from "../span/span.ts";
import { byStart, spanTree } from "../span/tree.ts";
import { ValueReader } from "../span/value_reader.ts";
import { compare } from "../text/compact.ts";
import { groupBy } from "../text/group_by.ts";
import { parseIfJson, parseJson, stringifyJson } from "../text/json.ts";
import { findCalls } from "../trace/calls.ts";
import { outlineOf } from "../trace/outline.ts";
import { partsOf, type Reply } from "../wire/call.ts";
import { spanReply } from "../wire/span_call.ts";
import { type Ask, askKind, isOwn, readAsk } from "./ask.ts";
import { RerunError } from "./errors.ts";

export const STATUS_OK = 1;

/** One record of a call. */
export interface Recorded extends Ask {
  /** Compare's call. For a pause or a resume it is the run, and for an implied tool the model's. */
  call: Call;
  /** When it was asked, in nanoseconds since the epoch. */
  time: bigint;
  /** Which model call of the recording it is, from 1. Any other call has that of the next one. */
  number: number;
  /** All the records of this call, itself included. Several layers or SDKs may each make one. */
  records: Recorded[];
  /** A model's answer. */
  reply: Reply | null;
  error: SpanError | null;
  /** A tool's result, as a later prompt shows it. */
  shown?: ToolResultPart;
  /** A tool call that has no span, and is known only from the prompts. */
  isImplied?: boolean;
}

export interface Recording {
  /** Compare's calls of every trace, the oldest trace first. */
  calls: Call[];
  /** In the order in which they were asked. */
  records: Recorded[];
  noise: Noise;
  /** One for each trace. */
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
  addShownResults(records);
  records.sort((a, b) => compare(a.time, b.time));
  let models = 0;
  for (const record of records) {
    if (record.number > 0) continue;
    for (const twin of record.records) twin.number = models + 1;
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

/** Oldest first. A rerun may have been sent to the thread that it ran again, and is no part of it. */
function originalTraces(spans: readonly Span[]): Span[][] {
  const traces = groupBy(spans.toSorted(byStart), ({ traceId }) => traceId);
  return [...traces.values()].filter((trace) =>
    !trace.some((span) => traces.has(rerunOf(span) ?? ""))
  );
}

function recordsOf(spans: readonly Span[], calls: Call[], wrappers: Set<string>): Recorded[] {
  const records = new Map<string, Recorded>();
  const pauses: Recorded[] = [];
  for (const call of calls) {
    const { span, parentSpan: parent } = call;
    if (call.type === "run") pauses.push(...pausesOf(call));
    const kind = askKind(span);
    if (!kind) continue;
    const record = recorded(readAsk(span, kind), call, span.start);
    record.error = spanError(span);
    if (record.request) record.reply = spanReply(span, { parent }, record.request.settings.n);
    records.set(span.spanId, record);
    // `withSpan` around an instrumented client. Its work is run, and the client is answered.
    for (const { span: outer, type } of call.type === "model" ? callersOf(call) : []) {
      if (type !== "model" || !isOwn(span) || !isWrittenByHand(outer)) continue;
      wrappers.add(outer.name);
      records.delete(outer.spanId);
    }
  }
  for (const { span, repeats } of findCalls(spanTree(spans.map(outlineOf)))) {
    const twins = [span, ...repeats].flatMap(({ spanId }) => records.get(spanId) ?? []);
    for (const twin of twins) twin.records = twins;
  }
  return [...records.values(), ...pauses];
}

/** `withSpan` marks its span as having gone well, which the span of a LangChain model never is. */
function isWrittenByHand(span: Span): boolean {
  return isOwn(span) && (span.statusCode === STATUS_OK || span.attributes.has(RESULT_FORM));
}

function recorded(ask: Ask, call: Call, time: bigint): Recorded {
  const record: Recorded = { ...ask, call, time, number: 0, records: [], reply: null, error: null };
  record.records.push(record);
  return record;
}

/** A subgraph's pause is that of the run around it. */
function pausesOf(call: Call): Recorded[] {
  const { span, name } = call;
  if (callersOf(call).some(({ type }) => type === "run")) return [];
  const ask = { name, isOwn: isOwn(span) };
  const records: Recorded[] = [];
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

/** Finds each tool's result in the prompts, and adds the tool calls that have no span. */
function addShownResults(records: Recorded[]): void {
  const models = records.filter(({ request, records: [first] }, at) =>
    request && (first === records[at] || !first.request?.messages.length)
  ).sort((a, b) => compare(a.time, b.time));
  const tools = records.filter(({ kind }) => kind === "tool");
  const open: { model: Recorded; id: string | null; name: string; given: unknown }[] = [];
  for (const model of models) {
    const { messages } = model.request!;
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    for (const shown of latest.flatMap((message) => partsOf(message, "tool_result"))) {
      const at = open.findIndex(({ id, name }) =>
        id && shown.id ? id === shown.id : name === shown.name
      );
      if (at < 0) continue;
      const [{ model: asker, id, name, given }] = open.splice(at, 1);
      const between = tools.filter((tool) =>
        tool.name === name && !tool.shown && tool.call.span.end >= asker.time &&
        tool.time <= model.call.span.end
      );
      const named = between.filter(({ callId }) => callId && callId === id);
      const tool = named.at(-1) ?? between.findLast((tool) => isSameJson(tool.given, given)) ??
        between.find((tool) => !tool.callId);
      if (tool) {
        for (const twin of tool.records) Object.assign(twin, { shown, given: twin.given ?? given });
      } else {
        const ask: Ask = { kind: "tool", name, callId: id ?? undefined, given, isOwn: false };
        records.push(
          Object.assign(recorded(ask, asker.call, asker.call.span.end), { shown, isImplied: true }),
        );
      }
    }
    for (
      const { id, name, arguments: text } of model.reply
        ? partsOf(model.reply.choices[0], "tool_call")
        : []
    ) {
      open.push({ model, id, name, given: parseIfJson(text) });
    }
  }
}

function isSameJson(a: unknown, b: unknown): boolean {
  return stringifyJson(a) === stringifyJson(b);
}
