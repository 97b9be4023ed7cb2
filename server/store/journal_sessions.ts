// Which traces a session has. As a rule it is their thread, which is indexed. But a graph inside a
// session has a thread of its own, and a sub-agent may have its own session in another's trace.
import { sessionOf, threadOf } from "../../model/trace/facts.ts";
import type { StoredTrace } from "./catalog.ts";
import type { Database } from "./database.ts";
import { journalKeys, storedName } from "./journal_keys.ts";
import { keys, splitIds, toHex } from "./keys.ts";
import type { Store } from "./store.ts";
import { type PackedRow, unpackRow } from "./row_format.ts";
import { readPages, readRows, type TraceRow } from "./trace_row.ts";

/** For a state of the catalog, the traces whose session is not their thread, by session. */
const unindexed = new WeakMap<readonly StoredTrace[], Map<string | null, StoredTrace[]>>();

/** The traces of one of NOOA's sessions, oldest first. */
export async function findSession(store: Store, session: string): Promise<StoredTrace[]> {
  const name = storedName(session);
  const thread = await store.getThread(name);
  if (thread.length > 0) return thread;
  const catalog = await store.getCatalog();
  if (!unindexed.has(catalog)) {
    const records = catalog.filter(({ facts }) => sessionOf(facts) !== threadOf(facts));
    unindexed.set(catalog, Map.groupBy(records.reverse(), ({ facts }) => sessionOf(facts)));
  }
  return unindexed.get(catalog)!.get(name) ?? [];
}

/** Whether the session is the thread of any trace. */
export async function hasTraces(database: Database, session: string): Promise<boolean> {
  const name = storedName(session);
  // Another thread's name may have the same hash.
  for await (const { key } of database.scan({ prefix: keys.thread(name) }, { batchSize: 4 })) {
    const [row] = await readRows(database, [toHex(key.at(-1)!)]);
    if (row && threadOf(row.facts) === name) return true;
  }
  return false;
}

/** The ids of a trace's finished spans. */
export async function readSpanIds(
  database: Database,
  traceId: string,
  row: TraceRow,
): Promise<string[]> {
  return [...await readPages(database, traceId, row), row].flatMap(({ ids }) => splitIds(ids, 8));
}

/**
 * Those of the sessions that no stored span needs the journal of. Calls on `ignored` spans do not
 * count. Only a session that has calls and is no thread makes this read every trace's row.
 */
export async function findUnused(
  database: Database,
  sessions: Iterable<string>,
  ignored?: (session: string, spanId: string) => boolean,
): Promise<Set<string>> {
  const unused = new Set<string>();
  const waiting = new Map<string, string[]>();
  for (const session of sessions) {
    if (await hasTraces(database, session)) continue;
    unused.add(session);
    const prefix = journalKeys(session).calls;
    for await (const { key } of database.scan({ prefix }, { batchSize: 64 })) {
      const spanId = key[prefix.length] as string;
      if (key.length > prefix.length + 1 || ignored?.(session, spanId)) continue;
      waiting.set(spanId, [...waiting.get(spanId) ?? [], session]);
    }
  }
  if (waiting.size === 0) return unused;
  for await (const { key, value } of database.scan<PackedRow>({ prefix: keys.traces })) {
    const row = unpackRow(value);
    if (sessionOf(row.facts) === null) continue;
    for (const spanId of await readSpanIds(database, toHex(key[1]), row)) {
      waiting.get(spanId)?.forEach((session) => unused.delete(session));
    }
  }
  return unused;
}
