import { packRows, type Row } from "../../model/views/packed_rows.ts";
import type { TimelineData } from "../../components/timeline/rows.ts";
import type { SpanType } from "../../model/conventions/convention.ts";
import { fieldText, spanType, spanUsage } from "../../model/reading/fields.ts";
import { readCodeExecution } from "../../model/conventions/nooa.ts";
import { spanStatus } from "../../model/reading/read_span.ts";
import { callName } from "../../model/reading/call_identity.ts";
import { cut, LIMITS } from "../../model/text/compact.ts";
import { clip, formatCount } from "../../model/text/format.ts";
import { restIfDue } from "../../model/span/pacer.ts";
import { durationOf, isRunning, type Span, startOf } from "../../model/span/span.ts";
import { spanBrief } from "../../model/reading/span_view.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import type { Call } from "../../model/trace/calls.ts";
import type { SpanOutline } from "../../model/trace/outline.ts";
import type { Summary } from "../../model/trace/summary.ts";
import type { Store } from "../store/store.ts";
import { headingOf } from "./heading_data.ts";
import type { FoundTrace } from "./open_run.ts";
import type { OpenTrace } from "./open_trace.ts";
import { argumentsPreview } from "./tool_call_line.ts";

/**
 * The header of a trace. It is cached, so that all pages that follow the trace share one object.
 */
function sharedHeading(store: Store, found: FoundTrace): Promise<TimelineData["heading"]> {
  const { summary, trace, version } = found;
  // The duration of a running trace grows with time, so the key changes four times a second.
  const key = `heading ${version} ${summary.status} ${summary.durationMs / 250 | 0}`;
  return trace.once(key, () => headingOf(store, found));
}

/** Every span of a trace as a row, in tree order. */
export function timelineRows({ summary, trace }: FoundTrace): Promise<Row[]> {
  return trace.once("rows", () => rowsOf(summary, trace));
}

/**
 * A trace as the timeline shows it.
 *
 * @param before The rows that the page has already.
 */
export async function timelineData(
  store: Store,
  found: FoundTrace,
  before?: readonly Row[],
): Promise<TimelineData> {
  const rows = await timelineRows(found);
  await restIfDue();
  return {
    heading: await sharedHeading(store, found),
    rows: before
      ? packRows(rows, before)
      : await found.trace.once("packed rows", () => Promise.resolve(packRows(rows))),
  };
}

/**
 * The parts of a row that depend on its span alone. They are cached, because a watched trace's rows
 * are rebuilt for each new span.
 */
const described = new WeakMap<SpanOutline, Pick<Row, "type" | "status" | "note" | "subject">>();

async function rowsOf(summary: Summary, trace: OpenTrace): Promise<Row[]> {
  const { spans, reading } = trace;
  // A span without a start time would stretch the axis back to 1970.
  let origin = 0n;
  for (const { start } of spans) {
    if (start > 0n && (origin === 0n || start < origin)) origin = start;
  }
  const nowMs = Date.parse(summary.startTime) + summary.durationMs;
  const now = Math.round((nowMs - Number(origin / 1_000_000n)) * 1e6);

  const outlines = new Map(reading.rows.map(({ span }) => [span.spanId, span]));
  using reader = new ValueReader();
  await reader.map(spans.filter(({ spanId }) => !described.has(outlines.get(spanId)!)), (span) => {
    const [type, status] = [spanType(span), spanStatus(span)];
    const row = {
      type,
      status: status === "completed" ? undefined : status,
      note: noteOf(span, type),
      subject: type === "node" || type === "tool"
        ? cut(callName(span, type), LIMITS.name)
        : undefined,
    };
    described.set(outlines.get(span.spanId)!, row);
  });
  const modelCalls = new Map(
    reading.calls.filter(({ span }) => span.kind === "model").map((call) => [call.span, call]),
  );
  return await reader.map(await trace.tree(), ({ span, depth }): Row => {
    const outline = outlines.get(span.spanId)!;
    const { type, status, note, subject } = described.get(outline)!;
    const call = modelCalls.get(outline);
    const start = span.start === 0n ? 0 : Number(span.start - origin);
    const duration = isRunning(span) && startOf(span) !== null
      ? now - start
      : Number(durationOf(span) ?? -1);
    // An error is named where it began, and not again on each span that it passed through.
    const isQuestion = note !== undefined && (type === "run" || type === "agent");
    const error = !isQuestion && !span.marks?.failedInside && outline.error;
    return {
      id: span.spanId,
      depth,
      name: outline.name,
      type,
      start,
      duration,
      status,
      note: error ? clip(error) : note,
      subject: call?.model ?? subject,
      spend: call && spendOf(call),
      repeats: span.marks?.repeats ? true : undefined,
    };
  });
}

function spendOf({ span, spend }: Call): Row["spend"] {
  const amount = span.isRefused ? 0 : null;
  return span.open
    ? undefined
    : spend ?? { inputTokens: amount, outputTokens: amount, cost: amount };
}

function noteOf(span: Span, type: SpanType): string | undefined {
  const isNestedRun = (type === "run" || type === "agent") && span.parentSpanId !== null;
  const question = isNestedRun && spanBrief(span).question;
  if (question) return question;
  if (type === "tool") {
    const code = readCodeExecution(span)?.code;
    if (code) return clip(code);
    return argumentsPreview(span);
  }
  if (type !== "model") return undefined;
  const [model = "", usage] = [fieldText(span, "model"), spanUsage(span)];
  const tokens = usage &&
    `${formatCount(usage.inputTokens)} in ${formatCount(usage.outputTokens)} out`;
  // A name such as "chat gpt-5" already names the model, though perhaps not its exact version.
  const isNamed = model.startsWith(span.name.split(" ").at(-1)!);
  return [!isNamed && clip(model), tokens].filter(Boolean).join(" · ") || undefined;
}

/** The span that the timeline opens on: the cause of a failure, else the first. */
export function openingSpan({ outcome }: TimelineData["heading"], rows: readonly Row[]): string {
  return outcome?.kind === "failure" ? outcome.spanId : rows[0].id;
}
