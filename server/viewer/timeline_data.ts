import { headingOf } from "../../components/trace_header.tsx";
import type { Row, TimelineData } from "../../islands/timeline/rows.ts";
import type { SpanType } from "../../model/conventions/convention.ts";
import { fieldText, spanType, spanUsage } from "../../model/conventions/fields.ts";
import { readCodeExecution } from "../../model/conventions/nooa.ts";
import { errorText, hasFailed, spanError } from "../../model/conventions/open_telemetry.ts";
import { spanStatus } from "../../model/conventions/read_span.ts";
import { clip, formatCount } from "../../model/format.ts";
import { formatToolCall } from "../../model/messages.ts";
import { spanOutline } from "../../model/span_view.ts";
import { spanTree, type TreeRow } from "../../model/tree.ts";
import type { Trace } from "../store/store.ts";

/** A trace as the timeline shows it. */
export function timelineData({ summary, record: { facts }, spans }: Trace): TimelineData {
  // A span without a start time would stretch the axis back to 1970.
  let origin = facts.end;
  for (const { start } of spans) if (start > 0n && start < origin) origin = start;
  const now = summary.durationMs * 1e6 - Number(origin - facts.start);

  const rows = spanTree(spans).map((place): Row => {
    const { span, depth } = place;
    const type = spanType(span);
    const status = spanStatus(span);
    const start = span.start === 0n ? 0 : Number(span.start - origin);
    const duration = span.start === 0n
      ? -1
      : span.open
      ? Math.round(now) - start
      : Number(span.end - span.start);
    return {
      id: span.spanId,
      depth,
      name: span.name.length > 200 ? clip(span.name, 200) : span.name,
      type,
      start,
      duration,
      status: status === "completed" ? undefined : status,
      note: noteOf(place, type),
    };
  });
  return { heading: headingOf(summary, spans), rows };
}

function noteOf({ span, children }: TreeRow, type: SpanType): string | undefined {
  const isNestedRun = (type === "run" || type === "agent") && span.parentSpanId !== null;
  const question = isNestedRun && spanOutline(span).question;
  if (question) return question;
  // An error is named where it began, and not again on each span that it passed through.
  if (hasFailed(span) && !children.some((child) => hasFailed(child.span))) {
    return clip(errorText(spanError(span)!));
  }
  if (type === "tool") {
    const given = readCodeExecution(span)?.code ?? fieldText(span, "input");
    return given && formatToolCall({ name: "", arguments: given.slice(0, 1000) }, 80);
  }
  const usage = type === "model" && spanUsage(span);
  if (usage) return `${formatCount(usage.inputTokens)} in ${formatCount(usage.outputTokens)} out`;
}

/** The span that the timeline opens on: the cause of a failure, else the first. */
export function openingSpan({ heading: { outcome }, rows }: TimelineData): string {
  return outcome?.kind === "failure" ? outcome.spanId : rows[0].id;
}
