import { breakDown } from "../../../../../model/run/breakdown.ts";
import type { Handlers } from "../../../../../server/http/route.ts";
import { openTrace } from "../../../../../server/viewer/open_run.ts";
import { timelineRows } from "../../../../../server/viewer/timeline_data.ts";

export const handler: Handlers = {
  async GET({ params, state: { store } }) {
    return Response.json(breakDown(await timelineRows(await openTrace(store, params.traceId))));
  },
};
