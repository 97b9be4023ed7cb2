import type { Summary } from "../model/trace/summary.ts";
import { integerParam } from "./http/params.ts";
import { HttpError } from "./http/route.ts";
import { selectsEverything, selectTraces } from "./select_traces.ts";
import type { Store } from "./store/store.ts";
import { readSelection, saveSelection } from "./store/upkeep/confirmations.ts";

const EXAMPLES = 5;

export interface DeletionPreview {
  count: number;
  examples: Summary[];
  /** Sent back as `asOf`, it deletes exactly the traces that were counted. */
  asOf: number;
}

/** What a deletion by `trace`, `thread` or `q` would remove. */
export async function previewDeletion(store: Store, url: URL): Promise<DeletionPreview> {
  const query = selectionOf(url);
  const asOf = await store.getTime();
  const traceIds = await select(store, query);
  await saveSelection(store.database, `${query}`, asOf, traceIds);
  const examples = await store.summarize(await store.getRecords(traceIds.slice(0, EXAMPLES)));
  return { count: traceIds.length, examples, asOf };
}

/** Returns how many traces were deleted. */
export async function deleteSelection(store: Store, url: URL): Promise<number> {
  const query = selectionOf(url);
  if (!url.searchParams.has("asOf")) return await store.deleteTraces(await select(store, query));
  const asOf = integerParam(url, "asOf", { fallback: 0, min: 0, max: Number.MAX_SAFE_INTEGER });
  const confirmed = await readSelection(store.database, `${query}`, asOf);
  if (confirmed === null) {
    throw new HttpError(409, "Nothing was deleted, because the preview has expired. Ask again.");
  }
  return await store.deleteTraces(confirmed);
}

function selectionOf(url: URL): URLSearchParams {
  const query = new URLSearchParams(url.search);
  query.delete("asOf");
  if (!selectsEverything(query)) return query;
  throw new HttpError(400, "Name what to delete: a trace, a thread or a search that is not empty.");
}

async function select(store: Store, query: URLSearchParams): Promise<string[]> {
  const { records } = await selectTraces(store, query);
  return await Array.fromAsync(records, ({ traceId }) => traceId);
}
