import { stepTermOf } from "../../../model/search/step_term.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { asBadRequest } from "../../../server/search/find_traces.ts";
import { findStep } from "../../../server/viewer/find_step.ts";
import { openTrace } from "../../../server/viewer/open_run.ts";

/** Leads from a row of the list to the step that its search names. */
export const handler: Handlers = {
  async GET({ params: { traceId }, state: { store }, url }) {
    const found = await openTrace(store, traceId);
    const term = asBadRequest(() => stepTermOf(url.searchParams.get("q") ?? ""));
    const location = (term && await findStep(found, term)) ?? `/traces/${traceId}`;
    return new Response(null, { status: 302, headers: { location } });
  },
};
