import type { Database } from "../kv/database.ts";
import type { Entry, PackedEntry } from "./journal_entry.ts";
import { journalKeys, storedName } from "./journal_keys.ts";
import type { Ledger, Transaction } from "../log/ledger.ts";

/** With their filter pages, these stay within a commit's 800 KiB, and its 80 KiB of keys. */
const WRITES_PER_COMMIT = 16;
export const ENTRIES_PER_COMMIT = 128;
export const BYTES_PER_COMMIT = 384 * 1024;
/** A page is rewritten with each filter that it gains, so it is kept small. */
const PAGE_BYTES = 4096;

/** Text filters of some of a session's journal. Every journal has a page. */
export interface FilterPage {
  session: string;
  /** When the page last grew, in milliseconds since the epoch. */
  arrived: number;
  filters: Uint8Array[];
}

export interface JournalWrite {
  session: string;
  entries: Pick<PackedEntry, "key" | "entry">[];
  filter: Uint8Array | null;
  /** Summaries that looked at these are made again. */
  addresses: number[];
}

interface Waiting extends JournalWrite {
  committed: PromiseWithResolvers<void>;
}

async function lastPage(
  database: Database,
  session: string,
): Promise<Deno.KvEntry<FilterPage> | undefined> {
  const prefix = journalKeys(session).filters;
  return (await database.list<FilterPage>({ prefix }, { limit: 1, reverse: true }))[0];
}

/** Commits journal entries with their text filter. Writes that wait for a commit share the next. */
export class JournalWriter {
  readonly #waiting: Waiting[] = [];
  #draining: Promise<void> | undefined;

  constructor(private readonly database: Database, private readonly ledger: Ledger) {}

  write(write: JournalWrite): Promise<void> {
    const committed = Promise.withResolvers<void>();
    this.#waiting.push({ ...write, committed });
    this.#draining ??= this.#drain();
    return committed.promise;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const writes = this.#take();
      try {
        await this.ledger.transact((transaction) => this.#plan(transaction, writes));
        for (const { committed } of writes) committed.resolve();
      } catch (error) {
        for (const { committed } of writes) committed.reject(error);
      }
    }
    this.#draining = undefined;
  }

  #take(): Waiting[] {
    let count = 0, entries = 0, bytes = 0;
    for (const write of this.#waiting.slice(0, WRITES_PER_COMMIT)) {
      entries += write.entries.length;
      for (const { entry } of write.entries) bytes += entry.bytes.length;
      if (count > 0 && (entries > ENTRIES_PER_COMMIT || bytes > BYTES_PER_COMMIT)) break;
      count++;
    }
    return this.#waiting.splice(0, count);
  }

  async #plan(transaction: Transaction, writes: JournalWrite[]): Promise<boolean> {
    const bySession = Map.groupBy(writes, ({ session }) => storedName(session));
    transaction.notice.sessions = [...bySession.keys()];
    transaction.notice.addresses = [...new Set(writes.flatMap(({ addresses }) => addresses))];
    await Promise.all([...bySession].flatMap(([session, ofSession]) => [
      this.#setEntries(transaction, ofSession.flatMap(({ entries }) => entries)),
      this.#addFilters(transaction, session, ofSession),
    ]));
    return true;
  }

  async #setEntries({ write }: Transaction, entries: JournalWrite["entries"]): Promise<void> {
    for (const sameKey of Map.groupBy(entries, ({ key }) => key.join()).values()) {
      const [{ key, entry }] = sameKey;
      const stored = entry.call && (await this.database.get<Entry>(key)).value;
      write.set(key, sameKey.map(({ entry }) => entry).reduce(later, stored ?? entry));
    }
  }

  async #addFilters(
    { write }: Transaction,
    session: string,
    writes: JournalWrite[],
  ): Promise<void> {
    const last = await lastPage(this.database, session);
    let number = last?.key.at(-1) as number ?? 0;
    const pages = new Map([[number, last?.value.filters ?? []]]);
    for (const { filter } of writes) {
      const bytes = pages.get(number)!.reduce((sum, { length }) => sum + length, 0);
      if (bytes >= PAGE_BYTES) pages.set(++number, []);
      if (filter !== null) pages.get(number)!.push(filter);
    }
    for (const [number, filters] of pages) {
      const page: FilterPage = { session, arrived: Date.now(), filters };
      write.set([...journalKeys(session).filters, number], page);
    }
  }
}

/** A repeat replaces its call. Of two calls on one span, the later stays, whichever came first. */
function later(old: Entry, fresh: Entry): Entry {
  const [a, b] = [old.call, fresh.call];
  if (a === undefined || b === undefined || a.id === b.id) return fresh;
  return a.started > b.started || (a.started === b.started && a.id > b.id) ? old : fresh;
}
