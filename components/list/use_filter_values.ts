import type { FilterValues } from "../../model/stats/views.ts";
import { withParams } from "../../model/views/addresses.ts";
import { type Fetched, useFetched } from "../browser/use_fetched.ts";

/** The values of a dimension among the runs of a search. Without a dimension, nothing is asked. */
export function useFilterValues(
  of: string | undefined,
  among: { q: string; period?: string; part?: string },
): Fetched<FilterValues> {
  return useFetched(of && withParams("/api/v1/stats/values", { of, ...among }), "json");
}
