// A reader who has scrolled down keeps rows that the newest page no longer has. The stream sends
// only that page, so these rows are asked for by their ids.
import { listAddress } from "../../model/views/addresses.ts";
import { postJson, requestOk } from "../browser/mod.ts";
import type { Summary } from "../../model/trace/summary.ts";
import type { Results } from "../../model/views/results.ts";

const PAUSE_MS = 1000;

/**
 * Maps a trace id to its current row, or to undefined if the trace is deleted or no longer matches.
 */
type Refreshed = Map<string, Summary | undefined>;

export interface Kept {
  q: string;
  traceIds: string[];
}

export function withRefreshed(results: Results, refreshed: Refreshed): Results {
  const traces = results.traces.flatMap((row) => {
    if (!refreshed.has(row.traceId)) return [row];
    const summary = refreshed.get(row.traceId);
    return summary ? [{ ...summary, hit: row.hit }] : [];
  });
  return { ...results, traces };
}

/**
 * Returns a function to call when the kept rows may have changed. It fetches them at most once a
 * second, retries until it succeeds, and ignores a row that is no longer kept when the answer
 * arrives.
 */
export function keptRowsRefresher(
  kept: () => Kept,
  show: (refreshed: Refreshed) => void,
): () => void {
  let isStale = false;
  let isBusy = false;

  async function read({ q, traceIds }: Kept): Promise<void> {
    const response = await requestOk(listAddress(q, null, "/results"), postJson(traceIds));
    const rows: Summary[] = await response.json();
    if (kept().q !== q) return;
    const found = new Map(rows.map((row) => [row.traceId, row]));
    const stillKept = new Set(kept().traceIds);
    show(new Map(traceIds.filter((id) => stillKept.has(id)).map((id) => [id, found.get(id)])));
  }

  return async (): Promise<void> => {
    isStale = true;
    if (isBusy) return;
    isBusy = true;
    while (isStale && kept().traceIds.length > 0) {
      isStale = false;
      await read(kept()).catch(() => isStale = true);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    isBusy = false;
  };
}
