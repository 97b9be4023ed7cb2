// A stored span comes without its large values. The model reads spans synchronously, so asking for
// such a value throws, and a ValueReader loads it and runs the work again.
import { Pacer } from "./pacer.ts";

/** Values that earlier work needed stay loaded up to this size, as later work often shares them. */
const KEPT_BYTES = 8 * 1024 * 1024;
const READ_AHEAD_BYTES = 4 * 1024 * 1024;

/** A part of a span that is read from the store on demand. */
export interface LazyValue {
  /** The name of the part, such as an attribute's key. Other spans use it for the same part. */
  readonly label: string;
  readonly byteLength: number;
  /** Makes the value readable until the result is disposed of. */
  load(): Promise<Disposable>;
  /** The values with this label in the trace's other spans that are not loaded, the nearest first. */
  similar(): Iterable<LazyValue>;
}

/** Only a `ValueReader` may catch this. */
export class NotLoadedError extends Error {
  override name = "NotLoadedError";

  constructor(readonly value: LazyValue) {
    super(`Cannot read ${value.label} of a stored span outside a ValueReader.`);
  }
}

/**
 * Runs work that reads stored spans, and loads the large values that it turns out to need. Work may
 * run several times, so it must change nothing before its last read of a span. Between two pieces
 * of work, other requests get their turn.
 *
 * @example
 * using reader = new ValueReader(request.signal);
 * const prompts = await reader.map(calls, (span) => inputMessages(span).length);
 */
export class ValueReader implements Disposable {
  readonly #pacer: Pacer;
  /** The loaded values and their sizes, the oldest first. */
  readonly #loaded = new Map<Disposable, number>();
  #loadedBytes = 0;
  /** By label, how many values the present piece of work has had loaded. */
  readonly #misses = new Map<string, number>();

  constructor(signal?: AbortSignal) {
    this.#pacer = new Pacer(signal);
  }

  /** Await each call before the next, because the next may release what this one has loaded. */
  async read<T>(work: () => T): Promise<T> {
    return (await this.map([undefined], work))[0];
  }

  /**
   * Runs `work` for each item separately, so that the values of all items need not fit in memory at
   * once.
   */
  async map<Item, T>(items: readonly Item[], work: (item: Item, index: number) => T): Promise<T[]> {
    const results: T[] = [];
    for (const item of items) {
      // Both allocate, which is much of the time when the items are many and need no values.
      if (this.#loadedBytes > KEPT_BYTES) this.#release(KEPT_BYTES);
      if (this.#misses.size > 0) this.#misses.clear();
      for (const index = results.length; results.length === index;) {
        if (this.#pacer.isDue(true)) await this.#pacer.rest();
        try {
          results.push(work(item, index));
        } catch (error) {
          if (!(error instanceof NotLoadedError)) throw error;
          await this.#load(error.value);
        }
      }
    }
    return results;
  }

  [Symbol.dispose](): void {
    this.#release(-1);
  }

  /**
   * Work that keeps asking for one label probably wants it of every span, so each load reads twice
   * as many.
   */
  async #load(missed: LazyValue): Promise<void> {
    const earlier = this.#misses.get(missed.label) ?? 0;
    const values = [missed];
    let bytes = 0;
    for (const value of earlier > 1 ? missed.similar() : []) {
      if (values.length > earlier || (bytes += value.byteLength) > READ_AHEAD_BYTES) break;
      values.push(value);
    }
    this.#misses.set(missed.label, earlier + values.length);
    for (const value of values) {
      if (this.#pacer.isDue(true)) await this.#pacer.rest();
      this.#loaded.set(await value.load(), value.byteLength);
      this.#loadedBytes += value.byteLength;
    }
  }

  #release(keptBytes: number): void {
    for (const [lease, bytes] of this.#loaded) {
      if (this.#loadedBytes <= keptBytes) return;
      lease[Symbol.dispose]();
      this.#loaded.delete(lease);
      this.#loadedBytes -= bytes;
    }
  }
}

/** Runs one piece of work that reads stored spans. See {@link ValueReader}. */
export async function readValues<T>(work: () => T, signal?: AbortSignal): Promise<T> {
  const reader = new ValueReader(signal);
  // The testing entry loads this file on Node 20, which cannot parse `using`.
  try {
    return await reader.read(work);
  } finally {
    reader[Symbol.dispose]();
  }
}
