import type { Span } from "../../model/span/span.ts";
import { readValues } from "../../model/span/value_reader.ts";
import type { Context } from "../http/route.ts";
import { type FoundTrace, openTrace, spanOf } from "./open_run.ts";
import type { OpenTrace } from "./open_trace.ts";
import { type Described, describeSpan } from "./span_details.ts";

/** The span that a route's `[traceId]` and `[spanId]` name, with its trace. */
export async function openSpan(
  { params, state }: Context,
): Promise<Described & { found: FoundTrace }> {
  const found = await openTrace(state.store, params.traceId);
  return { found, ...await readWhole(found.trace, spanOf(found, params.spanId), describeSpan) };
}

/** Runs `read` on a span with all of its values, and on its parent. */
export async function readWhole<T>(
  trace: OpenTrace,
  span: Span,
  read: (span: Span, parent: Span | undefined) => T,
): Promise<T> {
  const whole = await trace.whole(span);
  return await readValues(() => read(whole, trace.span(span.parentSpanId)));
}
