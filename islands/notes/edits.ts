// What the reader has changed since the page was drawn. It is shared, because a page may show a
// note both in its header and beside its span. Only event handlers write it, so never the server.
import { useLayoutEffect, useReducer } from "preact/hooks";
import type { Note, NoteContent } from "../../model/notes/notes.ts";

/** By trace id and note id. Null is a deleted note. */
const edits = new Map<string, Note | null>();
const readers = new Set<() => void>();

function keyOf({ traceId, id }: Note): string {
  return `${traceId} ${id}`;
}

function edit(key: string, note: Note | null): void {
  edits.set(key, note);
  for (const redraw of readers) redraw();
}

/** The notes that the page came with, as they are now. */
export function useEditedNotes(traceId: string, notes: readonly Note[]): Note[] {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    readers.add(redraw);
    return () => readers.delete(redraw);
  }, []);
  const all = new Map([...notes.map((note) => [keyOf(note), note] as const), ...edits]);
  return [...all.values()].filter((note): note is Note => note?.traceId === traceId);
}

export async function saveNote(traceId: string, content: Partial<NoteContent>): Promise<void> {
  const response = await request(`${traceId}/notes`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(content),
  });
  const note: Note = await response.json();
  edit(keyOf(note), note);
}

export async function removeNote(note: Note): Promise<void> {
  await request(`${note.traceId}/notes/${note.id}`, { method: "DELETE" });
  edit(keyOf(note), null);
}

async function request(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(`/api/v1/traces/${path}`, init).catch(() => {
    throw new Error("The server did not answer. Try again.");
  });
  // Someone else has deleted it already.
  if (response.ok || (init.method === "DELETE" && response.status === 404)) return response;
  const { message } = await response.json().catch(() => ({}));
  throw new Error(message ?? `The server answered ${response.status}.`);
}
