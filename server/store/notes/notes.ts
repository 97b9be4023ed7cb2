import { compare } from "../../../model/text/compact.ts";
import type { AddressedNote, Annotation, Note, NoteContent } from "../../../model/notes/notes.ts";
import { storedName } from "../attachments/journal_keys.ts";
import { markForWipe } from "../upkeep/wipe.ts";
import {
  ALL_NOTES,
  ALL_WAITING,
  noteId,
  NOTES_CHANGED,
  notesOn,
  waitingFor,
  type WaitingNote,
} from "./notes_keys.ts";
import { deliver, locator } from "./notes_waiting.ts";
import { putNote } from "./notes_writer.ts";
import type { NoteStore } from "./note_store.ts";

/**
 * Puts a note on a trace, or gives null if there is no such trace. If the trace already has a note
 * that says the same, gives that one.
 *
 * @example
 * await addNote(store, traceId, parseNote({ name: "correctness", score: 0 }));
 */
export function addNote(
  store: NoteStore,
  traceId: string,
  content: NoteContent,
): Promise<Note | null> {
  return putNote(store, traceId, content);
}

/**
 * Adds a note that is addressed as NOOA does it. If its trace or span has not come yet, the note
 * waits for it, and the result has no `traceId`.
 *
 * @example
 * for (const item of line.annotations) await addAnnotation(store, parseAnnotation(item));
 */
export async function addAnnotation(
  store: NoteStore,
  note: AddressedNote,
): Promise<Annotation> {
  const { session, content } = note;
  const id = noteId(content);
  const traceId = await (await locator(store, note))(content);
  const added = traceId && await putNote(store, traceId, content);
  if (added) return added;
  const waiting: WaitingNote = { ...note, session: storedName(session), arrived: Date.now() };
  // Through the ledger, so that `allNotes` knows to look again.
  await store.ledger.transact(({ write }) => {
    write.set([...waitingFor(note.traceId ?? session), id], waiting);
    return true;
  });
  return { id, traceId: null, ...content };
}

/** A trace's notes and those of its spans, oldest first. */
export async function listNotes(store: NoteStore, traceId: string): Promise<Note[]> {
  const [record] = await store.getRecords([traceId]);
  if (record === undefined) return [];
  await Promise.all(
    [traceId, record.sessions[0]].map((name) => name && deliver(store, waitingFor(name))),
  );
  return oldestFirst(await store.database.list<Note>({ prefix: notesOn(traceId) }));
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
  await store.ledger.transact(({ write, notice }) => {
    markForWipe(store.database, write).delete([...notesOn(traceId), id]).set(NOTES_CHANGED, null);
    notice.changed = [traceId];
    return true;
  });
  return true;
}

interface Known {
  /** The store's version when waiting notes last looked for their traces. */
  version: number;
  stamp: string | null;
  notes: ReadonlyMap<string, readonly Note[]>;
}

const known = new WeakMap<NoteStore, Known>();

/** Every note, by trace id. Gives the same map again for as long as no note has changed. */
export async function allNotes(store: NoteStore): Promise<ReadonlyMap<string, readonly Note[]>> {
  const before = known.get(store);
  const version = await store.getVersion();
  if (version !== before?.version) await deliver(store, ALL_WAITING);
  const { versionstamp: stamp } = await store.database.get(NOTES_CHANGED);
  const notes = before?.stamp === stamp ? before.notes : Map.groupBy(
    stamp === null ? [] : oldestFirst(await store.database.list<Note>({ prefix: ALL_NOTES })),
    (note) => note.traceId,
  );
  known.set(store, { version, stamp, notes });
  return notes;
}

function oldestFirst(rows: Deno.KvEntry<Note>[]): Note[] {
  return rows.map(({ value }) => value).sort(byTime);
}

function byTime(a: NoteContent, b: NoteContent): number {
  return compare(a.createdAt, b.createdAt);
}
