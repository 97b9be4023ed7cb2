import type { Note } from "../../model/notes/notes.ts";
import type { Hit } from "../../model/search/hit.ts";
import { listingOf } from "../../model/search/listing.ts";
import { partitionPoint } from "../../model/search/partition_point.ts";
import type { Query } from "../../model/search/query.ts";
import { comparePositions, positionOf, type StoredTrace } from "../store/catalog.ts";
import type { Position } from "../store/keys.ts";
import { allNotes } from "../store/notes.ts";
import type { Store } from "../store/store.ts";
import { getListings, hasListings, type StoredListing } from "./listings.ts";
import { Pacer } from "../../model/span/pacer.ts";
import { TextSearch } from "./text_search.ts";

export interface Match {
  record: StoredTrace;
  hit?: Hit;
}

/** The matches in one stretch of the trace list. */
export interface Stretch {
  matches: Match[];
  /** The last trace looked at, or null at the end of the list. */
  last: StoredTrace | null;
  /** The share of the list that lies behind, from 0 to 1. */
  searched: number;
}

export interface ScanOptions {
  after?: Position;
  signal?: AbortSignal;
}

const MATCHES_PER_STRETCH = 128;
const NO_NOTES: readonly Note[] = [];
/** How long a process's first search waits for the listings before it starts without them. */
const PATIENCE_MS = 60;
const HEAD_START_TRACES = 500;

/** Goes through the whole store, newest first, in stretches of a few milliseconds' work. */
export async function* scan(
  store: Store,
  query: Query,
  { after, signal }: ScanOptions,
): AsyncGenerator<Stretch> {
  const loading = getListings(store);
  if (!hasListings(store) && !await endsWithin(loading, PATIENCE_MS)) {
    const now = Date.now();
    const head = await store.listRecords({ limit: HEAD_START_TRACES, after });
    const listings = head.map((record) => listingOf(record, now));
    for await (const { matches, last } of scanListings(store, query, listings, 0, signal)) {
      yield { matches, last: last ?? head.at(-1)!, searched: 0 };
    }
    const last = head.at(-1);
    if (last === undefined) return;
    after = positionOf(last);
    while (!await endsWithin(loading, PATIENCE_MS)) {
      signal?.throwIfAborted();
      yield { matches: [], last, searched: 0 };
    }
  }
  const listings = await loading;
  yield* scanListings(store, query, listings, after ? placeAfter(listings, after) : 0, signal);
}

async function* scanListings(
  store: Store,
  { conditions, texts, readsNotes }: Query,
  listings: readonly StoredListing[],
  from: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Stretch> {
  const notes = readsNotes ? await allNotes(store) : undefined;
  const text = texts.length > 0 ? new TextSearch(store, texts, signal) : undefined;
  const pacer = new Pacer(signal);

  const passes = (listing: StoredListing): boolean => {
    const own = notes?.size && notes.get(listing.record.traceId) || NO_NOTES;
    for (const condition of conditions) if (!condition(listing, own)) return false;
    return true;
  };

  for (let at = from; at < listings.length;) {
    signal?.throwIfAborted();
    await text?.prepare();
    const records: StoredTrace[] = [];
    let isDue = false;
    while (at < listings.length && !isDue) {
      const listing = listings[at++];
      isDue = pacer.isDue();
      if (!passes(listing) || text?.admit(listing.record) === false) continue;
      if (records.push(listing.record) === MATCHES_PER_STRETCH || text?.isBusy) break;
    }
    yield {
      matches: text ? await text.check(records) : records.map((record) => ({ record })),
      last: at < listings.length ? listings[at - 1].record : null,
      searched: at / listings.length,
    };
    if (isDue) await pacer.rest();
  }
}

function endsWithin(work: Promise<unknown>, milliseconds: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(false), milliseconds);
    const end = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(end, end);
  });
}

function placeAfter(listings: readonly StoredListing[], position: Position): number {
  return partitionPoint(
    listings,
    ({ record }) => comparePositions(positionOf(record), position) <= 0,
  );
}
