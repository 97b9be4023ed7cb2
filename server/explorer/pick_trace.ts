import { startOf, traceLine } from "../../model/explorer/lines.ts";
import type { Listed } from "../../model/explorer/questions.ts";
import { clip, shortId } from "../../model/text/format.ts";
import type { Span } from "../../model/span/span.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { HttpError } from "../http/route.ts";
import type { Store } from "../store/store.ts";
import { findTrace } from "../viewer/open_run.ts";

export const MAX_CHOICES = 10;

export interface Picked {
  trace: Listed;
  spans: readonly Span[];
}

export function withShortIds<T extends Summary>(
  store: Store,
  traces: readonly T[],
): Promise<(T & Listed)[]> {
  return Promise.all(traces.map(async (trace) => {
    const short = shortId(trace.traceId);
    const isShared = (await store.findTraceIds(short, 2)).length > 1;
    return { ...trace, shortId: isShared ? trace.traceId : short };
  }));
}

/**
 * The trace whose id starts with a prefix. Without one, the newest.
 *
 * @throws {HttpError} 404 when there is none, and 400 with the choices when there are several.
 */
export async function pickTrace(store: Store, prefix: string | undefined): Promise<Picked> {
  const ids = prefix === undefined
    ? (await store.listRecords({ limit: 1 })).map(({ traceId }) => traceId)
    : await store.findTraceIds(prefix.trim().toLowerCase(), MAX_CHOICES + 1);
  if (ids.length > 1) {
    throw await choiceError(store, `Several trace ids start with ${prefix}`, ids);
  }
  const found = ids[0] && await findTrace(store, ids[0]);
  if (!found) {
    const message = prefix === undefined
      ? "There are no runs yet."
      : `No trace id starts with "${clip(prefix)}".`;
    throw new HttpError(404, message);
  }
  const [trace] = await withShortIds(store, [found.summary]);
  return { trace, spans: found.trace.spans };
}

/** An error that lists the traces among which the user has to choose. */
export async function choiceError(
  store: Store,
  reason: string,
  ids: readonly string[],
): Promise<HttpError> {
  const records = await store.getRecords(ids.slice(0, MAX_CHOICES));
  const traces = await withShortIds(store, await store.summarize(records));
  const choices = traces.map((trace) => `  ${traceLine(trace)}  (${startOf(trace)})`);
  if (ids.length > MAX_CHOICES) choices.push("  and more");
  return new HttpError(400, [`${reason}:`, ...choices].join("\n"));
}

/** The model throws a `RangeError` for a row, step or part that is not there. */
export async function orNotFound<T>(reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    throw error instanceof RangeError ? new HttpError(404, error.message) : error;
  }
}
