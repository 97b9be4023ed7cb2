// NOOA names a session and a span, not a trace. A note that comes before its spans therefore waits
// under a key of its own.
import type { AddressedNote, Note, NoteContent } from "../../../model/notes/notes.ts";
import type { StoredTrace } from "../catalog/row.ts";
import { markForWipe } from "../upkeep/wipe.ts";
import { ALL_WAITING, noteId, notesOn, type WaitingNote } from "./notes_keys.ts";
import type { NewNote } from "./notes_writer.ts";
import type { NoteStore } from "./note_store.ts";

/** Removes the notes that came before `time` and whose traces have not come since. */
export async function dropWaitingNotes(store: NoteStore, time: number): Promise<void> {
  await deliver(store);
  const { database } = store;
  const rows = await database.list<WaitingNote>({ prefix: ALL_WAITING });
  const old = rows.filter(({ value }) => value.arrived < time);
  if (old.length === 0) return;
  await database.commit(markForWipe(database, database.atomic()));
  await database.deleteRows(old);
}

/** Moves the waiting notes whose traces have come. Doing so on reading keeps it out of ingest. */
export async function deliver(store: NoteStore, prefix: Deno.KvKey = ALL_WAITING): Promise<void> {
  const rows = await store.database.list<WaitingNote>({ prefix });
  for (const together of Map.groupBy(rows, ({ key }) => key[1]).values()) {
    const locate = await locator(store, together[0].value);
    const due: (NewNote & { key: Deno.KvKey })[] = [];
    for (const { key, value: { content } } of together) {
      const traceId = await locate(content);
      if (traceId) due.push({ traceId, content, key });
    }
    if (due.length === 0) continue;
    await store.noteWriter.put(due);
    await store.database.deleteRows(due);
  }
}

type Locate = (content: NoteContent) => Promise<string | undefined>;

/** Finds the trace for each note with this address. One on a whole session goes on its first. */
export async function locator(
  store: NoteStore,
  { session, traceId }: AddressedNote,
): Promise<Locate> {
  if (traceId !== null) return () => Promise.resolve(traceId);
  const records = await store.getSession(session);
  let bySpan: Promise<Map<string, string>> | undefined;
  return async (content) => {
    if (content.spanId !== null) {
      return (await (bySpan ??= tracesBySpan(store, records))).get(content.spanId);
    }
    // An earlier trace may have arrived since the same note was last added.
    const id = noteId(content);
    const copies = await store.database.getValues<Note>(
      records.map(({ traceId }) => [...notesOn(traceId), id]),
    );
    return (copies.find((copy) => copy !== null) ?? records[0])?.traceId;
  };
}

async function tracesBySpan(
  store: NoteStore,
  records: StoredTrace[],
): Promise<Map<string, string>> {
  const bySpan = new Map<string, string>();
  for (const record of records) {
    for (const { spanId } of await store.readSpans(record)) bySpan.set(spanId, record.traceId);
  }
  return bySpan;
}
