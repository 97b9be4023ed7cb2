import type { Handlers } from "../../../../server/http/route.ts";
import { withJson } from "../../../../server/ingest/json_body.ts";

/** NOOA's own server accepts this and stores nothing. */
export const handler: Handlers = {
  POST: ({ req }) => withJson(req, () => Promise.resolve(Response.json({ stored: 0 }))),
};
