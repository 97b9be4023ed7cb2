import { toAnnotation } from "../../../../../model/notes/notes.ts";
import type { Handlers } from "../../../../../server/http/route.ts";
import { listAnnotations } from "../../../../../server/store/notes/notes.ts";

export const handler: Handlers = {
  async GET({ params: { session }, state }) {
    const notes = await listAnnotations(state.store, session);
    return Response.json(notes.map((note) => toAnnotation(note, session)));
  },
};
