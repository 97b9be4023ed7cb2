// The keys of notes. docs/storage.md gives the reasons.
import type { AddressedNote, NoteContent } from "../../../model/notes/notes.ts";
import { digest, storedName } from "../attachments/journal_keys.ts";

export const ALL_NOTES: Deno.KvKey = ["note"];
export const notesOn = (traceId: string): Deno.KvKey => [...ALL_NOTES, traceId];
/** Written whenever any note changes. Only its versionstamp counts. Absent, there are no notes. */
export const NOTES_CHANGED: Deno.KvKey = ["notes changed"];
export const ALL_WAITING: Deno.KvKey = ["waiting note"];

/** A note that came before its trace. */
export interface WaitingNote extends AddressedNote {
  /** Milliseconds since the epoch. */
  arrived: number;
}

/** Where the notes wait that name this trace id or, naming none, this session. */
export function waitingFor(traceOrSession: string): Deno.KvKey {
  return [...ALL_WAITING, digest(storedName(traceOrSession))];
}

export function noteId(content: NoteContent): string {
  const { spanId, name, score, label, comment, tags, target, source, author, metadata } = content;
  return digest(
    JSON.stringify([spanId, name, score, label, comment, tags, target, source, author, metadata]),
  );
}
