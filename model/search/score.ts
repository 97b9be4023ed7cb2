// Apart from listing.ts, which would bring the price list into every page with a search field.
import type { Listing } from "./listing.ts";

export function scoreOf({ evaluation }: Listing): number | undefined {
  return evaluation?.score ?? evaluation?.weightedScore;
}
