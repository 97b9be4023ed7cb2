import { type Listing, listingOf } from "../../model/search/listing.ts";
import { STALLED_AFTER_MS } from "../../model/trace/summary.ts";
import { byPosition, type StoredTrace } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";
import { Pacer } from "../../model/span/pacer.ts";

export type StoredListing = Listing<StoredTrace>;

interface Listed {
  catalog: readonly StoredTrace[];
  listings: StoredListing[];
  /** The places of the traces whose duration still grows. */
  live: number[];
}

const listedIn = new WeakMap<Store, Listed>();
const listingIn = new WeakMap<readonly StoredTrace[], Promise<Listed>>();

/** Every trace, newest first. The array stays the same one until the store changes. */
export async function getListings(store: Store): Promise<readonly StoredListing[]> {
  const catalog = await store.getCatalog();
  if (!listingIn.has(catalog)) listingIn.set(catalog, list(catalog, listedIn.get(store)));
  const listed = await listingIn.get(catalog)!;
  listedIn.set(store, listed);
  const now = Date.now();
  for (const at of listed.live) listed.listings[at] = listingOf(catalog[at], now);
  return listed.listings;
}

/**
 * Visits every trace, in no particular order. The listing may be the same object each time, so
 * copy what is needed of it.
 */
export async function forEachListing(
  store: Store,
  visit: (listing: Listing) => void,
  signal?: AbortSignal,
): Promise<void> {
  const pacer = new Pacer(signal);
  for (const listing of await getListings(store)) {
    if (pacer.isDue()) await pacer.rest();
    visit(listing);
  }
}

/** False until the listings have been read once, which takes a while in a large store. */
export function hasListings(store: Store): boolean {
  return listedIn.has(store);
}

/** Walks the old list beside the new one, and keeps the listings of the unchanged records. */
async function list(catalog: readonly StoredTrace[], before?: Listed): Promise<Listed> {
  const listed: Listed = { catalog, listings: [], live: [] };
  const old = before?.catalog ?? [];
  const wasLive = new Set(before?.live);
  const pacer = new Pacer();
  const now = Date.now();
  let at = 0;
  for (const record of catalog) {
    if (pacer.isDue()) await pacer.rest();
    while (at < old.length && old[at] !== record && byPosition(old[at], record) < 0) at++;
    if (old[at] === record && !wasLive.has(at)) {
      listed.listings.push(before!.listings[at++]);
      continue;
    }
    const listing = listingOf(record, now);
    const isLive = listing.status === "running" && now - record.lastArrival < STALLED_AFTER_MS;
    if (isLive) listed.live.push(listed.listings.length);
    listed.listings.push(listing);
  }
  return listed;
}
