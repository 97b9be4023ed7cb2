import type { Handlers } from "../server/http/route.ts";
import { listResults } from "../server/viewer/list_results.ts";

export const handler: Handlers = {
  GET: async (ctx) => Response.json(await listResults(ctx)),
};
