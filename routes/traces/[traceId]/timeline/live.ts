import { eventStream } from "../../../../server/http/event_stream.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { timelineData } from "../../../../server/viewer/timeline_data.ts";

export const handler: Handlers = {
  GET: (ctx) =>
    eventStream(ctx, async (traceIds) => {
      const { traceId } = ctx.params;
      if (traceIds && !traceIds.has(traceId)) return [];
      const trace = await ctx.state.store.getTrace(traceId);
      return [trace ? { name: "spans", data: timelineData(trace) } : { name: "end", data: {} }];
    }),
};
