import type { LiveUpdate } from "../../../components/graph/replay_data.ts";
import { headingOf } from "../../../components/trace_header.tsx";
import { eventStream, type ServerEvent } from "../../../server/http/event_stream.ts";
import { type Handlers, HttpError } from "../../../server/http/route.ts";
import { chooseRun, openTrace } from "../../../server/viewer/open_run.ts";
import { isGoing, runOutline } from "../../../server/viewer/replay_data.ts";

/** Sends `spans` for each change to the trace, then `end` once it has finished or is deleted. */
export const handler: Handlers = {
  async GET(ctx): Promise<Response> {
    await openTrace(ctx);
    return eventStream(ctx, async (changed): Promise<ServerEvent[]> => {
      if (changed && !changed.has(ctx.params.traceId)) return [];
      const found = await openTrace(ctx).catch((error) => {
        if (!(error instanceof HttpError)) throw error;
      });
      if (!found) return [{ name: "end", data: { status: null } }];
      const { summary, trace } = found;
      const run = await chooseRun(ctx, found);
      const data: LiveUpdate = {
        spans: trace.spans.length,
        heading: headingOf(summary, trace.spans),
        graph: run && runOutline(trace, run),
      };
      const end = isGoing(summary, run) ? [] : [{ name: "end", data: { status: summary.status } }];
      return [{ name: "spans", data }, ...end];
    });
  },
};
