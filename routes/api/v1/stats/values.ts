import { MAX_LIMIT } from "../../../../model/explorer/questions.ts";
import { integerParam } from "../../../../server/http/params.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { strictStatsRequestOf } from "../../../../server/stats/params.ts";
import { findValues } from "../../../../server/stats/stats.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const { url } = ctx;
    return Response.json(
      await findValues(ctx.state.store, {
        ...strictStatsRequestOf(ctx, ["of", "part", "limit"]),
        of: url.searchParams.get("of") ?? "",
        part: url.searchParams.get("part") ?? "",
        limit: integerParam(url, "limit", { fallback: 100, min: 1, max: MAX_LIMIT }),
      }),
    );
  },
};
