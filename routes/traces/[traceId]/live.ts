import type { LiveUpdate } from "../../../components/graph/replay_data.ts";
import { eventStream, type ServerEvent } from "../../../server/http/event_stream.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { headingOf } from "../../../server/viewer/heading_data.ts";
import { chooseRun, findTrace, openTrace } from "../../../server/viewer/open_run.ts";
import { mayGrow, runOutline } from "../../../server/viewer/replay_data.ts";

/** Sends `spans` for each change to the trace, then `end` once it has finished or is deleted. */
export const handler: Handlers = {
  async GET(ctx): Promise<Response> {
    const { params: { traceId }, state: { store }, url } = ctx;
    await openTrace(store, traceId);
    return eventStream(ctx, async (changed): Promise<ServerEvent[]> => {
      if (changed && !changed.has(traceId)) return [];
      const found = await findTrace(store, traceId);
      if (!found) return [{ name: "end", data: { status: null } }];
      const { summary, trace } = found;
      const run = await chooseRun(store, found, url.searchParams);
      const data: LiveUpdate = {
        spans: trace.spans.length,
        heading: await headingOf(store, found),
        graph: run && await runOutline(trace, run),
      };
      const end = mayGrow(summary, trace, run)
        ? []
        : [{ name: "end", data: { status: summary.status } }];
      return [{ name: "spans", data }, ...end];
    });
  },
};
