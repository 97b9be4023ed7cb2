import type { Database } from "../kv/database.ts";
import { ALL_NOTES, NOTES_CHANGED, notesOn, waitingFor, type WaitingNote } from "./notes_keys.ts";

/** Removes the traces' notes, and tells every process to read the rest again, or that there are none. */
export async function purgeNotes(database: Database, traceIds: readonly string[]): Promise<void> {
  for (const prefixOf of [notesOn, waitingFor]) {
    const [any] = await database.list({ prefix: prefixOf("").slice(0, 1) }, { limit: 1 });
    if (any) await Promise.all(traceIds.map((traceId) => database.deletePrefix(prefixOf(traceId))));
  }
  for (let stamp; (stamp = await database.get(NOTES_CHANGED)).versionstamp !== null;) {
    const some = await database.list({ prefix: ALL_NOTES }, { limit: 1 });
    const write = database.atomic().check(stamp);
    if (some.length > 0) write.set(NOTES_CHANGED, null);
    else write.delete(NOTES_CHANGED);
    if ((await database.commit(write)).ok) return;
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
