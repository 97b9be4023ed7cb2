import type { Query } from "../../model/search/query.ts";
import { addUpRuns, startMsOf } from "../../model/trace/summary.ts";
import type { ThreadList, ThreadRow } from "../../model/views/thread_list.ts";
import type { Position, Store } from "../store/store.ts";
import { comparePositions, lookupKeys } from "../store/catalog/row.ts";
import { formatCursor, parseCursor } from "./cursor.ts";
import { readQuery } from "./find_traces.ts";
import { findMatches } from "./matches.ts";

export interface ThreadOptions {
  q: string;
  limit: number;
  cursor: string | null;
  signal?: AbortSignal;
}

/**
 * The threads that have a run which matches a search, by the newest such run. A thread's figures
 * are those of all its runs.
 *
 * @throws {HttpError} 400 if the search or the cursor cannot be understood.
 */
export async function findThreads(
  store: Store,
  { q, limit, cursor, signal }: ThreadOptions,
): Promise<ThreadList> {
  const now = Date.now();
  const asked = readQuery(q, now);
  const narrowed = (passes: (thread: string | null) => boolean): Query => ({
    ...asked,
    conditions: [...asked.conditions, ({ thread }) => passes(thread)],
    readsTexts: true,
  });
  const { after, asOfUs } = cursor
    ? parseCursor(cursor)
    : { after: undefined, asOfUs: await store.getTime() };
  const options = { now, signal, asOfUs };
  const wasListed = async (name: string, before: Position): Promise<boolean> => {
    const key = lookupKeys.thread(name);
    const own = findMatches(store, narrowed((thread) => thread === name), { ...options, key });
    for await (const { matches: [newest] } of own) {
      if (newest) return comparePositions(newest.position, before) <= 0;
    }
    return false;
  };

  const [seen, threads] = [new Set<string | null>([null]), [] as ThreadRow[]];
  let last: Position | undefined;
  const unseen = narrowed((thread) => !seen.has(thread));
  for await (const { matches } of findMatches(store, unseen, { ...options, after })) {
    for (const { record: { thread }, position } of matches) {
      if (seen.has(thread)) continue;
      seen.add(thread);
      if (after && await wasListed(thread!, after)) continue;
      if (threads.length === limit) {
        return { threads, cursor: formatCursor({ after: last!, asOfUs }) };
      }
      const row = await describeThread(store, thread!);
      if (row) threads.push(row);
      last = position;
    }
  }
  return { threads, cursor: null };
}

async function describeThread(store: Store, thread: string): Promise<ThreadRow | undefined> {
  const records = await store.getThread(thread);
  if (records.length === 0) return undefined;
  const runs = records.some(({ isVerdict }) => !isVerdict)
    ? records.filter(({ isVerdict }) => !isVerdict)
    : records;
  const [first, latest] = await store.summarize([runs[0], runs.at(-1)!]);
  return {
    thread,
    runs: runs.length,
    failed: runs.filter(({ status }) => status === "failed").length,
    input: first.input ?? first.name,
    user: runs.findLast(({ user }) => user !== null)?.user ?? null,
    service: latest.service,
    status: latest.status,
    ...addUpRuns(runs),
    startTime: first.startTime,
    lastTime: new Date(startMsOf(runs.at(-1)!)).toISOString(),
  };
}
