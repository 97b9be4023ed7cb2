import { MAX_LIMIT } from "../../../../model/explorer/questions.ts";
import { deleteSelection } from "../../../../server/deletion.ts";
import { integerParam } from "../../../../server/http/params.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { findTraces } from "../../../../server/search/find_traces.ts";

export const handler: Handlers = {
  async GET({ req, url, state }) {
    return Response.json(
      await findTraces(state.store, {
        q: url.searchParams.get("q") ?? "",
        limit: integerParam(url, "limit", { fallback: 100, min: 1, max: MAX_LIMIT }),
        sort: url.searchParams.get("sort"),
        cursor: url.searchParams.get("cursor"),
        signal: req.signal,
      }),
    );
  },

  async DELETE({ url, state }) {
    return Response.json({ deleted: await deleteSelection(state.store, url) });
  },
};
