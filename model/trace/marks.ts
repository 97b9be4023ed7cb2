import { overlay, type Span, type SpanMarks } from "../span/span.ts";
import { outlineOf, type SpanOf } from "./outline.ts";
import { readTrace, type TraceReading } from "./read_trace.ts";

/**
 * The spans of a trace, depth first, as every view is to show them: on one clock, and with the
 * marks that only the whole tree can give.
 */
export function markSpans(reading: TraceReading, spanOf: SpanOf): Span[] {
  const { rows, calls, clockShifts } = reading;
  const marks = new Map<string, SpanMarks>();
  for (const { span, repeats, spend } of calls) {
    for (const { spanId } of repeats) marks.set(spanId, { repeats: span.spanId });
    if (spend !== span.spend) marks.set(span.spanId, { spend });
  }
  const origins = reading.origins();
  return rows.map(({ span: outline }) => {
    const { spanId, start, end, error, sender } = outline;
    const span = spanOf(outline);
    const own = error !== undefined && !origins.has(spanId)
      ? { ...marks.get(spanId), failedInside: true }
      : marks.get(spanId);
    const shift = start > 0n && clockShifts.get(sender.instance);
    if (shift) return overlay(span, { marks: own, start: start + shift, end: end + shift });
    return own ? overlay(span, { marks: own }) : span;
  });
}

/** Reads spans that are at hand, as a stored trace is read. */
export function readSpans(spans: readonly Span[]): TraceReading & { spans: Span[] } {
  const byOutline = new Map(spans.map((span) => [outlineOf(span), span]));
  const spanOf: SpanOf = (outline) => byOutline.get(outline)!;
  const reading = readTrace([...byOutline.keys()], spanOf);
  return { ...reading, spans: markSpans(reading, spanOf) };
}
