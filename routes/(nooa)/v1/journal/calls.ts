import { parseJournalCall, UNKNOWN_SESSION } from "../../../../model/journal/journal.ts";
import type { Handlers } from "../../../../server/http/route.ts";
import { withJson } from "../../../../server/ingest/json_body.ts";
import { putJournalCall, resolveBlocks } from "../../../../server/store/attachments/journal.ts";

export const handler: Handlers = {
  POST: ({ req, state }) =>
    withJson(req, async (body) => {
      const call = parseJournalCall(body);
      const session = call.session_id || req.headers.get("x-session-id") || UNKNOWN_SESSION;
      await putJournalCall(state.store, session, call);
      return Response.json({ ok: true, missing: await resolveBlocks(state.store, session, call) });
    }),
};
