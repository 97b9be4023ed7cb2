import type { Hit } from "../../model/search/hit.ts";
import { isEmpty, parseQuery, type Query, QueryError } from "../../model/search/query.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { HttpError } from "../http/route.ts";
import { positionOf, type StoredTrace } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";
import { formatCursor, parseCursor } from "./cursor.ts";
import { type Match, scan } from "./scan.ts";

export interface FindOptions {
  q?: string;
  limit: number;
  cursor?: string | null;
  signal?: AbortSignal;
  /** After about this long, return what there is. Without it the search runs to its end. */
  budgetMs?: number;
}

export interface FoundTrace extends Summary {
  /** Where the first `text:` term was found. */
  hit?: Hit;
}

export interface Found {
  traces: FoundTrace[];
  cursor: string | null;
  /** Time ran out before the page was full. `searched` is the share of the store behind the cursor. */
  incomplete?: { searched: number };
}

/**
 * One page of the traces that match a search, newest first.
 *
 * @example
 * const { traces, cursor } = await findTraces(store, { q: "text:refund", limit: 100 });
 *
 * @throws {HttpError} 400 if the search or the cursor cannot be understood.
 */
export async function findTraces(store: Store, options: FindOptions): Promise<Found> {
  const { q = "", limit, cursor, signal, budgetMs = Infinity } = options;
  const deadline = performance.now() + budgetMs;
  const query = readQuery(q);
  const after = cursor ? parseCursor(cursor) : undefined;
  if (isEmpty(query)) {
    const records = await store.listRecords({ limit: limit + 1, after });
    return await toPage(store, records.map((record) => ({ record })), limit);
  }

  const found: Match[] = [];
  for await (const { matches, last, searched } of scan(store, query, { after, signal })) {
    if (found.push(...matches) > limit) break;
    if (last === null || performance.now() < deadline) continue;
    const page = { ...await toPage(store, found, limit), cursor: cursorAfter(last) };
    return found.length < limit ? { ...page, incomplete: { searched } } : page;
  }
  return await toPage(store, found, limit);
}

/**
 * Every trace that the list would show for a search, newest first. Traces may be deleted meanwhile.
 *
 * @example
 * for await (const { traceId } of matchingRecords(store, "status:failed")) console.log(traceId);
 *
 * @throws {HttpError} 400, at the call, if the search cannot be understood.
 */
export function matchingRecords(
  store: Store,
  q: string,
  signal?: AbortSignal,
): AsyncGenerator<StoredTrace> {
  const stretches = scan(store, readQuery(q), { signal });
  return (async function* (): AsyncGenerator<StoredTrace> {
    for await (const { matches } of stretches) for (const { record } of matches) yield record;
  })();
}

/** Whether a search has no terms, as `""` has none, and so matches every trace. */
export function matchesEverything(q: string): boolean {
  return isEmpty(readQuery(q));
}

function readQuery(q: string): Query {
  try {
    return parseQuery(q, Date.now());
  } catch (error) {
    throw error instanceof QueryError ? new HttpError(400, error.message) : error;
  }
}

async function toPage(store: Store, matches: readonly Match[], limit: number): Promise<Found> {
  const summaries = await store.summarize(matches.slice(0, limit).map(({ record }) => record));
  return {
    traces: summaries.map((summary, at) => {
      const { hit } = matches[at];
      return hit ? { ...summary, hit } : summary;
    }),
    cursor: matches.length > limit ? cursorAfter(matches[limit - 1].record) : null,
  };
}

function cursorAfter(record: StoredTrace): string {
  return formatCursor(positionOf(record));
}
