import { setTimeout as delay } from "node:timers/promises";
import type { DatabaseFile } from "../file/database_file.ts";
import {
  DamagedError,
  DiskFullError,
  StoreUnavailableError,
  WriteTooLargeError,
} from "./errors.ts";
import { DATABASE_TIMEOUT_MS, whenUnlocked } from "./unlocked.ts";
import { decodeEntry, encodeValue } from "./values.ts";

const KEYS_PER_READ = 10;
const ROWS_PER_READ = 500;
const DELETIONS_PER_COMMIT = 256;
const ATTEMPTS = 100;

export interface OpenedKv {
  kv: Deno.Kv;
  /**
   * For a file this is a second connection, because on the first one reads would wait for commits.
   */
  reader: Deno.Kv;
  file: DatabaseFile | null;
  remote: boolean;
}

export interface ListOptions {
  limit?: number;
  reverse?: boolean;
  /** How many rows to fetch at a time. Only the rows of one fetch are a consistent snapshot. */
  batchSize?: number;
}

/** Wraps Deno KV. It reads any number of keys, and its errors say whether to try again. */
export class Database {
  readonly file: DatabaseFile | null;
  readonly isRemote: boolean;
  /** How many keys one commit may check. Deno KV allows 100, and denokv only 10. */
  readonly maxChecks: number;
  /** How often this process has skipped damaged data. */
  damageCount = 0;
  readonly #kv: Deno.Kv;
  readonly #reader: Deno.Kv;

  constructor({ kv, reader, file, remote }: OpenedKv) {
    this.file = file;
    this.maxChecks = remote ? 10 : 100;
    this.#reader = reader;
    this.#kv = kv;
    this.isRemote = remote;
  }

  get<T>(key: Deno.KvKey): Promise<Deno.KvEntryMaybe<T>> {
    return this.#call(() => this.#reader.get<T>(key)).then(decodeEntry);
  }

  /** Reads any number of keys. Only each group of ten is a consistent snapshot. */
  async getMany<T>(keys: readonly Deno.KvKey[]): Promise<Deno.KvEntryMaybe<T>[]> {
    const reads: Promise<Deno.KvEntryMaybe<T>[]>[] = [];
    for (let from = 0; from < keys.length; from += KEYS_PER_READ) {
      reads.push(
        this.#call(() => this.#reader.getMany<T[]>(keys.slice(from, from + KEYS_PER_READ))),
      );
    }
    return (await Promise.all(reads)).flat().map(decodeEntry);
  }

  /** As {@link getMany}, with `undefined` for a key that is damaged. */
  async getReadable<T>(keys: readonly Deno.KvKey[]): Promise<(Deno.KvEntryMaybe<T> | undefined)[]> {
    return await this.getMany<T>(keys).catch(this.unlessDamaged) ??
      await Promise.all(keys.map((key) => this.get<T>(key).catch(this.unlessDamaged)));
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
    let cursor: string | undefined;
    for (; left > 0; left -= batchSize) {
      const limit = Math.min(left, batchSize);
      const batch = await this.#read<T>(selector, { limit, reverse, cursor });
      cursor = batch.cursor;
      yield batch.entries;
      if (batch.entries.length < limit) return;
    }
  }

  /**
   * Calls `visit` for each row of a range that is not damaged. When a read fails, it reads smaller
   * batches up to the damage, and then does the same from the other end. Returns false if some rows
   * could not be reached, in which case others may have been visited twice.
   */
  async visitReadable<T>(
    selector: Deno.KvListSelector,
    visit: (entry: Deno.KvEntry<T>) => void,
    batchSize: number = ROWS_PER_READ,
  ): Promise<boolean> {
    for (const reverse of [false, true]) {
      let cursor: string | undefined;
      for (let limit = batchSize; limit >= 1;) {
        const batch = await this.#read<T>(selector, { limit, reverse, cursor })
          .catch(this.unlessDamaged);
        batch?.entries.forEach((entry) => visit(entry));
        if (batch === undefined) limit >>= 1;
        else if (batch.entries.length < limit) return true;
        else cursor = batch.cursor;
      }
    }
    return false;
  }

