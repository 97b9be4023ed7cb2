import { parseNote } from "../../../../../../model/notes/notes_input.ts";
import { noSuchTrace } from "../../../../../../server/http/params.ts";
import type { Handlers } from "../../../../../../server/http/route.ts";
import { withJson } from "../../../../../../server/ingest/json_body.ts";
import { addNote, listNotes } from "../../../../../../server/store/notes/notes.ts";
import { openTrace, spanOf } from "../../../../../../server/viewer/open_run.ts";

export const handler: Handlers = {
  async GET({ params: { traceId }, state: { store } }) {
    if ((await store.getRecords([traceId])).length === 0) throw noSuchTrace(traceId);
    return Response.json({ notes: await listNotes(store, traceId) });
  },

  POST: (ctx) =>
    withJson(ctx.req, async (body) => {
      const content = parseNote(body);
      const { spanId } = content;
      if (spanId !== null) spanOf(await openTrace(ctx.state.store, ctx.params.traceId), spanId);
      const note = await addNote(ctx.state.store, ctx.params.traceId, content);
      if (note === null) throw noSuchTrace(ctx.params.traceId);
      return Response.json(note, { status: 201 });
    }),
};
