import { claimOf, sessionOf } from "../../../../model/trace/facts.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { requiredParam } from "../../../../server/nooa/request.ts";
import { storedName } from "../../../../server/store/journal_keys.ts";

export const handler: Handlers = {
  async DELETE({ url, state: { store } }) {
    const batch = storedName(requiredParam(url, "batch_id"));
    const records = (await store.getCatalog())
      .filter(({ facts }) => claimOf(facts, "batch") === batch);
    await store.deleteTraces(records.map(({ traceId }) => traceId));
    // NOOA counts sessions, as its importer does.
    const sessions = new Set(records.map(({ facts, traceId }) => sessionOf(facts) ?? traceId));
    return Response.json({ deleted: sessions.size });
  },
};
