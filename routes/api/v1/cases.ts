import { CASE_LIMITS } from "../../../model/datasets/case.ts";
import { stringifyJson } from "../../../model/text/json.ts";
import { findCases } from "../../../server/datasets/find_cases.ts";
import { integerParam } from "../../../server/http/params.ts";
import type { Handlers } from "../../../server/http/route.ts";

export const handler: Handlers = {
  async GET({ req, url, state: { store } }) {
    const { usual: fallback, most: max } = CASE_LIMITS;
    const limit = integerParam(url, "limit", { fallback, min: 1, max });
    const query = new URLSearchParams(url.search);
    query.delete("limit");
    const found = await findCases(store, query, { limit, signal: req.signal });
    return new Response(stringifyJson(found), { headers: { "content-type": "application/json" } });
  },
};