  /** Counts damage that was skipped, and prints a warning the first time. */
  reportDamage({ message }: DamagedError = new DamagedError()): void {
    if (this.damageCount++ === 0) console.error(`nodeartifact: ${message}`);
  }

  /** A `catch` handler that reports damage and lets the work go on. It rethrows any other error. */
  readonly unlessDamaged = (error: unknown): undefined => {
    if (!(error instanceof DamagedError)) throw error;
    this.reportDamage(error);
  };

  atomic(): Deno.AtomicOperation {
    const write = this.#kv.atomic();
    const set = write.set.bind(write);
    write.set = (key, value, options) => set(key, encodeValue(key, value), options);
    return write;
  }

  /**
   * Call this before a commit that adds data. It throws once the disk has only the space left that
   * deleting needs.
   */
  async assertDiskSpace(): Promise<void> {
    if (this.file && !await this.#call(() => this.file!.hasDiskSpace())) throw new DiskFullError();
  }

  async commit(write: Deno.AtomicOperation): Promise<Deno.KvCommitResult | Deno.KvCommitError> {
    await this.file?.beforeCommit();
    try {
      return await this.#call(() => write.commit());
    } catch (error) {
      if (!(error instanceof DiskFullError && this.file)) throw error;
      this.file.freeDiskSpace();
      return await this.#call(() => write.commit());
    }
  }

  /** Returns the space of deleted data to the disk. If that fails, later writes reuse the space. */
  async shrink(): Promise<void> {
    await this.file?.shrink().catch(() => {});
  }

  /** Deletes every key under the prefix, a bounded number at a time. */
  async deletePrefix(prefix: Deno.KvKey): Promise<void> {
    for (;;) {
      const rows = await this.list({ prefix }, { limit: 32 });
      if (rows.length === 0) return;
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
    this.file?.close();
  }

  #read<T>(
    selector: Deno.KvListSelector,
    options: Deno.KvListOptions & { limit: number },
  ): Promise<{ entries: Deno.KvEntry<T>[]; cursor: string }> {
    return this.#call(async () => {
      const rows = this.#reader.list<T>(selector, { ...options, batchSize: options.limit });
      return { entries: (await Array.fromAsync(rows)).map(decodeEntry), cursor: rows.cursor };
    });
  }

  #call<T>(operation: () => Promise<T>): Promise<T> {
    const result = whenUnlocked(operation);
    return (this.isRemote ? withTimeout(result) : result).catch((cause) =>
      Promise.reject(storeError(cause))
    );
  }
}

/** Repeats a conditional commit until it succeeds, with a random and growing delay in between. */
export async function untilCommitted(attempt: () => Promise<boolean>): Promise<void> {
  for (let count = 1; count <= ATTEMPTS; count++) {
    if (await attempt()) return;
    await delay(Math.random() * Math.min(count - 1, 30));
  }
  throw new StoreUnavailableError("The database is busy with other writers.");
}

/** Deno's KV Connect client retries for ever, and senders need an answer. */
export async function withTimeout<T>(result: Promise<T>): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Error("it does not answer")), DATABASE_TIMEOUT_MS);
  try {
    return await Promise.race([result, late]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Turns an error of Deno KV into one of the store's. It goes by the message, as they have no codes.
 */
export function storeError(cause: unknown): Error {
  const { message } = cause as Error;
  if (cause instanceof DamagedError) return cause;
  if (/malformed|could not deserialize/i.test(message)) return new DamagedError({ cause });
  if (/disk is full|no space left/i.test(message)) return new DiskFullError({ cause });
  return cause instanceof TypeError && /too (?:large|many)/i.test(message)
    ? new WriteTooLargeError(message, { cause })
    : new StoreUnavailableError(`The database is unavailable: ${message}`, { cause });
}
