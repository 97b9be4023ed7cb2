import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import type { Database } from "./database.ts";
import { StoreUnavailableError } from "./errors.ts";
import { keys, splitIds, toBytes } from "./keys.ts";

const KEPT_CHANGES = 4096;
const ATTEMPTS = 100;

interface Head {
  version: number;
  lastBlock: number;
}

export interface Transaction {
  readonly write: Deno.AtomicOperation;
  /** The version that the store has once this is committed. */
  readonly version: number;
  /** The traces that readers should look at again. */
  readonly changed: Set<string>;
  newBlockId(): number;
}

export interface Changes {
  version: number;
  /** Null when so much has changed that the reader should assume everything has. */
  traceIds: ReadonlySet<string> | null;
}

/**
 * Puts the changes of all server processes in one order. Each commit checks and advances a single
 * key, so whatever a transaction has read still holds when it commits, however many rows it read.
 */
export class Ledger extends EventTarget {
  readonly #database: Database;
  readonly #oneAtATime = pLimit(1);
  /** Saves a read. When it is stale, the commit's check fails. */
  #head: Deno.KvEntryMaybe<Head> | undefined;

  constructor(database: Database) {
    super();
    this.#database = database;
  }

  /** Runs `plan`, again if another process got in first, and commits unless it returns false. */
  transact(plan: (transaction: Transaction) => Promise<boolean> | boolean): Promise<void> {
    return this.#oneAtATime(async () => {
      for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
        if (await this.#attempt(plan)) return;
        await delay(Math.random() * Math.min(attempt, 30));
      }
      throw new StoreUnavailableError("The database is busy with other writers.");
    });
  }

  async #attempt(plan: (transaction: Transaction) => Promise<boolean> | boolean): Promise<boolean> {
    const before = this.#head ??= await this.#database.get<Head>(keys.head);
    const head = {
      version: (before.value?.version ?? 0) + 1,
      lastBlock: before.value?.lastBlock ?? 0,
    };
    const write = this.#database.atomic().check(before);
    const changed = new Set<string>();
    const newBlockId = (): number => ++head.lastBlock;
    if (!await plan({ write, version: head.version, changed, newBlockId })) {
      // No commit will check that the plan's reasons for doing nothing still hold.
      this.#head = await this.#database.get<Head>(keys.head);
      return this.#head.versionstamp === before.versionstamp;
    }

    write.set(keys.head, head).set(keys.change(head.version), toBytes([...changed].join("")));
    if (head.version > KEPT_CHANGES) write.delete(keys.change(head.version - KEPT_CHANGES));
    this.#head = undefined;
    const result = await this.#database.commit(write);
    if (!result.ok) return false;
    this.#head = { key: keys.head, value: head, versionstamp: result.versionstamp };
    this.dispatchEvent(new Event("commit"));
    return true;
  }

  async getVersion(): Promise<number> {
    return (await this.#database.get<Head>(keys.head)).value?.version ?? 0;
  }

  /** What has changed since a version. */
  async getChanges(after: number): Promise<Changes> {
    // From the reader's own version on: if that row is missing, later ones may be too.
    const rows = await this.#database.list<Uint8Array>({
      prefix: keys.changes,
      start: keys.change(after),
    });
    const versionOf = (row: Deno.KvEntry<unknown>): number => row.key[1] as number;
    if (rows.length === 0) {
      return after === 0 ? { version: 0, traceIds: new Set() } : await this.#everything();
    }
    const version = versionOf(rows.at(-1)!);
    const first = Math.max(after, 1);
    if (versionOf(rows[0]) !== first || version - first + 1 !== rows.length) {
      return { version, traceIds: null };
    }
    const later = rows.filter((row) => versionOf(row) > after);
    return { version, traceIds: new Set(later.flatMap(({ value }) => splitIds(value, 16))) };
  }

  async #everything(): Promise<Changes> {
    return { version: await this.getVersion(), traceIds: null };
  }
}
