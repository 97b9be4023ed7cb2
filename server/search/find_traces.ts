import type { Hit } from "../../model/search/hit.ts";
import { isEmpty, parseQuery, type Query, QueryError } from "../../model/search/query.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { SORTS } from "../../model/views/addresses.ts";
import { choiceOf } from "../http/choice.ts";
import { HttpError } from "../http/route.ts";
import type { Position, Store, StoredTrace } from "../store/store.ts";
import { formatCursor, parseCursor } from "./cursor.ts";
import { findMatches, type Match } from "./matches.ts";
import { findSorted } from "./sorted.ts";

export interface FindOptions {
  q?: string;
  limit: number;
  cursor?: string | null;
  /** `duration`, `cost` or `tokens`, for the greatest first. */
  sort?: string | null;
  signal?: AbortSignal;
  /** After about this long, return what there is. Without it, or sorted, it runs to its end. */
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
  /** How many traces could not be searched, because they are damaged. */
  damaged?: number;
}

/**
 * One page of the traces that match a search, newest first. Following the cursors gives each trace
 * once, however the store changes meanwhile.
 *
 * @example
 * const { traces, cursor } = await findTraces(store, { q: "text:refund", limit: 100 });
 *
 * @throws {HttpError} 400 if the search or the cursor cannot be understood.
 */
export async function findTraces(store: Store, options: FindOptions): Promise<Found> {
  const { q = "", limit, cursor, signal, budgetMs = Infinity } = options;
  const deadline = performance.now() + budgetMs;
  const now = Date.now();
  const query = readQuery(q, now);
  const sort = choiceOf("sort", options.sort, SORTS);
  if (sort) {
    const { ranked, damaged, ...rest } = await findSorted(store, query, { ...options, sort, now });
    const hits = new Map(ranked.map(({ traceId, hit }) => [traceId, hit]));
    const summaries = await store.summarize(await store.getRecords([...hits.keys()]));
    const traces = summaries.map((summary) => withHit(summary, hits.get(summary.traceId)));
    return { traces, ...rest, ...damaged > 0 && { damaged } };
  }
  const { after, asOfUs } = cursor
    ? parseCursor(cursor)
    : { after: undefined, asOfUs: await store.getTime() };
  const found: Match[] = [];
  let damaged = 0;
  const page = async (end: Position | undefined): Promise<Found> => {
    const summaries = await store.summarize(found.slice(0, limit).map(({ record }) => record));
    return {
      traces: summaries.map((summary, at) => withHit(summary, found[at].hit)),
      cursor: end ? formatCursor({ after: end, asOfUs }) : null,
      ...damaged > 0 && { damaged },
    };
  };

  for await (
    const { matches, reached, searched, isDamaged } of findMatches(store, query, {
      after,
      asOfUs,
      now,
      signal,
    })
  ) {
    if (isDamaged) damaged++;
    if (found.push(...matches) > limit) return await page(found[limit - 1].position);
    if (reached === null || performance.now() < deadline || isEmpty(query)) continue;
    return { ...await page(reached), ...found.length < limit && { incomplete: { searched } } };
  }
  return await page(undefined);
}

function withHit(summary: Summary, hit: Hit | undefined): FoundTrace {
  return hit ? { ...summary, hit } : summary;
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
  const now = Date.now();
  const query = readQuery(q, now);
  return (async function* (): AsyncGenerator<StoredTrace> {
    const options = { asOfUs: await store.getTime(), now, signal };
    for await (const { matches } of findMatches(store, query, options)) {
      for (const { record } of matches) yield record;
    }
  })();
}

/** @throws {HttpError} 400 if the search cannot be understood. */
export function readQuery(q: string, now: number = Date.now()): Query {
  return asBadRequest(() => parseQuery(q, now));
}

/** @throws {HttpError} 400 in the place of a `QueryError`. */
export function asBadRequest<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof QueryError ? new HttpError(400, error.message) : error;
  }
}
