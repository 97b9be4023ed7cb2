import { MAX_LIMIT } from "../../../../model/explorer/questions.ts";
import { integerParam } from "../../../../server/http/params.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { strictStatsRequestOf } from "../../../../server/stats/params.ts";
import { findStats } from "../../../../server/stats/stats.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const { url } = ctx;
    return Response.json(
      await findStats(ctx.state.store, {
        ...strictStatsRequestOf(ctx, ["by", "sort", "limit"]),
        by: url.searchParams.get("by"),
        sort: url.searchParams.get("sort"),
        limit: integerParam(url, "limit", { fallback: MAX_LIMIT, min: 1, max: MAX_LIMIT }),
      }),
    );
  },
};
