import { type Handlers, HttpError } from "../../../../../../server/http/route.ts";
import { openSpan } from "../../../../../../server/viewer/open_span.ts";

/** A value that was too large to come with its span, as plain text. */
export const handler: Handlers = {
  async GET(ctx) {
    const { large, details } = await openSpan(ctx);
    if (Number(ctx.url.searchParams.get("logs")) !== details.logs.count) {
      throw new HttpError(409, "More logs of this span have arrived. Reload the page.");
    }
    const text = large[Number(ctx.params.index)]?.();
    if (text === undefined) throw new HttpError(404, "This span has no such value.");
    return new Response(text, { headers: { "content-type": "text/plain; charset=utf-8" } });
  },
};
