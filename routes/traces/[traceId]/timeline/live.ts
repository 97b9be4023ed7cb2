import { eventStream } from "../../../../server/http/event_stream.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { findTrace } from "../../../../server/viewer/open_run.ts";
import { timelineData } from "../../../../server/viewer/timeline_data.ts";

export const handler: Handlers = {
  GET: (ctx) =>
    eventStream(ctx, async (traceIds) => {
      const { traceId } = ctx.params;
      if (traceIds && !traceIds.has(traceId)) return [];
      const found = await findTrace(ctx.state.store, traceId);
      if (!found) return [{ name: "end", data: {} }];
      return [{ name: "spans", data: await timelineData(ctx.state.store, found) }];
    }),
};
