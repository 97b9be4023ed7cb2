import { readTerms } from "../../model/search/query.ts";
import { DAY, readScope } from "../../model/stats/period.ts";
import type { PageScope } from "../../model/views/stats_addresses.ts";
import { type Context, HttpError, type PageResult } from "../http/route.ts";
import { asBadRequest } from "../search/find_traces.ts";
import type { StatsRequest } from "./count.ts";
import { statsRequestOf } from "./params.ts";

export interface ScopedData<Found> {
  scope: PageScope;
  /** Either `found` or `problem` is set. */
  found?: Found;
  problem?: string;
}

/**
 * Loads the data of a page of figures. Unless the address names a period, it is the last week. It
 * is all time if the search has times of its own, or if the store has nothing that recent.
 */
export async function scopedPage<Found>(
  ctx: Context,
  title: string,
  find: (request: StatsRequest) => Promise<Found>,
): Promise<PageResult<ScopedData<Found>>> {
  ctx.state.title = title;
  const request = statsRequestOf(ctx);
  let scope: PageScope = { q: "", timeless: "" };
  try {
    const { q = "" } = request;
    const timeless = asBadRequest(() => readScope(q, request.period, Date.now())).q;
    const hasTimes = readTerms(q).length > readTerms(timeless).length;
    const period = request.period || (hasTimes ? undefined : await defaultPeriod(ctx));
    scope = { q, timeless, period: hasTimes && period === "all" ? undefined : period };
    return { data: { scope, found: await find({ ...request, period }) } };
  } catch (error) {
    // The page is still shown, so that the user can correct the search in its field.
    if (!(error instanceof HttpError && error.status === 400)) throw error;
    return { data: { scope, problem: error.message }, status: 400 };
  }
}

async function defaultPeriod({ state: { store } }: Context): Promise<string> {
  const [newest] = await store.listRecords({ limit: 1 });
  return newest && newest.startUs / 1000 < Date.now() - 7 * DAY ? "all" : "7d";
}
