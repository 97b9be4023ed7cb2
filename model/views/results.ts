import type { Hit } from "../search/hit.ts";
import type { Summary } from "../trace/summary.ts";
import type { Search } from "./addresses.ts";

/** One page of the trace list. */
export interface Results {
  search: Search;
  traces: (Summary & { hit?: Hit })[];
  /**
   * Set when the search ran out of time after reading this fraction of the store. It continues from
   * the cursor `older`.
   */
  incomplete?: { searched: number };
  /** How many traces could not be searched, because they are damaged. */
  damaged?: number;
  /** The cursor of the next page. */
  older: string | null;
  /** The version that the store had before the traces were read. */
  version: number;
  /** Why the search cannot be understood. There are no traces then. */
  problem?: string;
}

export const PAGE_ROWS = 100;
export const MAX_ROWS = 5 * PAGE_ROWS;

/**
 * Appends to the latest page the shown rows that new traces have pushed off it, so that a reader
 * who has scrolled down does not lose them. Returns null if the two pages do not overlap, or if the
 * result would be too long.
 */
export function keepShownRows(shown: Results, latest: Results): Results | null {
  if (latest.older === null || shown.traces.length === 0) return latest;
  const current = new Set(latest.traces.map(({ traceId }) => traceId));
  if (current.has(shown.traces.at(-1)!.traceId)) return latest;
  const joint = shown.traces.findLastIndex(({ traceId }) => current.has(traceId));
  const traces = latest.traces.concat(shown.traces.slice(joint + 1));
  return joint < 0 || traces.length > MAX_ROWS ? null : { ...latest, traces, older: shown.older };
}
