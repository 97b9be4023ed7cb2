import type { Handlers } from "../../../server/http/route.ts";
import { withJson } from "../../../server/ingest/json_body.ts";
import { share } from "../../../server/share/share.ts";

export const handler: Handlers = {
  async POST({ req, state }) {
    const sent = await withJson(req, (body) => Promise.resolve(body));
    return Response.json(await share(state, sent, req.signal));
  },
};
