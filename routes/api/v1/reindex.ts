import { integerParam } from "../../../server/http/params.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { reindexSome } from "../../../server/store/upkeep/reindex.ts";

export const handler: Handlers = {
  async POST({ url, state: { store, stopping } }) {
    const max = Number.MAX_SAFE_INTEGER;
    const from = integerParam(url, "from", { fallback: max, min: 0, max });
    return Response.json(await reindexSome(store, { all: true, from, signal: stopping }));
  },
};
