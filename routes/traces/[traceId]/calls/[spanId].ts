import { type Handlers, HttpError } from "../../../../server/http/route.ts";
import { openTrace } from "../../../../server/viewer/open_run.ts";
import { callDetail } from "../../../../server/viewer/replay_data.ts";

export const handler: Handlers = {
  async GET(ctx): Promise<Response> {
    const { trace } = await openTrace(ctx);
    const span = trace.span(ctx.params.spanId);
    if (!span) throw new HttpError(404, "The trace has no such span.");
    return Response.json(callDetail(trace, span));
  },
};
