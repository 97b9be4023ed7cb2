import { pickTrace } from "./explorer/pick_trace.ts";
import { HttpError } from "./http/route.ts";
import { matchesEverything, matchingRecords } from "./search/find_traces.ts";
import { positionOf, type StoredTrace } from "./store/catalog.ts";
import type { Store } from "./store/store.ts";

const PAGE = 200;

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
    const records = matchesEverything(value)
      ? everyRecord(store)
      : matchingRecords(store, value, signal);
    return { records, fileName: safeName(`traces ${value}`) };
  }
  if (by === "thread") {
    const records = await store.getThread(value);
    if (records.length === 0) throw new HttpError(404, `There is no thread ${value}.`);
    return { records, fileName: safeName(`thread ${value}`) };
  }
  const ids = new Set<string>();
  for (const prefix of [value, ...more]) ids.add((await pickTrace(store, prefix)).trace.traceId);
  const fileName = safeName(ids.size === 1 ? `trace ${[...ids]}` : "traces");
  return { records: await store.getRecords([...ids]), fileName };
}

/** A page at a time, where a search would hold every trace's record in memory. */
async function* everyRecord(store: Store): AsyncGenerator<StoredTrace> {
  let page = await store.listRecords({ limit: PAGE });
  while (page.length > 0) {
    yield* page;
    page = await store.listRecords({ limit: PAGE, after: positionOf(page.at(-1)!) });
  }
}

function safeName(text: string): string {
  return `${text.slice(0, 80).match(/[a-z\d]+/gi)!.join("-")}.jsonl`;
}
