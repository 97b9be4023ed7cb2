import { Listing } from "../../model/search/listing.ts";
import type { Store, StoredTrace } from "../store/store.ts";

/**
 * Visits every trace that names an experiment, in no particular order. The listing is the same
 * object each time, so copy what is needed of it.
 */
export function forEachListing(
  store: Store,
  visit: (listing: Listing) => void,
  readsThreads = false,
): Promise<void> {
  const listing = new Listing(Date.now());
  const test = ({ experiment }: StoredTrace): boolean => experiment !== null;
  const visitsTexts = ({ status, resumed, isVerdict }: StoredTrace): boolean =>
    readsThreads || status === "paused" || resumed !== null || isVerdict;
  return store.visitRecords({ test, visitsTexts }, (record) => visit(listing.of(record)));
}
