import { spanDetail } from "../../../../../../model/reading/span_view.ts";
import type { Handlers } from "../../../../../../server/http/route.ts";
import { openTrace, spanOf } from "../../../../../../server/viewer/open_run.ts";

export const handler: Handlers = {
  async GET({ params, state }) {
    const found = await openTrace(state.store, params.traceId);
    const span = spanOf(found, params.spanId);
    return Response.json(spanDetail(span, { parent: found.trace.span(span.parentSpanId) }));
  },
};
