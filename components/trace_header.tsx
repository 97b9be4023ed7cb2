import type { VNode } from "preact";
import { spanKind, spanType } from "../model/conventions/fields.ts";
import type { Span } from "../model/span.ts";
import type { Summary } from "../model/summary.ts";
import { type Heading, type Tab, TraceHeading } from "./trace/heading.tsx";
import { outcomeOf } from "./trace/outcome.ts";

/** The data for `TraceHeading`, which an island can render and keep up to date. */
export function headingOf(summary: Summary, spans: readonly Span[]): Heading {
  const traced = spans.some((span) => ["run", "node"].includes(spanKind(span)));
  const inferred = !traced && spans.some((span) => spanType(span) !== "other");
  return {
    summary,
    outcome: outcomeOf(spans),
    graph: traced ? "traced" : inferred ? "inferred" : null,
  };
}

/** A trace's question, status and figures, its failure or else its answer, and its tabs. */
export function TraceHeader(
  { summary, spans, tab }: { summary: Summary; spans: readonly Span[]; tab?: Tab },
): VNode {
  return <TraceHeading {...headingOf(summary, spans)} tab={tab} />;
}
