import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { partitionPoint } from "../../model/search/partition_point.ts";
import { free } from "../store/kv/compression.ts";
import { readFilters } from "../store/spans/block_filters.ts";
import { filterTest } from "../store/spans/text_filter.ts";
import type { Store } from "../store/store.ts";

const REMEMBERED_BYTES = 2 * 1024 * 1024;
/** The first read is small, because the newest blocks often fill a page of results. */
const FIRST_FILTERS = 16, FILTERS_PER_READ = 500;

/**
 * The blocks that may hold a text: all but those that a filter or a reading has ruled out. A block
 * never gains text, so a live list that repeats its search has to read only the new blocks.
 */
export class BlockCandidates {
  /** The ranges of blocks that are ruled out, in order. */
  readonly #ruledOut: [first: number, last: number][] = [];
  /** The range that was found last. A trace's pieces, and its neighbours', are mostly in one. */
  #latest: [first: number, last: number] = [0, -1];

  constructor(readonly test: (filter: Uint8Array) => boolean) {}

  get byteLength(): number {
    return 512 + 64 * this.#ruledOut.length;
  }

  /** Whether any block from `first` to `last` may hold the text. */
  mayHold(first: number, last: number = first): boolean {
    if (this.#latest[0] <= first && last <= this.#latest[1]) return false;
    const range = this.#ruledOut[this.#firstReaching(first)];
    if (range === undefined || range[0] > first || range[1] < last) return true;
    this.#latest = range;
    return false;
  }

  /** The blocks from `first` to `last` that may hold the text. */
  *within(first: number, last: number): Generator<number> {
    for (let id = first, at = this.#firstReaching(first); id <= last; id++) {
      if (this.#ruledOut[at]?.[0] <= id) id = this.#ruledOut[at++][1];
      else yield id;
    }
  }

  ruleOut(first: number, last: number = first): void {
    const ranges = this.#ruledOut;
    const from = this.#firstReaching(first - 1);
    const to = partitionPoint(ranges, ([start]) => start <= last + 1);
    const joined = ranges.slice(from, to);
    ranges.splice(from, to - from, [
      Math.min(first, joined[0]?.[0] ?? first),
      Math.max(last, joined.at(-1)?.[1] ?? last),
    ]);
  }

  /** The index of the first range that ends at this block or later. */
  #firstReaching(id: number): number {
    return partitionPoint(this.#ruledOut, (range) => range[1] < id);
  }
}

const remembered = new WeakMap<Store, LRUCache<string, FilterScan>>();

/** Reads the stored filters, newest first and only as far as needed, for all of a search's texts. */
export class FilterScan {
  /** One for each text. */
  readonly candidates: BlockCandidates[];
  readonly #oneAtATime = pLimit(1);
  /** The filters between these blocks have been read. */
  #oldest = Number.MAX_SAFE_INTEGER;
  #newest: number | undefined;

  /** Goes on from an earlier search for the same texts, if there was one. */
  static async of(store: Store, texts: readonly string[]): Promise<FilterScan> {
    const known = remembered.get(store) ?? new LRUCache<string, FilterScan>({
      maxSize: REMEMBERED_BYTES,
      sizeCalculation: ({ candidates }) =>
        candidates.reduce((sum, { byteLength }) => sum + byteLength, 64 * 1024),
    });
    remembered.set(store, known);
    const key = JSON.stringify(texts);
    const scan = known.get(key) ?? new FilterScan(store, texts);
    // The cache measures an entry only when it is new, and this one may have grown.
    known.delete(key);
    known.set(key, scan);
    if (scan.#newest !== undefined) await scan.#read({ after: scan.#newest });
    return scan;
  }

  private constructor(private readonly store: Store, texts: readonly string[]) {
    this.candidates = texts.map((text) => new BlockCandidates(filterTest(text)));
  }

  /** Reads the filters down to this block. */
  readDownTo(block: number, signal?: AbortSignal): Promise<void> | undefined {
    if (this.#oldest <= block) return;
    return this.#oneAtATime(async () => {
      while (this.#oldest > block) {
        signal?.throwIfAborted();
        const limit = this.#newest === undefined ? FIRST_FILTERS : FILTERS_PER_READ;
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
      for (const blocks of this.candidates) if (!blocks.test(bits)) blocks.ruleOut(first, last);
      free(bits);
    }
    return filters.map(({ first }) => first);
  }
}
