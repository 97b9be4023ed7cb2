import type { Handlers } from "../../../server/http/route.ts";
import { countSpans, requiredParam, sessionTraces } from "../../../server/nooa/request.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const session = requiredParam(ctx.url, "session_id");
    const records = await sessionTraces(ctx, session);
    return Response.json({ path: session, event_count: countSpans(records) });
  },
};
