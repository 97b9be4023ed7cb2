import type { Trace } from "../store/store.ts";
import { type Context, HttpError } from "./route.ts";

/** A whole number from the query string. */
export function integerParam(
  url: URL,
  name: string,
  { fallback, min, max }: { fallback: number; min: number; max: number },
): number {
  const text = url.searchParams.get(name);
  if (!text) return fallback;
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new HttpError(400, `${name} must be a whole number from ${min} to ${max}, not "${text}".`);
}

/** The trace that the route's `[traceId]` names. */
export async function traceParam({ params, state }: Context): Promise<Trace> {
  const trace = await state.store.getTrace(params.traceId);
  if (trace === null) throw noSuchTrace(params.traceId);
  return trace;
}

export function noSuchTrace(traceId: string): HttpError {
  return new HttpError(404, `There is no trace ${traceId}.`);
}

/** The span that the route's `[spanId]` names. */
export function spanParam({ params }: Context, { spans }: Trace): Trace["spans"][number] {
  const span = spans.find(({ spanId }) => spanId === params.spanId);
  if (span === undefined) throw new HttpError(404, `This trace has no span ${params.spanId}.`);
  return span;
}
