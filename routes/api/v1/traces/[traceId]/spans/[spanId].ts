import { spanJson } from "../../../../../../server/explorer/span_json.ts";
import type { Handlers } from "../../../../../../server/http/route.ts";
import { openTrace, spanOf } from "../../../../../../server/viewer/open_run.ts";

export const handler: Handlers = {
  async GET({ params, state }) {
    const found = await openTrace(state.store, params.traceId);
    return await spanJson(found.trace, spanOf(found, params.spanId));
  },
};
