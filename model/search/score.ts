// This is not in listing.ts, because importing that would bundle the price list into every page
// with a search field.
import type { Listing } from "./listing.ts";

export function scoreOf({ evaluation }: Listing): number | undefined {
  return evaluation?.score ?? evaluation?.weightedScore;
}
