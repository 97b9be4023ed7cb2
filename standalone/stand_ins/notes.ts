import type { Note } from "../../model/notes/notes.ts";
import type { FileStore } from "../file_store.ts";

export function listNotes(store: FileStore, traceId: string): Promise<Note[]> {
  return Promise.resolve(store.notesOf(traceId));
}
