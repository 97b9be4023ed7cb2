import { eventStream } from "../../../server/http/event_stream.ts";
import type { Handlers } from "../../../server/http/route.ts";

/** Sends `end` once the trace is gone. */
export const handler: Handlers = {
  GET: (ctx) =>
    eventStream(ctx, async (changed) => {
      const { traceId } = ctx.params;
      if (changed && !changed.has(traceId)) return [];
      const [record] = await ctx.state.store.getRecords([traceId]);
      return record ? [] : [{ name: "end", data: {} }];
    }),
};
