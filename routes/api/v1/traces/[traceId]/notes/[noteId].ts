import { type Handlers, HttpError } from "../../../../../../server/http/route.ts";
import { deleteNote } from "../../../../../../server/store/notes/notes.ts";

export const handler: Handlers = {
  async DELETE({ params: { traceId, noteId }, state }) {
    if (await deleteNote(state.store, traceId, noteId)) return new Response(null, { status: 204 });
    throw new HttpError(404, `The trace ${traceId} has no note ${noteId}.`);
  },
};
