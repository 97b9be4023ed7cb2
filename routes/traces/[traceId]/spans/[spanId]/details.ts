import type { Handlers } from "../../../../../server/http/route.ts";
import { openSpan } from "../../../../../server/viewer/open_span.ts";

export const handler: Handlers = {
  GET: async (ctx) => Response.json((await openSpan(ctx)).details),
};
