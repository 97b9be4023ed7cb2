import { LRUCache } from "lru-cache";
import type { Store } from "../store/store.ts";

const REMEMBERED_TEXTS = 32;

/** By text, the blocks that do not hold it. A block never gains text, so this never goes stale. */
const clearedIn = new WeakMap<Store, LRUCache<string, Set<number>>>();

function clearedBlocks(store: Store, text: string): Set<number> {
  const known = clearedIn.get(store) ?? new LRUCache({ max: REMEMBERED_TEXTS });
  clearedIn.set(store, known);
  if (!known.has(text)) {
    // While a word is being typed, what lacks its beginning lacks all of it.
    const parts = [...known].filter(([part]) => text.includes(part));
    known.set(text, parts.reduce((all, [, blocks]) => all.union(blocks), new Set<number>()));
  }
  return known.get(text)!;
}

/**
 * Tells which blocks may hold a search's texts, from the blocks' filters and from earlier searches.
 * A live list repeats its search at every change, and so reads only the new blocks.
 */
export class BlockSieve {
  readonly #cleared: Set<number>[];
  #candidates: Set<number>[] | undefined;

  constructor(private readonly store: Store, private readonly texts: readonly string[]) {
    this.#cleared = texts.map((text) => clearedBlocks(store, text));
  }

  /** Until this is called, only earlier searches rule blocks out. */
  async readFilters(signal?: AbortSignal): Promise<void> {
    this.#candidates ??= await this.store.blocks.candidates(this.texts, signal);
  }

  /** The block must have been committed before the filters were read. */
  mayHold(block: number, text: number): boolean {
    if (this.#candidates?.[text].has(block) === false) this.clear(block, text);
    return !this.#cleared[text].has(block);
  }

  clear(block: number, text: number): void {
    this.#cleared[text].add(block);
  }
}
