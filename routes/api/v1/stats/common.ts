import type { Handlers } from "../../../../server/http/route.ts";
import { findCommon } from "../../../../server/stats/common.ts";
import { strictStatsRequestOf } from "../../../../server/stats/params.ts";

export const handler: Handlers = {
  GET: async (ctx) => Response.json(await findCommon(ctx.state.store, strictStatsRequestOf(ctx))),
};
