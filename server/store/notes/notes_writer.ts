import type { Note, NoteContent } from "../../../model/notes/notes.ts";
import { noteId, NOTES_CHANGED, notesOn } from "./notes_keys.ts";
import type { NoteStore } from "./note_store.ts";

/** Commits a note, or gives null if its trace is gone. `waiting` is the key that it moves from. */
export async function putNote(
  store: NoteStore,
  traceId: string,
  content: NoteContent,
  waiting?: Deno.KvKey,
): Promise<Note | null> {
  const id = noteId(content);
  const key = [...notesOn(traceId), id];
  let note: Note | null = null;
  // In the ledger's order, the trace cannot be deleted between this look and the commit.
  await store.ledger.transact(async ({ write, notice }) => {
    note = null;
    if ((await store.getRecords([traceId])).length === 0) return false;
    if (waiting && (await store.database.get(waiting)).value === null) return false;
    const { value: same } = await store.database.get<Note>(key);
    note = same ?? { id, traceId, ...content };
    if (waiting) write.delete(waiting);
    else if (same) return false;
    write.set(key, note).set(NOTES_CHANGED, null);
    notice.changed = [traceId];
    return true;
  });
  return note;
}
