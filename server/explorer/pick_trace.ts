import { startOf, traceLine } from "../../model/explorer/lines.ts";
import type { Listed } from "../../model/explorer/questions.ts";
import type { PickedTrace } from "../../model/explorer/trace_view.ts";
import { clip, ID_PADDING, shortId } from "../../model/text/format.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { HttpError } from "../http/route.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { openTrace } from "../viewer/open_run.ts";

export type { PickedTrace };

export const MAX_CHOICES = 10;

export async function withShortIds<T extends Summary>(
  store: Store,
  traces: readonly T[],
): Promise<(T & Listed)[]> {
  const shortIds = traces.map(({ traceId }) => shortId(traceId));
  const named = await findNamed(store, shortIds, 2);
  return traces.map((trace, at) => ({
    ...trace,
    shortId: named[at].length > 1 ? trace.traceId : shortIds[at],
  }));
}

/** For each start of an id, the traces that it may mean, whether their ids have 128 bits or 64. */
async function findNamed(store: Store, starts: string[], limit: number): Promise<string[][]> {
  const padded = starts.map((start) => start && ID_PADDING + start);
  const found = await store.findTraceIds([...starts, ...padded], limit);
  return starts.map((_, at) => [...new Set([...found[at], ...found[starts.length + at]])]);
}

/**
 * The trace whose id starts with a prefix. Without one, the newest.
 *
 * @throws {HttpError} 404 when there is none, and 400 with the choices when there are several.
 */
export async function pickRecord(store: Store, prefix: string | undefined): Promise<StoredTrace> {
  if (prefix === undefined) {
    const [newest] = await store.listRecords({ limit: 1 });
    if (newest) return newest;
    throw new HttpError(404, "There are no runs yet.");
  }
  const [ids] = await findNamed(store, [prefix.trim().toLowerCase()], MAX_CHOICES + 1);
  if (ids.length > 1) {
    throw await choiceError(store, `Several trace ids start with ${prefix}`, ids);
  }
  const [record] = await store.getRecords(ids);
  if (record) return record;
  throw new HttpError(404, `No trace id starts with "${clip(prefix)}".`);
}

/** {@link pickRecord}, with the trace's spans. */
export async function pickTrace(store: Store, prefix: string | undefined): Promise<PickedTrace> {
  const found = await openTrace(store, (await pickRecord(store, prefix)).traceId);
  const [trace] = await withShortIds(store, [found.summary]);
  return { trace, spans: found.trace.spans, outcome: found.trace.reading.outcome };
}

/**
 * The two runs of a comparison.
 *
 * @throws {HttpError} as {@link pickRecord} does. If the first is the recording that the second ran
 * against, the error says how to get it.
 */
export async function pickPair(
  store: Store,
  a: string | undefined,
  b: string | undefined,
): Promise<[PickedTrace, PickedTrace]> {
  const second = await pickTrace(store, b);
  const { rerunOf, shortId: id } = second.trace;
  if (a && a === rerunOf && (await store.findTraceIds([a], 1))[0].length === 0) {
    throw new HttpError(
      404,
      `Run ${id} is a rerun of the recording ${shortId(a)}, which is not here. ` +
        "Import the test's file, with Import or nodeartifact import FILE.",
    );
  }
  return [await pickTrace(store, a), second];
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
