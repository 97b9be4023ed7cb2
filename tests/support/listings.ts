import type { Listing } from "../../model/search/listing.ts";

/** The listing of a completed run in the experiment "x". */
export function listing(fields: Partial<Listing> = {}): Listing {
  return {
    traceId: "a".repeat(32),
    spanCount: 1,
    status: "completed",
    resumed: false,
    service: null,
    thread: null,
    experiment: "x",
    error: null,
    tokens: null,
    outputTokens: null,
    tokensPartial: false,
    cost: null,
    costPartial: false,
    startMs: 0,
    durationMs: 1,
    evaluation: null,
    scores: [],
    isVerdict: false,
    ...fields,
  } as Listing;
}
