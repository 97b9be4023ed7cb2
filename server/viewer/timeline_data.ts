import { headingOf } from "../../components/trace_header.tsx";
import type { Row, TimelineData } from "../../islands/timeline/rows.ts";
import type { SpanType } from "../../model/conventions/convention.ts";
import { fieldText, spanType, spanUsage } from "../../model/conventions/fields.ts";
import { readCodeExecution } from "../../model/conventions/nooa.ts";
import { spanStatus } from "../../model/conventions/read_span.ts";
import { clip, formatCount } from "../../model/format.ts";
import type { Span } from "../../model/span.ts";
import { spanOutline } from "../../model/span_view.ts";
import { spanTree } from "../../model/tree.ts";
import type { Trace } from "../store/store.ts";

/** A trace as the timeline shows it. */
export function timelineData({ summary, record: { facts }, spans }: Trace): TimelineData {
  // A span without a start time would stretch the axis back to 1970.
  let origin = facts.end;
  for (const { start } of spans) if (start > 0n && start < origin) origin = start;
  const now = summary.durationMs * 1e6 - Number(origin - facts.start);

  const rows = spanTree(spans).map(({ span, depth }, index): Row => {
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
      note: noteOf(span, type, status === "failed", index > 0 || span.parentSpanId !== null),
    };
  });
  return { heading: headingOf(summary, spans), rows };
}

function noteOf(span: Span, type: SpanType, failed: boolean, nested: boolean): string | undefined {
  const isRun = type === "run" || type === "agent";
  if (failed || (isRun && nested)) {
    const { question, errorMessage } = spanOutline(span);
    return (nested ? question : null) ?? (errorMessage ? clip(errorMessage) : undefined);
  }
  if (type === "tool") {
    return clip(readCodeExecution(span)?.code ?? fieldText(span, "input") ?? "") || undefined;
  }
  const usage = type === "model" ? spanUsage(span) : null;
  return usage
    ? `${formatCount(usage.inputTokens)} in ${formatCount(usage.outputTokens)} out`
    : undefined;
}

/** The span that the timeline opens on: the cause of a failure, else the first. */
export function openingSpan({ heading: { outcome }, rows }: TimelineData): string {
  return outcome?.kind === "failure" ? outcome.spanId : rows[0].id;
}
