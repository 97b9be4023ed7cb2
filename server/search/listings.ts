import { type Listing, listingOf } from "../../model/search/listing.ts";
import { STALLED_AFTER_MS } from "../../model/summary.ts";
import type { StoredTrace } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";
import { Pacer } from "./pacer.ts";

export type StoredListing = Listing<StoredTrace>;

interface Listed {
  listings: StoredListing[];
  /** The places of the traces whose duration still grows. */
  live: number[];
}

const byRecord = new WeakMap<StoredTrace, StoredListing>();
const byCatalog = new WeakMap<readonly StoredTrace[], Promise<Listed>>();
const loaded = new WeakSet<Store>();

/** Every trace, newest first. The array stays the same one until the store changes. */
export async function getListings(store: Store): Promise<readonly StoredListing[]> {
  const catalog = await store.getCatalog();
  if (!byCatalog.has(catalog)) byCatalog.set(catalog, list(catalog));
  const { listings, live } = await byCatalog.get(catalog)!;
  const now = Date.now();
  for (const at of live) listings[at] = listingOf(catalog[at], now);
  loaded.add(store);
  return listings;
}

/** False until the listings have been read once, which takes a while in a large store. */
export function hasListings(store: Store): boolean {
  return loaded.has(store);
}

async function list(catalog: readonly StoredTrace[]): Promise<Listed> {
  const listed: Listed = { listings: [], live: [] };
  const pacer = new Pacer();
  const now = Date.now();
  for (const record of catalog) {
    if (pacer.isDue()) await pacer.rest();
    let listing = byRecord.get(record);
    if (listing === undefined) {
      listing = listingOf(record, now);
      const isLive = listing.status === "running" && now - record.lastArrival < STALLED_AFTER_MS;
      if (isLive) listed.live.push(listed.listings.length);
      else byRecord.set(record, listing);
    }
    listed.listings.push(listing);
  }
  return listed;
}
