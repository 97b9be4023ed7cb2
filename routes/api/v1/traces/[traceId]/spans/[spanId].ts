import { spanDetail } from "../../../../../../model/reading/span_view.ts";
import type { Handlers } from "../../../../../../server/http/route.ts";
import { openTrace, spanOf } from "../../../../../../server/viewer/open_run.ts";
import { readWhole } from "../../../../../../server/viewer/open_span.ts";

export const handler: Handlers = {
  async GET({ params, state }) {
    const found = await openTrace(state.store, params.traceId);
    const span = spanOf(found, params.spanId);
    return Response.json(
      await readWhole(found.trace, span, (whole, parent) => spanDetail(whole, { parent })),
    );
  },
};
