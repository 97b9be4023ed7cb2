import type { Handlers } from "../../../../server/http/route.ts";
import { findGraphMap } from "../../../../server/stats/graph_map.ts";
import { strictStatsRequestOf } from "../../../../server/stats/params.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const options = {
      ...strictStatsRequestOf(ctx, ["graph"]),
      graph: ctx.url.searchParams.get("graph"),
    };
    return Response.json(await findGraphMap(ctx.state.store, options));
  },
};
