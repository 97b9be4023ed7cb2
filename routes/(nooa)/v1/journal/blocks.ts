import { parseJournalBlocks } from "../../../../model/journal/journal.ts";
import { type Handlers, HttpError } from "../../../../server/http/route.ts";
import { withJson } from "../../../../server/ingest/json_body.ts";
import { putJournalBlocks } from "../../../../server/store/attachments/journal.ts";

export const handler: Handlers = {
  POST: ({ req, state }) =>
    withJson(req, async (body) => {
      const session = req.headers.get("x-session-id");
      if (!session) throw new HttpError(400, "Journal blocks need an X-Session-Id header.");
      const blocks = parseJournalBlocks(body);
      await putJournalBlocks(state.store, session, blocks);
      return Response.json({ stored: blocks.length });
    }),
};
