// The notes that the reader has saved or deleted since the page loaded. The state is global,
// because a page may show a note both in its header and beside its span. Only event handlers write
// it, so it stays empty on the server.
import { signal } from "@preact/signals";
import { postJson, refusalOf, request, requestOk } from "../browser/mod.ts";
import type { Note, NoteContent } from "../../model/notes/notes.ts";

/** The key is the trace id and the note id. Null stands for a deleted note. */
const edits = signal<ReadonlyMap<string, Note | null>>(new Map());

/** The notes that Undo can bring back, in the order of their deletion. */
export const deletedNotes = signal<readonly Note[]>([]);

function keyOf({ traceId, id }: Note): string {
  return `${traceId} ${id}`;
}

function edit(note: Note, change: "saved" | "deleted"): void {
  const key = keyOf(note);
  const others = deletedNotes.value.filter((deleted) => keyOf(deleted) !== key);
  edits.value = new Map(edits.value).set(key, change === "saved" ? note : null);
  deletedNotes.value = change === "saved" ? others : [...others, note];
}

/** The notes that the page came with, as they are now. */
export function editedNotes(traceId: string, notes: readonly Note[]): Note[] {
  const all = new Map([...notes.map((note) => [keyOf(note), note] as const), ...edits.value]);
  return [...all.values()].filter((note): note is Note => note?.traceId === traceId);
}

export async function saveNote(traceId: string, content: Partial<NoteContent>): Promise<void> {
  const response = await requestOk(`/api/v1/traces/${traceId}/notes`, postJson(content));
  edit(await response.json(), "saved");
}

export async function removeNote(note: Note): Promise<void> {
  const response = await request(`/api/v1/traces/${note.traceId}/notes/${note.id}`, {
    method: "DELETE",
  });
  // After a 404, someone else has deleted it already.
  if (!response.ok && response.status !== 404) throw await refusalOf(response);
  edit(note, "deleted");
}
