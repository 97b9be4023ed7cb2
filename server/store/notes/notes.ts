import { compare } from "../../../model/text/compact.ts";
import type { AddressedNote, Annotation, Note, NoteContent } from "../../../model/notes/notes.ts";
import { storedName } from "../attachments/journal_keys.ts";
import { ALL_NOTES, noteId, waitingFor, type WaitingNote } from "./notes_keys.ts";
import { scanNotes } from "./notes_reader.ts";
import { deliver, locator } from "./notes_waiting.ts";
import type { NewNote } from "./notes_writer.ts";
import type { NoteStore } from "./note_store.ts";

/**
 * Puts a note on a trace, or gives null if there is no such trace. If the trace already has a note
 * that says the same, gives that one.
 *
 * @example
 * await addNote(store, traceId, parseNote({ name: "correctness", score: 0 }));
 */
export async function addNote(
  store: NoteStore,
  traceId: string,
  content: NoteContent,
): Promise<Note | null> {
  const exists = async (): Promise<boolean> => (await store.getRecords([traceId])).length > 0;
  if (!await exists()) return null;
  const [note] = await addNotes(store, [{ traceId, content }]);
  if (await exists()) return note;
  // The trace was deleted meanwhile, and its purge may have missed this note.
  await store.noteWriter.delete(traceId, note.id);
  return null;
}

/** Puts notes on traces that may not have come yet. `repair` removes those that never do. */
export function addNotes(store: NoteStore, notes: readonly NewNote[]): Promise<Note[]> {
  return store.noteWriter.put(notes);
}

/**
 * Adds notes that are addressed as NOOA does it. One whose session or span has not come yet waits
 * for it, and its result has no `traceId`.
 *
 * @example
 * await addAnnotations(store, line.annotations.map(parseAnnotation));
 */
export async function addAnnotations(
  store: NoteStore,
  notes: readonly AddressedNote[],
): Promise<Annotation[]> {
  const { database } = store;
  const placed: NewNote[] = [];
  const results: (Annotation | undefined)[] = [];
  for (const note of notes) {
    const { session, content } = note;
    const traceId = await (await locator(store, note))(content);
    if (traceId) {
      placed.push({ traceId, content });
      results.push(undefined);
      continue;
    }
    const id = noteId(content);
    const waiting: WaitingNote = { ...note, session: storedName(session), arrived: Date.now() };
    await database.assertDiskSpace();
    await database.commit(database.atomic().set([...waitingFor(session), id], waiting));
    results.push({ id, traceId: null, ...content });
  }
  const added = (await addNotes(store, placed)).values();
  return results.map((waiting) => waiting ?? added.next().value!);
}

/** A trace's notes and those of its spans, oldest first. */
export async function listNotes(store: NoteStore, traceId: string): Promise<Note[]> {
  const [record] = await store.getRecords([traceId]);
  if (record === undefined) return [];
  const [session] = record.sessions;
  if (session) await deliver(store, waitingFor(session));
  return await readNotes(store, traceId);
}

/** Gives a function that reads one trace's notes, for going through many traces. */
export async function noteReader(store: NoteStore): Promise<(traceId: string) => Promise<Note[]>> {
  await deliver(store);
  const some = await store.database.list({ prefix: ALL_NOTES }, { limit: 1 });
  return (traceId) => some.length > 0 ? readNotes(store, traceId) : Promise.resolve([]);
}

async function readNotes({ database }: NoteStore, traceId: string): Promise<Note[]> {
  return (await Array.fromAsync(scanNotes(database, traceId))).sort(byTime);
}

/** The notes on all of a session's traces, and those that still wait, oldest first. */
export async function listAnnotations(store: NoteStore, session: string): Promise<Annotation[]> {
  await deliver(store, waitingFor(session));
  const waiting = await store.database.list<WaitingNote>({ prefix: waitingFor(session) });
  const notes: Annotation[] = waiting
    .map(({ value: { content } }) => ({ id: noteId(content), traceId: null, ...content }));
  for (const { traceId } of await store.getSession(session)) {
    for (const note of await listNotes(store, traceId)) notes.push(note);
  }
  return notes.sort(byTime);
}

/** Resolves with whether the note existed. */
export async function deleteNote(store: NoteStore, traceId: string, id: string): Promise<boolean> {
  if (!(await listNotes(store, traceId)).some((note) => note.id === id)) return false;
  await store.noteWriter.delete(traceId, id);
  return true;
}

function byTime(a: NoteContent, b: NoteContent): number {
  return compare(a.createdAt, b.createdAt);
}
