import { isEmpty } from "../model/search/query.ts";
import { pickRecord } from "./explorer/pick_trace.ts";
import { HttpError } from "./http/route.ts";
import { matchingRecords, readQuery } from "./search/find_traces.ts";
import type { Store, StoredTrace } from "./store/store.ts";

export interface Selection {
  records: Iterable<StoredTrace> | AsyncIterable<StoredTrace>;
  /** Only letters, digits and dashes, and `.jsonl`. */
  fileName: string;
}

/**
 * The traces that a query names: by `trace` (an id or its start, repeatable), `thread` or `q`.
 * An empty query names every trace.
 *
 * @throws {HttpError} 400 or 404.
 */
export async function selectTraces(
  store: Store,
  query: URLSearchParams,
  signal?: AbortSignal,
): Promise<Selection> {
  const [by = "q", ...others] = new Set(query.keys());
  const [value = "", ...more] = query.getAll(by);
  // A mistyped parameter must not hand out the whole store.
  const isKnown = by === "trace" || (more.length === 0 && (by === "thread" || by === "q"));
  if (!isKnown || others.length > 0) {
    throw new HttpError(400, "Name the traces by one of trace, thread and q, or by none for all.");
  }
  if (by === "q") {
    return {
      records: matchingRecords(store, value, signal),
      fileName: safeName(`traces ${value}`),
    };
  }
  if (by === "thread") {
    const records = await store.getThread(value);
    if (records.length === 0) throw new HttpError(404, `There is no thread ${value}.`);
    return { records, fileName: safeName(`thread ${value}`) };
  }
  const records = new Map<string, StoredTrace>();
  for (const prefix of [value, ...more]) {
    const record = await pickRecord(store, prefix);
    records.set(record.traceId, record);
  }
  const fileName = safeName(records.size === 1 ? `trace ${[...records.keys()]}` : "traces");
  return { records: [...records.values()], fileName };
}

/** Whether a query names neither a trace, nor a thread, nor a search with any term. */
export function selectsEverything(query: URLSearchParams): boolean {
  return !query.get("trace") && !query.get("thread") && isEmpty(readQuery(query.get("q") ?? ""));
}

function safeName(text: string): string {
  return `${text.slice(0, 80).match(/[a-z\d]+/gi)!.join("-")}.jsonl`;
}
