// A commit that changes a trace also adds an entry to the log, which needs no read. The indexer
// applies the entries to the catalog later, and a checkpoint then removes them.
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";

/** A change other than new spans. */
export interface Notice {
  /** Traces that readers should look at again. */
  changed?: string[];
  /** Traces whose senders have shown that they are alive, and when. */
  alive?: { traceIds: string[]; time: number };
  /** Traces whose notes have changed, and when. Their spans may not have arrived yet. */
  noted?: { traceIds: string[]; time: number };
  /** The sessions that have gained attachments, and the addresses of those attachments. */
  sessions?: string[];
  addresses?: number[];
}

/** An entry is either the id of a new block of spans, or a notice under a random id. */
export type LogEntry = { id: number; notice: null } | { id: string; notice: Notice };

/** Sends a `commit` event after each commit that this process makes through it. */
export class Log extends EventTarget {
  constructor(private readonly database: Database) {
    super();
  }

  addBlock(write: Deno.AtomicOperation, block: number): void {
    write.set(keys.logEntry(block), null);
  }

  addNotice(write: Deno.AtomicOperation, notice: Notice): void {
    write.set(keys.logEntry(crypto.randomUUID()), notice);
  }

  /**
   * Commits, and adds 1 to the count of commits. A sum needs no check, so processes never wait for
   * each other here.
   */
  async commit(write: Deno.AtomicOperation): Promise<Deno.KvCommitResult | Deno.KvCommitError> {
    const result = await this.database.commit(write.sum(keys.commits, 1n));
    if (result.ok) this.dispatchEvent(new Event("commit"));
    return result;
  }

  /** Reads the entries in the order of their commits. `isWhole` is false if some are damaged. */
  async read(): Promise<{ entries: LogEntry[]; isWhole: boolean }> {
    const rows = new Map<unknown, Deno.KvEntry<Notice | null>>();
    const isWhole = await this.database.visitReadable<Notice | null>(
      { prefix: keys.log },
      (row) => rows.set(row.key[1], row),
    );
    const entries = [...rows.values()]
      .sort((a, b) => a.versionstamp < b.versionstamp ? -1 : +(a.versionstamp > b.versionstamp))
      .map(({ key, value }) => ({ id: key[1], notice: value }) as LogEntry);
    return { entries, isWhole };
  }
}

export function removeEntry(write: Deno.AtomicOperation, id: LogEntry["id"]): Deno.AtomicOperation {
  return write.delete(keys.logEntry(id));
}

/** How many commits the store has had, from the value of `keys.commits`. */
export function countOf(commits: unknown): number {
  return Number((commits as Deno.KvU64 | null)?.value ?? 0);
}
