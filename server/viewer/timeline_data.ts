import {
  type PackedRows,
  packRows,
  type TimelineData,
} from "../../islands/timeline/packed_rows.ts";
import type { Row } from "../../islands/timeline/rows.ts";
import { cut, LIMITS } from "../../model/text/compact.ts";
import type { SpanType } from "../../model/conventions/convention.ts";
import { fieldText, spanType, spanUsage } from "../../model/reading/fields.ts";
import { readCodeExecution } from "../../model/conventions/nooa.ts";
import { errorText, hasFailed, spanError } from "../../model/conventions/open_telemetry.ts";
import { spanStatus } from "../../model/reading/read_span.ts";
import { clip, formatCount } from "../../model/text/format.ts";
import { formatToolCall } from "../../model/messages/messages.ts";
import type { Span } from "../../model/span/span.ts";
import { spanBrief } from "../../model/reading/span_view.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { spanTree, type TreeRow } from "../../model/span/tree.ts";
import type { Store } from "../store/store.ts";
import { headingOf } from "./heading_data.ts";
import type { FoundTrace } from "./open_run.ts";

/** The rows of an open trace serve each reload, and each page that follows it. */
const known = new WeakMap<readonly Span[], PackedRows>();

/** A trace as the timeline shows it. */
export async function timelineData(store: Store, found: FoundTrace): Promise<TimelineData> {
  const { summary, trace: { spans } } = found;
  if (!known.has(spans)) known.set(spans, packRows(rowsOf(summary, spans)));
  return { heading: await headingOf(store, found), rows: known.get(spans)! };
}

function rowsOf(summary: Summary, spans: readonly Span[]): Row[] {
  // A span without a start time would stretch the axis back to 1970.
  let origin = 0n;
  for (const { start } of spans) {
    if (start > 0n && (origin === 0n || start < origin)) origin = start;
  }
  const nowMs = Date.parse(summary.startTime) + summary.durationMs;
  const now = Math.round((nowMs - Number(origin / 1_000_000n)) * 1e6);

  return spanTree(spans).map((place): Row => {
    const { span, depth } = place;
    const type = spanType(span);
    const status = spanStatus(span);
    const start = span.start === 0n ? 0 : Number(span.start - origin);
    const duration = span.open ? now - start : Number(span.end - span.start);
    return {
      id: span.spanId,
      depth,
      name: cut(span.name, LIMITS.name),
      type,
      start,
      duration: span.start === 0n ? -1 : duration,
      status: status === "completed" ? undefined : status,
      note: noteOf(place, type),
    };
  });
}

function noteOf({ span, children }: TreeRow, type: SpanType): string | undefined {
  const isNestedRun = (type === "run" || type === "agent") && span.parentSpanId !== null;
  const question = isNestedRun && spanBrief(span).question;
  if (question) return question;
  // An error is named where it began, and not again on each span that it passed through.
  if (hasFailed(span) && !children.some((child) => hasFailed(child.span))) {
    return clip(errorText(spanError(span)!));
  }
  if (type === "tool") {
    const code = readCodeExecution(span)?.code;
    if (code) return clip(code);
    const given = fieldText(span, "input");
    return given &&
      formatToolCall({ name: "", arguments: given.slice(0, 1000) }, 80);
  }
  if (type !== "model") return undefined;
  const [model = "", usage] = [fieldText(span, "model"), spanUsage(span)];
  const tokens = usage &&
    `${formatCount(usage.inputTokens)} in ${formatCount(usage.outputTokens)} out`;
  // A name such as "chat gpt-5" has the model already, if not its exact version.
  const isNamed = model.startsWith(span.name.split(" ").at(-1)!);
  return [!isNamed && clip(model), tokens].filter(Boolean).join(" · ") || undefined;
}

/** The span that the timeline opens on: the cause of a failure, else the first. */
export function openingSpan({ heading: { outcome }, rows }: TimelineData): string {
  return outcome?.kind === "failure" ? outcome.spanId : rows.cells[0][0];
}
