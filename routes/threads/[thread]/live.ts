import { eventStream } from "../../../server/http/event_stream.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { threadData, threadParam } from "../../../server/viewer/thread_data.ts";

export const handler: Handlers = {
  GET(ctx): Promise<Response> {
    // A deleted run is no longer among the records, so only their number tells of it.
    let runCount: number | undefined;
    return eventStream(ctx, async (traceIds) => {
      const records = await ctx.state.store.getThread(threadParam(ctx));
      const isSame = records.length === runCount && traceIds !== null &&
        !records.some(({ traceId }) => traceIds.has(traceId));
      if (isSame) return [];
      runCount = records.length;
      const thread = await threadData(ctx, records);
      return [thread ? { name: "thread", data: thread } : { name: "end", data: {} }];
    });
  },
};
