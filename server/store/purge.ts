// Deleting takes two steps. One commit removes the traces from sight and records a purge; the purge
// then takes their spans out of the blocks, and can be finished by any process after a crash.
import pLimit, { type LimitFunction } from "p-limit";
import { packBlock, readParts, setBlock, spansOf, unpackBlock } from "./block.ts";
import type { Database } from "./database.ts";
import { unindexDiagrams } from "./diagrams.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";
import { purgeNotes, purgeSessions } from "./purge_additions.ts";
import { readBlockIds, readRows, setRow, type TraceRow } from "./trace_row.ts";

const TRACES_PER_PURGE = 64;

const turns = new WeakMap<Database, LimitFunction>();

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

/** One at a time in a process, so that deletions which overlap do not repeat each other's work. */
export function finishPurges(database: Database): Promise<void> {
  if (!turns.has(database)) turns.set(database, pLimit(1));
  return turns.get(database)!(async () => {
    for (const { key, value } of await database.list<Doomed[]>({ prefix: keys.purges })) {
      await purge(database, value);
      await database.commit(database.atomic().delete(key));
    }
  });
}

async function purge(database: Database, doomed: readonly Doomed[]): Promise<void> {
  const byBlock = new Map<number, Set<string>>();
  for (const trace of doomed) {
    for (const block of await readBlockIds(database, trace.traceId, trace)) {
      byBlock.set(block, (byBlock.get(block) ?? new Set<string>()).add(trace.traceId));
    }
  }
  // First, while the spans can still say which calls were theirs.
  await purgeSessions(database, doomed, byBlock);
  for (const [block, traceIds] of byBlock) await removeFromBlock(database, block, traceIds);
  for (const { traceId, created, pages } of doomed) {
    if (pages > 0) await database.deletePrefix(keys.pages(traceId, created));
  }
  await purgeNotes(database, doomed.map(({ traceId }) => traceId));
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
