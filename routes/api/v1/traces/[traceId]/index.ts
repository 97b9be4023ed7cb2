import { spanBrief } from "../../../../../model/reading/span_view.ts";
import { byStart } from "../../../../../model/span/tree.ts";
import { ValueReader } from "../../../../../model/span/value_reader.ts";
import { noSuchTrace } from "../../../../../server/http/params.ts";
import type { Handlers } from "../../../../../server/http/route.ts";
import { chooseRun, openTrace } from "../../../../../server/viewer/open_run.ts";

export const handler: Handlers = {
  async GET({ req, params, state: { store } }) {
    const found = await openTrace(store, params.traceId);
    using reader = new ValueReader(req.signal);
    return Response.json({
      trace: found.summary,
      spans: await reader.map(found.trace.spans.toSorted(byStart), spanBrief),
      run: await chooseRun(store, found),
    });
  },

  async DELETE({ params, state }) {
    if (await state.store.deleteTraces([params.traceId]) === 0) throw noSuchTrace(params.traceId);
    return new Response(null, { status: 204 });
  },
};
