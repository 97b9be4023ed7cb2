// A mark says that a thread has a run which may label others, such as a stopped one. Few threads do,
// so the list reads the marks and not the threads.
import { threadOf } from "../../model/trace/facts.ts";
import type { TraceRecord } from "../../model/trace/summary.ts";
import type { Database } from "./database.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

const FEW_THREADS = 10;

/** Those threads of the records that are marked. */
export async function markedThreads(
  database: Database,
  records: readonly TraceRecord[],
): Promise<string[]> {
  const threads = [...new Set(records.flatMap(({ facts }) => threadOf(facts) ?? []))];
  if (threads.length > FEW_THREADS) {
    // Most stores have fewer marks than a page has threads, and one read gets them all.
    const all = await database.list({ prefix: keys.marks }, { limit: threads.length * 2 });
    const hashes = new Set(all.map(({ key }) => key[1]));
    if (all.length < threads.length * 2) {
      return threads.filter((name) => hashes.has(keys.mark(name)[1]));
    }
  }
  const marks = await database.getValues(threads.map(keys.mark));
  return threads.filter((_, index) => marks[index] !== null);
}

export function unmarkIfEmpty(database: Database, ledger: Ledger, thread: string): Promise<void> {
  return ledger.transact(async ({ write }) => {
    write.delete(keys.mark(thread));
    return (await database.list({ prefix: keys.thread(thread) }, { limit: 1 })).length === 0;
  });
}
