import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { partitionPoint } from "../../model/search/partition_point.ts";
import { free } from "../store/kv/compression.ts";
import { readFilters } from "../store/spans/block_filters.ts";
import { filterTest } from "../store/spans/text_filter.ts";
import type { Store } from "../store/store.ts";

const REMEMBERED_BYTES = 2 * 1024 * 1024;
const FILTERS_PER_READ = [16, 500];

/**
 * The blocks that do not hold a text, from their filters and from reading them. A block never gains
 * text, so this never goes stale, and a live list that repeats its search reads only the new blocks.
 */
export class BlockSieve {
  /** The blocks that are ruled out, in order. */
  readonly #runs: [first: number, last: number][] = [];

  constructor(readonly test: (filter: Uint8Array) => boolean) {}

  get byteLength(): number {
    return 512 + 64 * this.#runs.length;
  }

  /** Whether any block from `first` to `last` may hold the text. */
  mayHold(first: number, last: number = first): boolean {
    const run = this.#runs[partitionPoint(this.#runs, ([, end]) => end < first)];
    return run === undefined || run[0] > first || run[1] < last;
  }

  ruleOut(first: number, last: number = first): void {
    const runs = this.#runs;
    const from = partitionPoint(runs, ([, end]) => end < first - 1);
    const to = partitionPoint(runs, ([start]) => start <= last + 1);
    const joined = runs.slice(from, to);
    runs.splice(from, to - from, [
      Math.min(first, joined[0]?.[0] ?? first),
      Math.max(last, joined.at(-1)?.[1] ?? last),
    ]);
  }
}

const remembered = new WeakMap<Store, LRUCache<string, Sieves>>();

/** The sieves of a search's texts. Filters are read once for all, the latest first, as far as needed. */
export class Sieves {
  readonly sieves: BlockSieve[];
  readonly #oneAtATime = pLimit(1);
  /** The filters between these blocks have been read. */
  #oldest = Number.MAX_SAFE_INTEGER;
  #newest: number | undefined;

  /** Goes on from an earlier search for the same texts, if there was one. */
  static async of(store: Store, texts: readonly string[]): Promise<Sieves> {
    const known = remembered.get(store) ?? new LRUCache<string, Sieves>({
      maxSize: REMEMBERED_BYTES,
      sizeCalculation: ({ sieves }) =>
        sieves.reduce((sum, { byteLength }) => sum + byteLength, 64 * 1024),
    });
    remembered.set(store, known);
    const key = JSON.stringify(texts);
    const sieves = known.get(key) ?? new Sieves(store, texts);
    known.delete(key);
    known.set(key, sieves);
    if (sieves.#newest !== undefined) await sieves.#read({ after: sieves.#newest });
    return sieves;
  }

  private constructor(private readonly store: Store, texts: readonly string[]) {
    this.sieves = texts.map((text) => new BlockSieve(filterTest(text)));
  }

  /** Reads the filters down to this block. */
  cover(block: number, signal?: AbortSignal): Promise<void> | undefined {
    if (this.#oldest <= block) return;
    return this.#oneAtATime(async () => {
      while (this.#oldest > block) {
        signal?.throwIfAborted();
        const limit = FILTERS_PER_READ[this.#newest === undefined ? 0 : 1];
        const firsts = await this.#read({ before: this.#oldest }, limit);
        this.#oldest = firsts.length < limit ? 0 : firsts.at(-1)!;
      }
    });
  }

  /** Returns the first block of each filter. */
  async #read(range: { before: number } | { after: number }, limit?: number): Promise<number[]> {
    const filters = await readFilters(this.store.database, range, limit);
    this.#newest = Math.max(this.#newest ?? 0, filters[0]?.first ?? 0);
    for (const { first, last, bits } of filters) {
      for (const sieve of this.sieves) if (!sieve.test(bits)) sieve.ruleOut(first, last);
      free(bits);
    }
    return filters.map(({ first }) => first);
  }
}
