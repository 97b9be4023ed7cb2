// Whatever changes a trace adds an entry to the log, in the same commit and without reading
// anything. The catalog takes the entries in later, and a checkpoint then removes them.
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";

/** A change other than new spans. */
export interface Notice {
  /** Traces that readers should look at again. */
  changed?: string[];
  /** Traces whose senders have shown that they are alive, and when. */
  alive?: { traceIds: string[]; time: number };
  /** Traces whose notes have changed, and when. They need not have come yet. */
  noted?: { traceIds: string[]; time: number };
  /** Sessions that have gained attachments, and the addresses at which they have. */
  sessions?: string[];
  addresses?: number[];
}

/** A number names a block of spans, and its entry has no value. */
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

  /** Counts the commit. A sum needs no check, so processes never wait for each other here. */
  async commit(write: Deno.AtomicOperation): Promise<Deno.KvCommitResult | Deno.KvCommitError> {
    const result = await this.database.commit(write.sum(keys.commits, 1n));
    if (result.ok) this.dispatchEvent(new Event("commit"));
    return result;
  }

  /** In the order of their commits. It is not whole if some entries are damaged. */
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

/** How many commits the store has had, from the value of `keys.commits`. */
export function countOf(commits: unknown): number {
  return Number((commits as Deno.KvU64 | null)?.value ?? 0);
}
