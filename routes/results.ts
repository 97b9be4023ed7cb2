import { MOST_ROWS } from "../islands/list/results.ts";
import { type Handlers, HttpError } from "../server/http/route.ts";
import { withJson } from "../server/ingest/json_body.ts";
import { listResults } from "../server/viewer/list_results.ts";

function readTraceIds(body: unknown): string[] {
  const isList = Array.isArray(body) && body.every((id) => typeof id === "string");
  if (isList && body.length <= MOST_ROWS) return body;
  throw new HttpError(400, `The body must be a JSON list of at most ${MOST_ROWS} trace ids.`);
}

export const handler: Handlers = {
  GET: async (ctx) => Response.json(await listResults(ctx)),

  /** The summaries of those of the traces that still exist. Their ids would not fit an address. */
  POST: ({ req, state: { store } }) =>
    withJson(req, async (body) => {
      const records = await store.getRecords(readTraceIds(body));
      return Response.json(await store.summarize(records));
    }),
};
