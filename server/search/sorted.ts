// The list in the order of an amount, over the whole store.
import type { Hit } from "../../model/search/hit.ts";
import { Listing } from "../../model/search/listing.ts";
import type { Query } from "../../model/search/query.ts";
import type { Sort } from "../../model/views/addresses.ts";
import { HttpError } from "../http/route.ts";
import type { Position, Store } from "../store/store.ts";
import { comparePositions } from "../store/catalog/row.ts";
import { visitMatches, withCatalog } from "./visit_matches.ts";

/** An amount that is not known comes after every known one. */
const UNKNOWN = -1;
const FIELDS = { duration: "durationMs", cost: "cost", tokens: "tokens" } as const;

export interface Ranked extends Position {
  amount: number;
  hit?: Hit;
}

function compareRanked(a: Ranked, b: Ranked): number {
  return b.amount - a.amount || comparePositions(a, b);
}

function parseCursor(cursor: string, sort: Sort): Ranked {
  const [, by, amount, start, traceId] = /^(\w+)~([^~]+)~(\d{1,16})~([\da-f]{32})$/.exec(cursor) ??
    [];
  if (by !== sort || !Number.isFinite(Number(amount))) {
    throw new HttpError(400, `The cursor is not one that a list sorted by ${sort} gave.`);
  }
  return { amount: Number(amount), startUs: Number(start), traceId };
}

/** One page of the matches, the greatest amount first, and of equal ones the newest. */
export function findSorted(
  store: Store,
  query: Query,
  { sort, limit, cursor, now, signal }: {
    sort: Sort;
    limit: number;
    cursor?: string | null;
    now: number;
    signal?: AbortSignal;
  },
): Promise<{ ranked: Ranked[]; cursor: string | null; damaged: number }> {
  const after = cursor ? parseCursor(cursor, sort) : undefined;
  const [listing, field] = [new Listing(now), FIELDS[sort]];
  return withCatalog(store, async (catalog) => {
    const best: Ranked[] = [];
    /** A trace that ranks below this one cannot be on the page. */
    let bound: Ranked | undefined;
    const trim = (): void => {
      best.sort(compareRanked).splice(limit + 1);
      bound = best[limit];
    };
    const options = { now, signal };
    const { damaged } = await visitMatches(store, catalog, query, options, (record, hit) => {
      const amount = listing.of(record)[field] ?? UNKNOWN;
      if (after && amount > after.amount) return;
      if (bound && (amount - bound.amount || record.startUs - bound.startUs) < 0) return;
      const own = { amount, startUs: record.startUs, traceId: record.traceId, hit };
      if (after && compareRanked(own, after) <= 0) return;
      if (best.push(own) > 4 * limit) trim();
    });
    trim();
    const last = best.length > limit && best[limit - 1];
    return {
      ranked: best.slice(0, limit),
      cursor: last ? [sort, last.amount, BigInt(last.startUs), last.traceId].join("~") : null,
      damaged,
    };
  });
}
