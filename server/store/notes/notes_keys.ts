// The keys of notes. docs/storage.md gives the reasons.
import type { AddressedNote, NoteContent } from "../../../model/notes/notes.ts";
import { digest, storedName } from "../attachments/journal_keys.ts";

export const ALL_NOTES: Deno.KvKey = ["note"];
export const notesOn = (traceId: string): Deno.KvKey => [...ALL_NOTES, traceId];
/** Older versions set this with each note, and kept nothing of notes in the traces' rows. */
export const NOTES_NOT_IN_ROWS: Deno.KvKey = ["notes changed"];
export const ALL_WAITING: Deno.KvKey = ["waiting note"];

/** A note that names a session, and came before the span or the trace that it is for. */
export interface WaitingNote extends AddressedNote {
  /** Milliseconds since the epoch. */
  arrived: number;
}

/** Where the notes wait that name this trace id or, naming none, this session. */
export function waitingFor(traceOrSession: string): Deno.KvKey {
  return [...ALL_WAITING, digest(storedName(traceOrSession))];
}

/**
 * A vote's id depends on its author and on what it judges, so a later vote replaces it. Any other
 * note's id is a hash of its content.
 */
export function noteId(content: NoteContent): string {
  const { spanId, name, score, label, comment, tags, target, source, author, metadata } = content;
  if (content.isVote) return digest(JSON.stringify(["vote", spanId, name, author]));
  return digest(
    JSON.stringify([spanId, name, score, label, comment, tags, target, source, author, metadata]),
  );
}
