import { stepTermOf } from "../../../model/search/step_term.ts";
import { redirectTo } from "../../../server/http/redirect.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { asBadRequest } from "../../../server/search/find_traces.ts";
import { findStep } from "../../../server/viewer/find_step.ts";
import { openTrace } from "../../../server/viewer/open_run.ts";

/** Redirects a click in the list to the step that the search's `node:` or `edge:` term names. */
export const handler: Handlers = {
  async GET({ params: { traceId }, state: { store }, url }) {
    const found = await openTrace(store, traceId);
    const term = asBadRequest(() => stepTermOf(url.searchParams.get("q") ?? ""));
    return redirectTo((term && await findStep(found, term)) ?? `/traces/${traceId}`);
  },
};
