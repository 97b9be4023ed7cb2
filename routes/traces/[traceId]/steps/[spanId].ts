import { type Handlers, HttpError } from "../../../../server/http/route.ts";
import { openTrace } from "../../../../server/viewer/open_run.ts";
import { stepDetail } from "../../../../server/viewer/replay_data.ts";

export const handler: Handlers = {
  async GET(ctx): Promise<Response> {
    const { trace } = await openTrace(ctx);
    const run = trace.run(ctx.url.searchParams.get("run") || undefined);
    const index = run?.steps.findIndex((step) => step.spanId === ctx.params.spanId) ?? -1;
    if (!run || index < 0) throw new HttpError(404, "The run has no such step.");
    return Response.json(stepDetail(trace, run, index));
  },
};
