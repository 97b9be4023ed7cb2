import type { Summary } from "../../model/trace/summary.ts";
import { matchingRecords } from "../search/find_traces.ts";
import type { Store } from "../store/store.ts";
import { HttpError } from "../http/route.ts";

/**
 * Reads the current version of the rows that a list shows. Rows that are deleted or no longer match
 * are left out.
 */
export async function currentRows(
  store: Store,
  traceIds: readonly string[],
  q: string,
): Promise<Summary[]> {
  const rows = await store.summarize(await store.getRecords(traceIds));
  if (rows.length === 0 || q.trim() === "") return rows;

  // The search is narrowed to the time that the rows span, so that it reads little else.
  const starts = rows.map(({ startTime }) => Date.parse(startTime));
  const [after, before] = [Math.min(...starts) - 1, Math.max(...starts) + 1]
    .map((time) => new Date(time).toISOString());
  const matching = new Set<string>();
  try {
    for await (
      const { traceId } of matchingRecords(store, `after:${after} before:${before} ${q}`)
    ) {
      matching.add(traceId);
    }
  } catch (error) {
    // The added terms can push a search over the length limit. Its rows are then kept, with their
    // current values.
    if (error instanceof HttpError && error.status === 400) return rows;
    throw error;
  }
  return rows.filter(({ traceId }) => matching.has(traceId));
}
