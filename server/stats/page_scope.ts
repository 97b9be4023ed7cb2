import { readTerms } from "../../model/search/query.ts";
import { DAY, readScope } from "../../model/stats/period.ts";
import type { PageScope } from "../../model/views/stats_addresses.ts";
import { type Context, HttpError, type PageResult } from "../http/route.ts";
import { asBadRequest } from "../search/find_traces.ts";
import type { Asked } from "./count.ts";
import { askedBy } from "./params.ts";

export interface ScopedData<Found> {
  scope: PageScope;
  /** One of these is set. */
  found?: Found;
  problem?: string;
}

/**
 * The data of a page of figures. Unless its address names one, its period is the last week, or all
 * time if the search has times of its own or the store has nothing that recent.
 */
export async function scopedPage<Found>(
  ctx: Context,
  title: string,
  find: (asked: Asked) => Promise<Found>,
): Promise<PageResult<ScopedData<Found>>> {
  ctx.state.title = title;
  const asked = askedBy(ctx);
  let scope: PageScope = { q: "", timeless: "" };
  try {
    const { q = "" } = asked;
    const timeless = asBadRequest(() => readScope(q, asked.period, Date.now())).q;
    const hasTimes = readTerms(q).length > readTerms(timeless).length;
    const period = asked.period || (hasTimes ? undefined : await usualPeriod(ctx));
    scope = { q, timeless, period: hasTimes && period === "all" ? undefined : period };
    return { data: { scope, found: await find({ ...asked, period }) } };
  } catch (error) {
    // The page stays, with the search in its field to put right.
    if (!(error instanceof HttpError && error.status === 400)) throw error;
    return { data: { scope, problem: error.message }, status: 400 };
  }
}

async function usualPeriod({ state: { store } }: Context): Promise<string> {
  const [newest] = await store.listRecords({ limit: 1 });
  return newest && newest.startUs / 1000 < Date.now() - 7 * DAY ? "all" : "7d";
}
