import { MAX_ROWS } from "../model/views/results.ts";
import { readSearch } from "../model/views/addresses.ts";
import { currentRows } from "../server/viewer/current_rows.ts";
import { type Handlers, HttpError } from "../server/http/route.ts";
import { withJson } from "../server/ingest/json_body.ts";
import { listResults } from "../server/viewer/list_results.ts";

function readTraceIds(body: unknown): string[] {
  const isList = Array.isArray(body) && body.every((id) => typeof id === "string");
  if (isList && body.length <= MAX_ROWS) return body;
  throw new HttpError(400, `The body must be a JSON list of at most ${MAX_ROWS} trace ids.`);
}

export const handler: Handlers = {
  GET: async (ctx) => Response.json(await listResults(ctx)),

  /**
   * Returns the current rows for a list of trace ids. It is a POST because the ids would not fit in
   * a URL.
   */
  POST: ({ req, url, state: { store } }) =>
    withJson(req, async (body) => {
      const { q } = readSearch(url.searchParams);
      return Response.json(await currentRows(store, readTraceIds(body), q));
    }),
};
