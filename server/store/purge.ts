// Deleting takes two steps. One commit removes the traces from sight and records a purge; the purge
// then takes their spans out of the blocks, and can be finished by any process after a crash.
import { sessionOfSpan } from "../../model/claims.ts";
import { packBlock, readParts, setBlock, spansOf, unpackBlock } from "./block.ts";
import type { Database } from "./database.ts";
import { unindexDiagrams } from "./diagrams.ts";
import { deleteRows } from "./journal_entry.ts";
import { ALL_FILTERS } from "./journal_keys.ts";
import { type Deletion, purgeJournals } from "./journal_purge.ts";
import { hasTraces } from "./journal_sessions.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";
import {
  ALL_NOTES,
  ALL_WAITING,
  NOTES_CHANGED,
  waitingFor,
  type WaitingNote,
} from "./notes_keys.ts";
import { readBlockIds, readRows, setRow, type TraceRow } from "./trace_row.ts";

const TRACES_PER_PURGE = 64;

interface Doomed extends Pick<TraceRow, "created" | "pages" | "blocks" | "lastArrival"> {
  traceId: string;
}

/** Resolves, with how many of the traces existed, once their content is gone. */
export async function deleteTraces(
  database: Database,
  ledger: Ledger,
  traceIds: readonly string[],
): Promise<number> {
  const unique = [...new Set(traceIds)];
  let deleted = 0;
  for (let from = 0; from < unique.length; from += TRACES_PER_PURGE) {
    const some = unique.slice(from, from + TRACES_PER_PURGE);
    let doomed: Doomed[] = [];
    await ledger.transact(async ({ write, version, changed }) => {
      doomed = (await readRows(database, some)).flatMap((row, index) => {
        if (row === null) return [];
        const traceId = some[index];
        setRow(write, traceId, row, null);
        unindexDiagrams(write, traceId, row);
        changed.add(traceId);
        const { created, pages, blocks, lastArrival } = row;
        return [{ traceId, created, pages, blocks, lastArrival }];
      });
      write.set(keys.purge(version), doomed);
      return doomed.length > 0;
    });
    deleted += doomed.length;
    await finishPurges(database);
  }
  return deleted;
}

export async function finishPurges(database: Database): Promise<void> {
  for (const { key, value: doomed } of await database.list<Doomed[]>({ prefix: keys.purges })) {
    const byBlock = new Map<number, Set<string>>();
    for (const trace of doomed) {
      for (const block of await readBlockIds(database, trace.traceId, trace)) {
        byBlock.set(block, (byBlock.get(block) ?? new Set<string>()).add(trace.traceId));
      }
    }
    // First, while the spans can still say which calls were theirs.
    await purgeSessions(database, doomed, byBlock);
    for (const [block, traceIds] of byBlock) await removeFromBlock(database, block, traceIds);
    await Promise.all(doomed.map(async ({ traceId, created, pages }) => {
      if (pages > 0) await database.deletePrefix(keys.pages(traceId, created));
      await database.deletePrefix(keys.notes(traceId));
    }));
    await announceNotes(database);
    await database.commit(database.atomic().delete(key));
  }
}

/** Tells every process to read the notes again, or that there are none. */
async function announceNotes(database: Database): Promise<void> {
  for (let stamp; (stamp = await database.get(NOTES_CHANGED)).versionstamp !== null;) {
    const some = await database.list({ prefix: ALL_NOTES }, { limit: 1 });
    const write = database.atomic().check(stamp);
    if (some.length > 0) write.set(NOTES_CHANGED, null);
    else write.delete(NOTES_CHANGED);
    if ((await database.commit(write)).ok) return;
  }
}

/** Removes what NOOA sent apart from the spans: their journal, and the notes that wait for them. */
async function purgeSessions(
  database: Database,
  doomed: readonly Doomed[],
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

async function removeFromBlock(
  database: Database,
  id: number,
  traceIds: Set<string>,
): Promise<void> {
  for (let parts; (parts = await readParts(database, id)).length > 0;) {
    const kept = spansOf(unpackBlock(parts), (traceId) => !traceIds.has(traceId));
    // The check fails if another purge has rewritten the block since it was read.
    const write = database.atomic().check(parts[0]).delete(keys.filter(id));
    for (const { key } of parts) write.delete(key);
    if (kept.length > 0) setBlock(write, id, packBlock(kept));
    if ((await database.commit(write)).ok) return;
  }
}
