import { spanOutline } from "../../../../../model/span_view.ts";
import { byStart } from "../../../../../model/tree.ts";
import { noSuchTrace, traceParam } from "../../../../../server/http/params.ts";
import type { Handlers } from "../../../../../server/http/route.ts";
import { loadRun } from "../../../../../server/load_run.ts";

export const handler: Handlers = {
  async GET(ctx) {
    const trace = await traceParam(ctx);
    return Response.json({
      trace: trace.summary,
      spans: trace.spans.toSorted(byStart).map(spanOutline),
      run: await loadRun(ctx.state.store, trace),
    });
  },

  async DELETE({ params, state }) {
    if (await state.store.deleteTraces([params.traceId]) === 0) throw noSuchTrace(params.traceId);
    return new Response(null, { status: 204 });
  },
};
