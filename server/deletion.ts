import type { Summary } from "../model/trace/summary.ts";
import { integerParam } from "./http/params.ts";
import { HttpError } from "./http/route.ts";
import { matchesEverything } from "./search/find_traces.ts";
import { selectTraces } from "./select_traces.ts";
import type { StoredTrace } from "./store/catalog.ts";
import type { Store } from "./store/store.ts";

const EXAMPLES = 5;

export interface DeletionPreview {
  count: number;
  examples: Summary[];
  /** Sent back as `asOf`, it spares the traces that arrived after the preview. */
  asOf: number;
}

/** What a deletion by `trace`, `thread` or `q` would remove. */
export async function previewDeletion(store: Store, url: URL): Promise<DeletionPreview> {
  const asOf = await store.getVersion();
  const records = await select(store, url, asOf);
  return {
    count: records.length,
    examples: await store.summarize(records.slice(0, EXAMPLES)),
    asOf,
  };
}

/** Returns how many traces were deleted. */
export async function deleteSelection(store: Store, url: URL): Promise<number> {
  const max = Number.MAX_SAFE_INTEGER;
  const records = await select(
    store,
    url,
    integerParam(url, "asOf", { fallback: max, min: 0, max }),
  );
  return await store.deleteTraces(records.map(({ traceId }) => traceId));
}

async function select(store: Store, url: URL, asOf: number): Promise<StoredTrace[]> {
  const query = new URLSearchParams(url.search);
  query.delete("asOf");
  if (!query.get("trace") && !query.get("thread") && matchesEverything(query.get("q") ?? "")) {
    throw new HttpError(
      400,
      "Name what to delete: a trace, a thread or a search that is not empty.",
    );
  }
  const records = await Array.fromAsync((await selectTraces(store, query)).records);
  return records.filter(({ created }) => created <= asOf);
}
