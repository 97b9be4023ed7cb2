import { type Listing, listingOf } from "../../model/search/listing.ts";
import { STALLED_AFTER_MS } from "../../model/summary.ts";
import type { StoredTrace } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";
import { Pacer } from "./pacer.ts";

export type StoredListing = Listing<StoredTrace>;

interface Listed {
  catalog: readonly StoredTrace[];
  listings: StoredListing[];
  /** The places of the traces whose duration still grows. */
  live: number[];
}

const byRecord = new WeakMap<StoredTrace, StoredListing>();
const byStore = new WeakMap<Store, Listed>();

/** Every trace, newest first. The array stays the same one until the store changes. */
export async function getListings(store: Store): Promise<readonly StoredListing[]> {
  const catalog = await store.getCatalog();
  let listed = byStore.get(store);
  if (listed?.catalog !== catalog) byStore.set(store, listed = await list(catalog));
  const { listings, live } = listed;
  const now = Date.now();
  for (const at of live) listings[at] = listingOf(catalog[at], now);
  return listings;
}

async function list(catalog: readonly StoredTrace[]): Promise<Listed> {
  const listed: Listed = { catalog, listings: [], live: [] };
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
