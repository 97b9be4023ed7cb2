import { StoreUnavailableError, WriteTooLargeError } from "./errors.ts";

const KEYS_PER_READ = 10;
const ROWS_PER_READ = 500;

export interface ListOptions {
  limit?: number;
  reverse?: boolean;
  /** Rows to fetch at a time. Only one fetch is a snapshot. */
  batchSize?: number;
}

/** Deno KV without its read limits, and with failures that say whether to try again. */
export class Database {
  readonly #kv: Deno.Kv;

  constructor(kv: Deno.Kv) {
    this.#kv = kv;
  }

  get<T>(key: Deno.KvKey): Promise<Deno.KvEntryMaybe<T>> {
    return guarded(() => this.#kv.get<T>(key));
  }

  /** The value of each key, or null. */
  async getValues<T>(keys: readonly Deno.KvKey[]): Promise<(T | null)[]> {
    const reads: Promise<Deno.KvEntryMaybe<T>[]>[] = [];
    for (let from = 0; from < keys.length; from += KEYS_PER_READ) {
      reads.push(guarded(() => this.#kv.getMany<T[]>(keys.slice(from, from + KEYS_PER_READ))));
    }
    return (await Promise.all(reads)).flatMap((entries) => entries.map(({ value }) => value));
  }

  async *scan<T>(
    selector: Deno.KvListSelector,
    options: ListOptions = {},
  ): AsyncGenerator<Deno.KvEntry<T>> {
    const batchSize = Math.min(options.limit ?? Infinity, options.batchSize ?? ROWS_PER_READ);
    try {
      yield* this.#kv.list<T>(selector, { ...options, batchSize });
    } catch (cause) {
      throw storeError(cause);
    }
  }

  list<T>(selector: Deno.KvListSelector, options?: ListOptions): Promise<Deno.KvEntry<T>[]> {
    return Array.fromAsync(this.scan<T>(selector, options));
  }

  atomic(): Deno.AtomicOperation {
    return this.#kv.atomic();
  }

  commit(write: Deno.AtomicOperation): Promise<Deno.KvCommitResult | Deno.KvCommitError> {
    return guarded(() => write.commit());
  }

  /** Deletes every key under the prefix, a bounded number at a time. */
  async deletePrefix(prefix: Deno.KvKey): Promise<void> {
    for (let rows; (rows = await this.list({ prefix }, { limit: 32 })).length > 0;) {
      await this.commit(rows.reduce((write, { key }) => write.delete(key), this.atomic()));
    }
  }

  watch(key: Deno.KvKey): ReadableStream<unknown> {
    return this.#kv.watch([key]);
  }

  close(): void {
    this.#kv.close();
  }
}

async function guarded<T>(operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (cause) {
    throw storeError(cause);
  }
}

function storeError(cause: unknown): Error {
  const { message } = cause as Error;
  return cause instanceof TypeError && /too (?:large|many)/i.test(message)
    ? new WriteTooLargeError(message, { cause })
    : new StoreUnavailableError(`The database is unavailable: ${message}`, { cause });
}
