import { spanDetail } from "../../../../../../model/span_view.ts";
import { spanParam, traceParam } from "../../../../../../server/http/params.ts";
import type { Handlers } from "../../../../../../server/http/route.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const trace = await traceParam(ctx);
    const span = spanParam(ctx, trace);
    const parent = trace.spans.find(({ spanId }) => spanId === span.parentSpanId);
    return Response.json(spanDetail(span, { parent }));
  },
};
