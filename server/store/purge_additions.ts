// The part of a purge that removes what came apart from the spans: notes, and NOOA's journal.
import { sessionOfSpan } from "../../model/trace/claims.ts";
import type { TraceRecord } from "../../model/trace/summary.ts";
import { readParts, spansOf, unpackBlock } from "./block.ts";
import type { Database } from "./database.ts";
import { deleteRows } from "./journal_entry.ts";
import { ALL_FILTERS } from "./journal_keys.ts";
import { type Deletion, purgeJournals } from "./journal_purge.ts";
import { hasTraces } from "./journal_sessions.ts";
import { keys } from "./keys.ts";
import {
  ALL_NOTES,
  ALL_WAITING,
  NOTES_CHANGED,
  waitingFor,
  type WaitingNote,
} from "./notes_keys.ts";

/** Removes the traces' notes, and tells every process to read the rest again, or that there are none. */
export async function purgeNotes(database: Database, traceIds: readonly string[]): Promise<void> {
  await Promise.all(traceIds.map((traceId) => database.deletePrefix(keys.notes(traceId))));
  for (let stamp; (stamp = await database.get(NOTES_CHANGED)).versionstamp !== null;) {
    const some = await database.list({ prefix: ALL_NOTES }, { limit: 1 });
    const write = database.atomic().check(stamp);
    if (some.length > 0) write.set(NOTES_CHANGED, null);
    else write.delete(NOTES_CHANGED);
    if ((await database.commit(write)).ok) return;
  }
}

/** Removes what NOOA sent apart from the spans: their journal, and the notes that wait for them. */
export async function purgeSessions(
  database: Database,
  doomed: readonly Pick<TraceRecord, "traceId" | "lastArrival">[],
  byBlock: Map<number, Set<string>>,
): Promise<void> {
  const samples = await Promise.all(
    [ALL_FILTERS, ALL_WAITING].map((prefix) => database.list({ prefix }, { limit: 1 })),
  );
  if (samples.flat().length === 0) return;

  const arrivals = new Map(doomed.map(({ traceId, lastArrival }) => [traceId, lastArrival]));
  const sessions = new Map<string, Deletion>();
  for (const [block, traceIds] of byBlock) {
    const parts = await readParts(database, block);
    if (parts.length === 0) continue;
    for (const span of spansOf(unpackBlock(parts), (traceId) => traceIds.has(traceId))) {
      const session = sessionOfSpan(span);
      if (session === undefined) continue;
      const deletion = sessions.get(session) ?? { spanIds: new Set(), lastArrival: 0 };
      deletion.spanIds.add(span.spanId);
      deletion.lastArrival = Math.max(deletion.lastArrival, arrivals.get(span.traceId)!);
      sessions.set(session, deletion);
    }
  }
  await purgeJournals(database, sessions);
  for (const { traceId } of doomed) await database.deletePrefix(waitingFor(traceId));
  for (const [session, { spanIds }] of sessions) {
    const rows = await database.list<WaitingNote>({ prefix: waitingFor(session) });
    const goesOn = rows.length > 0 && await hasTraces(database, session);
    await deleteRows(
      database,
      rows.filter(({ value }) => !goesOn || spanIds.has(value.content.spanId ?? "")),
    );
  }
}
