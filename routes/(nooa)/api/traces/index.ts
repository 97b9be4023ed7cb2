import { storedId } from "../../../../model/trace/outline.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { requiredParam } from "../../../../server/nooa/request.ts";

export const handler: Handlers = {
  async DELETE({ url, state: { store } }) {
    const batch = storedId(requiredParam(url, "batch_id"));
    const sessions = new Map<string, string>();
    await store.visitRecords(
      { test: (record) => record.batch === batch },
      ({ traceId, sessions: [session = traceId] }) => sessions.set(traceId, session),
    );
    await store.deleteTraces([...sessions.keys()]);
    // NOOA counts sessions, as its importer does.
    return Response.json({ deleted: new Set(sessions.values()).size });
  },
};
