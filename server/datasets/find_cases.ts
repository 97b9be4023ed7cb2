import { duplicateFilter } from "../../model/datasets/case.ts";
import { caseOf, type FoundCases } from "../../model/datasets/trace_case.ts";
import { Pacer } from "../../model/span/pacer.ts";
import { readValues } from "../../model/span/value_reader.ts";
import { stringifyJson } from "../../model/text/json.ts";
import { HttpError } from "../http/route.ts";
import { selectsEverything, selectTraces } from "../select_traces.ts";
import { unlessDeleted } from "../store/kv/errors.ts";
import type { Store } from "../store/store.ts";
import { findTrace } from "../viewer/open_run.ts";

const MAX_CHARACTERS = 32 * 1024 * 1024;

/**
 * Makes cases of the traces that a query names, as `selectTraces` reads it.
 *
 * @throws {HttpError} 400 or 404.
 */
export async function findCases(
  store: Store,
  query: URLSearchParams,
  { limit, signal }: { limit: number; signal?: AbortSignal },
): Promise<FoundCases> {
  if (selectsEverything(query)) {
    throw new HttpError(400, "Name the traces to make cases of: by id, by thread or by a search.");
  }
  const found: FoundCases = { cases: [], skipped: [], hasMore: false };
  const isNew = duplicateFilter();
  const pacer = new Pacer(signal);
  let [traces, characters] = [0, 0];
  for await (const { traceId } of (await selectTraces(store, query, signal)).records) {
    if (traces++ === limit || characters > MAX_CHARACTERS) return { ...found, hasMore: true };
    if (pacer.isDue(true)) await pacer.rest();
    const made = await read(traceId).catch(unlessDeleted) ?? "it was deleted";
    if (typeof made === "string") found.skipped.push({ traceId, reason: made });
    else if (isNew(made)) found.cases.push(made);
    else found.skipped.push({ traceId, reason: "it repeats another of these cases" });
    characters += stringifyJson(made).length;
  }
  return found;

  async function read(traceId: string): Promise<Awaited<ReturnType<typeof caseOf>> | undefined> {
    const { record, trace } = await findTrace(store, traceId) ?? {};
    return trace && caseOf(record!, trace.spans, await readValues(() => trace.reading.outcome()));
  }
}
