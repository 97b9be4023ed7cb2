import { readValues } from "../../../../model/span/value_reader.ts";
import { type Handlers, HttpError } from "../../../../server/http/route.ts";
import { openTrace } from "../../../../server/viewer/open_run.ts";
import { callDetail } from "../../../../server/viewer/replay_data.ts";

export const handler: Handlers = {
  async GET({ params, state }): Promise<Response> {
    const { trace } = await openTrace(state.store, params.traceId);
    const span = trace.span(params.spanId);
    if (!span) throw new HttpError(404, "The trace has no such span.");
    return Response.json(await readValues(() => callDetail(trace, span)));
  },
};
