import { toAnnotation } from "../../../model/notes/notes.ts";
import { parseAnnotation } from "../../../model/notes/notes_input.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { withJson } from "../../../server/ingest/json_body.ts";
import { addAnnotations } from "../../../server/store/notes/notes.ts";

export const handler: Handlers = {
  POST: ({ req, state }) =>
    withJson(req, async (body) => {
      const note = parseAnnotation(body);
      const [added] = await addAnnotations(state.store, [note]);
      return Response.json(toAnnotation(added, note.session));
    }),
};
