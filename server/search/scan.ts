import type { Note } from "../../model/notes.ts";
import type { Hit } from "../../model/search/hit.ts";
import type { Query } from "../../model/search/query.ts";
import { comparePositions, positionOf, type StoredTrace } from "../store/catalog.ts";
import type { Position } from "../store/keys.ts";
import { allNotes } from "../store/notes.ts";
import type { Store } from "../store/store.ts";
import { getListings, type StoredListing } from "./listings.ts";
import { Pacer } from "./pacer.ts";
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

/** Goes through the whole store, newest first, in stretches of a few milliseconds' work. */
export async function* scan(
  store: Store,
  { conditions, texts, readsNotes }: Query,
  { after, signal }: ScanOptions,
): AsyncGenerator<Stretch> {
  const listings = await getListings(store);
  const notes = readsNotes ? await allNotes(store) : undefined;
  const text = texts.length > 0 ? new TextSearch(store, texts, signal) : undefined;
  const pacer = new Pacer(signal);

  const passes = (listing: StoredListing): boolean => {
    const own = notes?.get(listing.record.traceId) ?? NO_NOTES;
    for (const condition of conditions) if (!condition(listing, own)) return false;
    return true;
  };

  for (let at = after ? placeAfter(listings, after) : 0; at < listings.length;) {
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

function placeAfter(listings: readonly StoredListing[], position: Position): number {
  let [low, high] = [0, listings.length];
  while (low < high) {
    const middle = low + high >> 1;
    if (comparePositions(positionOf(listings[middle].record), position) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
