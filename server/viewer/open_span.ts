import type { Context } from "../http/route.ts";
import { type FoundTrace, openTrace, spanOf } from "./open_run.ts";
import { type Described, describeSpan } from "./span_details.ts";

/** The span that a route's `[traceId]` and `[spanId]` name, with its trace. */
export async function openSpan(
  { params, state }: Context,
): Promise<Described & { found: FoundTrace }> {
  const found = await openTrace(state.store, params.traceId);
  const span = spanOf(found, params.spanId);
  return { found, ...describeSpan(span, found.trace.span(span.parentSpanId)) };
}
