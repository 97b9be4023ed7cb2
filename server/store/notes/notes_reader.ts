import { type NoteSummary, summarizeNotes } from "../../../model/notes/note_summary.ts";
import type { Note } from "../../../model/notes/notes.ts";
import type { Database } from "../kv/database.ts";
import { notesOn } from "./notes_keys.ts";

/** The notes under a trace's id, in no order, whether or not the trace has come. */
export async function* scanNotes(database: Database, traceId: string): AsyncGenerator<Note> {
  for await (const { value } of database.scan<Note>({ prefix: notesOn(traceId) })) yield value;
}

/** Gives `undefined` if the notes are damaged. */
export function readNoteSummary(
  database: Database,
  traceId: string,
): Promise<NoteSummary | undefined> {
  return summarizeNotes(scanNotes(database, traceId)).catch(database.unlessDamaged);
}
