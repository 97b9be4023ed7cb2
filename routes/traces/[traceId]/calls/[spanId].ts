import { readValues } from "../../../../model/span/value_reader.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { openTrace, spanOf } from "../../../../server/viewer/open_run.ts";
import { callDetail } from "../../../../server/viewer/replay_data.ts";

export const handler: Handlers = {
  async GET({ params, state }): Promise<Response> {
    const found = await openTrace(state.store, params.traceId);
    const span = spanOf(found, params.spanId);
    return Response.json(await readValues(() => callDetail(found.trace, span)));
  },
};
