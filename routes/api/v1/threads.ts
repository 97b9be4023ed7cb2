import { MAX_LIMIT } from "../../../model/explorer/questions.ts";
import { integerParam } from "../../../server/http/params.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { findThreads } from "../../../server/search/threads.ts";

export const handler: Handlers = {
  async GET({ req, url, state }) {
    return Response.json(
      await findThreads(state.store, {
        q: url.searchParams.get("q") ?? "",
        limit: integerParam(url, "limit", { fallback: 50, min: 1, max: MAX_LIMIT }),
        cursor: url.searchParams.get("cursor"),
        signal: req.signal,
      }),
    );
  },
};
