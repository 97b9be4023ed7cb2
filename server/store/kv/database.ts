import { setTimeout as delay } from "node:timers/promises";
import { StoreUnavailableError, WriteTooLargeError } from "./errors.ts";

const KEYS_PER_READ = 10;
const ROWS_PER_READ = 500;
const DELETIONS_PER_COMMIT = 256;
const PATIENCE_MS = 5000;
const ATTEMPTS = 100;

export interface OpenedKv {
  kv: Deno.Kv;
  /** For a file, a second connection: on the first, reads would wait behind commits. */
  reader: Deno.Kv;
  /** The file's absolute path, when the database is a file. */
  file: string | null;
  remote: boolean;
}

export interface ListOptions {
  limit?: number;
  reverse?: boolean;
  /** Rows to fetch at a time. Only one fetch is a snapshot. */
  batchSize?: number;
}

/** Deno KV without its read limits, and with failures that say whether to try again. */
export class Database {
  readonly #kv: Deno.Kv;
  readonly #reader: Deno.Kv;
  readonly #remote: boolean;

  constructor({ kv, reader, remote }: OpenedKv) {
    this.#reader = reader;
    this.#kv = kv;
    this.#remote = remote;
  }

  get<T>(key: Deno.KvKey): Promise<Deno.KvEntryMaybe<T>> {
    return this.#guarded(() => this.#reader.get<T>(key));
  }

  /** Each ten keys are one snapshot. */
  async getMany<T>(keys: readonly Deno.KvKey[]): Promise<Deno.KvEntryMaybe<T>[]> {
    const reads: Promise<Deno.KvEntryMaybe<T>[]>[] = [];
    for (let from = 0; from < keys.length; from += KEYS_PER_READ) {
      reads.push(
        this.#guarded(() => this.#reader.getMany<T[]>(keys.slice(from, from + KEYS_PER_READ))),
      );
    }
    return (await Promise.all(reads)).flat();
  }

  /** The value of each key, or null. */
  async getValues<T>(keys: readonly Deno.KvKey[]): Promise<(T | null)[]> {
    return (await this.getMany<T>(keys)).map(({ value }) => value);
  }

  async *scan<T>(
    selector: Deno.KvListSelector,
    options?: ListOptions,
  ): AsyncGenerator<Deno.KvEntry<T>> {
    for await (const entries of this.batches<T>(selector, options)) yield* entries;
  }

  async list<T>(selector: Deno.KvListSelector, options?: ListOptions): Promise<Deno.KvEntry<T>[]> {
    return (await Array.fromAsync(this.batches<T>(selector, options))).flat();
  }

  async *batches<T>(
    selector: Deno.KvListSelector,
    { limit: left = Infinity, reverse, batchSize = ROWS_PER_READ }: ListOptions = {},
  ): AsyncGenerator<Deno.KvEntry<T>[]> {
    for (let cursor: string | undefined; left > 0; left -= batchSize) {
      const limit = Math.min(left, batchSize);
      const entries = await this.#guarded(async () => {
        const rows = this.#reader.list<T>(selector, { limit, batchSize: limit, reverse, cursor });
        const entries = await Array.fromAsync(rows);
        cursor = rows.cursor;
        return entries;
      });
      yield entries;
      if (entries.length < limit) return;
    }
  }

  atomic(): Deno.AtomicOperation {
    return this.#kv.atomic();
  }

  commit(write: Deno.AtomicOperation): Promise<Deno.KvCommitResult | Deno.KvCommitError> {
    return this.#guarded(() => write.commit());
  }

  /** Deletes every key under the prefix, a bounded number at a time. */
  async deletePrefix(prefix: Deno.KvKey): Promise<void> {
    for (let rows; (rows = await this.list({ prefix }, { limit: 32 })).length > 0;) {
      await this.deleteRows(rows);
    }
  }

  /** Deletes the rows, a bounded number at a time. */
  async deleteRows(rows: readonly { key: Deno.KvKey }[]): Promise<void> {
    for (let from = 0; from < rows.length; from += DELETIONS_PER_COMMIT) {
      const write = this.atomic();
      for (const { key } of rows.slice(from, from + DELETIONS_PER_COMMIT)) write.delete(key);
      await this.commit(write);
    }
  }

  watch(key: Deno.KvKey): ReadableStream<unknown> {
    return this.#kv.watch([key]);
  }

  close(): void {
    for (const kv of new Set([this.#reader, this.#kv])) kv.close();
  }

  #guarded<T>(operation: () => Promise<T>): Promise<T> {
    const result = whenUnlocked(operation);
    return (this.#remote ? inTime(result) : result).catch((cause) =>
      Promise.reject(storeError(cause))
    );
  }
}

/** Runs a conditional commit until no other process gets in first. */
export async function untilCommitted(attempt: () => Promise<boolean>): Promise<void> {
  for (let count = 1; count <= ATTEMPTS; count++) {
    if (await attempt()) return;
    await delay(Math.random() * Math.min(count - 1, 30));
  }
  throw new StoreUnavailableError("The database is busy with other writers.");
}

/** SQLite refuses at once, having done nothing, while another process writes to the file. */
export async function whenUnlocked<T>(operation: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS;; await delay(Math.random() * 8)) {
    try {
      return await operation();
    } catch (error) {
      if (!/database is locked/.test(String(error)) || Date.now() > deadline) throw error;
    }
  }
}

/** Deno's KV Connect client retries for ever, and senders need an answer. */
export async function inTime<T>(result: Promise<T>): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Error("it does not answer")), PATIENCE_MS);
  try {
    return await Promise.race([result, late]);
  } finally {
    clearTimeout(timer);
  }
}

function storeError(cause: unknown): Error {
  const { message } = cause as Error;
  return cause instanceof TypeError && /too (?:large|many)/i.test(message)
    ? new WriteTooLargeError(message, { cause })
    : new StoreUnavailableError(`The database is unavailable: ${message}`, { cause });
}
