import { spanParam } from "../../../../../server/http/params.ts";
import type { Handlers } from "../../../../../server/http/route.ts";
import { describeSpan } from "../../../../../server/viewer/span_details.ts";
import { viewedTrace } from "../../../../../server/viewer/viewed_trace.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const trace = await viewedTrace(ctx);
    return Response.json(describeSpan(spanParam(ctx, trace), trace.spans).details);
  },
};
