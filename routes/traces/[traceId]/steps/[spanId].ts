import { type Handlers, HttpError } from "../../../../server/http/route.ts";
import { openTrace } from "../../../../server/viewer/open_run.ts";
import { stepDetail } from "../../../../server/viewer/replay_data.ts";

export const handler: Handlers = {
  async GET({ params, state, url }): Promise<Response> {
    const { trace } = await openTrace(state.store, params.traceId);
    const run = await trace.run(url.searchParams.get("run") || undefined);
    const index = run?.steps.findIndex((step) => step.spanId === params.spanId) ?? -1;
    if (!run || index < 0) throw new HttpError(404, "The run has no such step.");
    const allCalls = url.searchParams.has("allCalls");
    return Response.json(await stepDetail(trace, run, index, { allCalls }));
  },
};
