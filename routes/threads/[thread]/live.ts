import { storedId } from "../../../model/trace/outline.ts";
import { eventStream } from "../../../server/http/event_stream.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { threadData, threadParam } from "../../../server/viewer/thread_data.ts";

export const handler: Handlers = {
  GET(ctx): Promise<Response> {
    const { store } = ctx.state;
    const id = threadParam(ctx);
    let runs: Set<string> | undefined;
    return eventStream(ctx, async (traceIds) => {
      const isOurs = !runs || !traceIds || !runs.isDisjointFrom(traceIds) ||
        (await store.getRecords([...traceIds])).some(({ thread }) => thread === storedId(id));
      if (!isOurs) return [];
      const records = await store.getThread(id);
      runs = new Set(records.map(({ traceId }) => traceId));
      const thread = await threadData(ctx, records);
      return [thread ? { name: "thread", data: thread } : { name: "end", data: {} }];
    });
  },
};
