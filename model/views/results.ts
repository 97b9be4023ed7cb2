import type { Hit } from "../search/hit.ts";
import type { Summary } from "../trace/summary.ts";
import type { Search } from "./addresses.ts";

/** One page of the trace list. */
export interface Results {
  search: Search;
  traces: (Summary & { hit?: Hit })[];
  /** The search ran out of time, with this share of the store behind it. It goes on at `older`. */
  incomplete?: { searched: number };
  /** How many traces could not be searched, because they are damaged. */
  damaged?: number;
  /** The cursor of the next page. */
  older: string | null;
  /** The store's version before these were read. */
  version: number;
  /** Why the search cannot be understood. There are no traces then. */
  problem?: string;
}

export const PAGE_ROWS = 100;
export const MOST_ROWS = 5 * PAGE_ROWS;

/**
 * The latest page followed by the shown rows that it pushed off its end, for a reader who is down
 * among them. Null when the two do not join up, or would be too many.
 */
export function keepShownRows(shown: Results, latest: Results): Results | null {
  if (latest.older === null || shown.traces.length === 0) return latest;
  const current = new Set(latest.traces.map(({ traceId }) => traceId));
  if (current.has(shown.traces.at(-1)!.traceId)) return latest;
  const joint = shown.traces.findLastIndex(({ traceId }) => current.has(traceId));
  const traces = latest.traces.concat(shown.traces.slice(joint + 1));
  return joint < 0 || traces.length > MOST_ROWS ? null : { ...latest, traces, older: shown.older };
}
