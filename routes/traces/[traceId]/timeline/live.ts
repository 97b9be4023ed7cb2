import type { Row } from "../../../../model/views/packed_rows.ts";
import { eventStream } from "../../../../server/http/event_stream.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { findTrace } from "../../../../server/viewer/open_run.ts";
import { timelineData, timelineRows } from "../../../../server/viewer/timeline_data.ts";

export const handler: Handlers = {
  GET(ctx) {
    // The first event of a connection has every row, and each later one what has changed since.
    let sent: Row[] | undefined;
    return eventStream(ctx, async (traceIds) => {
      const { traceId } = ctx.params;
      if (traceIds && !traceIds.has(traceId)) return [];
      const found = await findTrace(ctx.state.store, traceId);
      if (!found) return [{ name: "end", data: {} }];
      const data = await timelineData(ctx.state.store, found, sent);
      sent = await timelineRows(found);
      return [{ name: "spans", data }];
    });
  },
};
