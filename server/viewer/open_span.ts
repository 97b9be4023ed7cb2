import type { Span } from "../../model/span.ts";
import type { Summary } from "../../model/summary.ts";
import { type Context, HttpError } from "../http/route.ts";
import { openTrace } from "./open_run.ts";
import { type Described, describeSpan } from "./span_details.ts";

export interface OpenSpan extends Described {
  summary: Summary;
  spans: Span[];
}

/** The span that a route's `[traceId]` and `[spanId]` name, with its trace. */
export async function openSpan(
  { params, state }: Context,
): Promise<OpenSpan> {
  const { summary, trace } = await openTrace(state.store, params.traceId);
  const span = trace.span(params.spanId);
  if (!span) throw new HttpError(404, "This trace has no span with this id.");
  return { summary, spans: trace.spans, ...describeSpan(span, trace.span(span.parentSpanId)) };
}
