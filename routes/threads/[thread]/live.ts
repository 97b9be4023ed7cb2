import { eventStream } from "../../../server/http/event_stream.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { threadData, threadParam } from "../../../server/viewer/thread_data.ts";

export const handler: Handlers = {
  GET: (ctx) =>
    eventStream(ctx, async (traceIds) => {
      const records = await ctx.state.store.getThread(threadParam(ctx));
      if (traceIds && !records.some(({ traceId }) => traceIds.has(traceId))) return [];
      const thread = await threadData(ctx, records);
      return [thread ? { name: "thread", data: thread } : { name: "end", data: {} }];
    }),
};
