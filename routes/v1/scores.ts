import type { Handlers } from "../../server/http/route.ts";
import { withJson } from "../../server/ingest/json_body.ts";
import { receiveScores } from "../../server/ingest/scores.ts";

export const handler: Handlers = {
  POST: ({ req, state }) => withJson(req, (body) => receiveScores(state, body)),
};
