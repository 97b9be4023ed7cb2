import { spanParam } from "../../../../../../server/http/params.ts";
import { type Handlers, HttpError } from "../../../../../../server/http/route.ts";
import { describeSpan } from "../../../../../../server/viewer/span_details.ts";
import { viewedTrace } from "../../../../../../server/viewer/viewed_trace.ts";

/** A value that was too large to come with its span, as plain text. */
export const handler: Handlers = {
  async GET(ctx) {
    const trace = await viewedTrace(ctx);
    const text = describeSpan(spanParam(ctx, trace), trace.spans).large[Number(ctx.params.index)];
    if (text === undefined) throw new HttpError(404, "This span has no such value.");
    return new Response(text, { headers: { "content-type": "text/plain; charset=utf-8" } });
  },
};
