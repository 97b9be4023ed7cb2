import type { Database } from "../kv/database.ts";
import { notesOn, waitingFor, type WaitingNote } from "./notes_keys.ts";

export async function purgeNotes(database: Database, traceIds: readonly string[]): Promise<void> {
  for (const prefixOf of [notesOn, waitingFor]) {
    const [any] = await database.list({ prefix: prefixOf("").slice(0, 1) }, { limit: 1 });
    if (any) await Promise.all(traceIds.map((traceId) => database.deletePrefix(prefixOf(traceId))));
  }
}

/** Removes the notes that wait for these spans of a session, and all of them if it has no others. */
export async function purgeWaitingNotes(
  database: Database,
  session: string,
  spanIds: ReadonlySet<string>,
  isInUse: (session: string) => Promise<boolean>,
): Promise<void> {
  const rows = await database.list<WaitingNote>({ prefix: waitingFor(session) });
  const goesOn = rows.length > 0 && await isInUse(session);
  await database.deleteRows(
    rows.filter(({ value }) => !goesOn || spanIds.has(value.content.spanId ?? "")),
  );
}
