import { overlay, type Span, type SpanMarks } from "../span/span.ts";
import { spanTree } from "../span/tree.ts";
import { copyOutline, outlineOf, type SpanOf, type SpanOutline } from "./outline.ts";
import { readTrace, type TraceReading } from "./read_trace.ts";

/**
 * The spans of a trace as every view shows them: depth first, on one clock, and with the marks that
 * depend on the whole tree.
 */
export function markSpans(reading: TraceReading): Span[] {
  const { rows, calls, spanOf } = reading;
  const marks = new Map<string, SpanMarks>();
  const mark = ({ spanId }: SpanOutline, more: SpanMarks): void =>
    void marks.set(spanId, { ...marks.get(spanId), ...more });
  for (const { span, repeats, spend } of calls) {
    for (const repeat of repeats) mark(repeat, { repeats: span.spanId });
    if (spend !== span.spend) mark(span, { spend });
  }
  const origins = reading.origins();
  return rows.map(({ span: outline }) => {
    const span = spanOf(outline);
    const { spanId, start, error } = outline;
    if (error !== undefined && !origins.has(spanId)) mark(outline, { failedInside: true });
    if (outline.isAbandoned) mark(outline, { abandoned: true });
    if (span.start === 0n) mark(outline, { startUnknown: true });
    const own = marks.get(spanId);
    if (start === span.start) return own ? overlay(span, { marks: own }) : span;
    // An end before the start stays so, and the span has no duration.
    const end = span.start === 0n ? outline.end : span.end + start - span.start;
    return overlay(span, { marks: own, start, end });
  });
}

/**
 * Marks the open spans that will never end. If their sender is presumed dead, that is all of them.
 * Otherwise it is the nodes of a run that has ended, with their calls.
 */
export function withAbandoned(
  outline: readonly SpanOutline[],
  isSenderDead: boolean,
): SpanOutline[] {
  if (!outline.some(({ open }) => open)) return [...outline];
  const abandoned = new Set<SpanOutline | undefined>();
  for (const { span, parent } of spanTree(outline)) {
    const isOutlived = span.kind === "node" && parent?.span.kind === "run" && !parent.span.open;
    if (span.open && (isSenderDead || isOutlived || abandoned.has(parent?.span))) {
      abandoned.add(span);
    }
  }
  return outline.map((span) =>
    abandoned.has(span) ? copyOutline(span, { isAbandoned: true }) : span
  );
}

/** Reads spans that are at hand, as a stored trace is read. */
export function readSpans(spans: readonly Span[]): TraceReading & { spans: Span[] } {
  const byOutline = new Map(spans.map((span) => [outlineOf(span), span]));
  const spanOf: SpanOf = (outline) => byOutline.get(outline)!;
  const reading = readTrace([...byOutline.keys()], spanOf);
  return { ...reading, spans: markSpans(reading) };
}
