// One text filter covers a run of blocks, since most blocks are too small to be worth their own.
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { countBytes } from "../log/stored_bytes.ts";
import type { Block, Piece } from "./block.ts";
import { readBlock } from "./block_reader.ts";
import { buildFilter, mergeFilter, shrinkFilter } from "./text_filter.ts";

/** A search that finds a word in the filter reads this much. */
const GROUP_BYTES = 192 * 1024;
const GROUP_BLOCKS = 32;

/** Stored under the id of its first block. A block that no filter covers may hold any text. */
export interface BlockFilter {
  last: number;
  bits: Uint8Array;
}

/** A filter that is ready to be stored, and the traces whose text it covers. */
export interface NewFilter extends BlockFilter {
  first: number;
  traceIds: Set<string>;
}

/** What a filter needs to know of a block. */
export interface FilteredBlock {
  id: number;
  pieces: readonly Piece[];
  /** The size of its stubs and text, uncompressed. */
  plainBytes: number;
  /** Its own filter, at full size. */
  bits: Uint8Array;
}

/** Merges the filters of a writer's consecutive blocks until they are worth storing. */
export class FilterGroup {
  #filter: NewFilter | undefined;
  #bytes = 0;

  /** Returns the filters that are now complete. */
  add({ id, pieces, plainBytes, bits }: FilteredBlock): NewFilter[] {
    // The ids between may be another writer's.
    const complete = this.#filter?.last === id - 1 ? [] : this.finish();
    if (this.#filter) mergeFilter(this.#filter.bits, bits);
    const filter = this.#filter ??= { first: id, last: id, bits, traceIds: new Set() };
    filter.last = id;
    for (const { traceId } of pieces) filter.traceIds.add(traceId);
    this.#bytes += plainBytes;
    const isFull = this.#bytes >= GROUP_BYTES || id - filter.first + 1 >= GROUP_BLOCKS;
    return isFull ? [...complete, ...this.finish()] : complete;
  }

  finish(): NewFilter[] {
    const filter = this.#filter;
    this.#clear();
    return filter ? [{ ...filter, bits: shrinkFilter(filter.bits) }] : [];
  }

  /** Leaves the blocks without a filter if it would cover a deleted trace's text. */
  forget(isDeleted: (traceId: string) => boolean): void {
    if (this.#filter?.traceIds.values().some(isDeleted)) this.#clear();
  }

  #clear(): void {
    this.#filter = undefined;
    this.#bytes = 0;
  }
}

/** Returns how many bytes it stores. */
export function setFilter(
  write: Deno.AtomicOperation,
  { first, last, bits }: BlockFilter & { first: number },
): number {
  write.set(keys.filter(first), { last, bits } satisfies BlockFilter);
  return bits.length;
}

/** The stored filters, the latest first, from before a block on or after one. None, if one is damaged. */
export async function readFilters(
  database: Database,
  range: { before: number } | { after: number },
  limit?: number,
): Promise<(BlockFilter & { first: number })[]> {
  const bound = "before" in range
    ? { end: keys.filter(range.before) }
    : { start: keys.filter(range.after + 1) };
  const entries = await database.list<BlockFilter>({ prefix: keys.filters, ...bound }, {
    limit,
    reverse: true,
  }).catch(database.unlessDamaged) ?? [];
  return entries.map(({ key, value }) => ({ ...value, first: key[1] as number }));
}

/** Makes the filters of these blocks again from what the blocks hold now. */
export async function renewFilters(database: Database, ids: readonly number[]): Promise<void> {
  let renewedTo = 0;
  for (const id of ids.toSorted((a, b) => a - b)) {
    while (id > renewedTo) {
      const [entry] = await database.list<BlockFilter>(
        { prefix: keys.filters, end: keys.filter(id + 1) },
        { limit: 1, reverse: true },
      );
      if (entry === undefined || entry.value.last < id) break;
      const { key, value: { last } } = entry;
      using blocks = new DisposableStack();
      const left: Block[] = [];
      for (let other = key[1] as number; other <= last; other++) {
        const read = await readBlock(database, other);
        if (read) left.push(blocks.use(read.block));
      }
      const write = database.atomic().check(entry);
      const texts = left.flatMap(({ stubs, text }) => [stubs, text]);
      const bits = left.length > 0 ? buildFilter(texts) : undefined;
      if (bits) setFilter(write, { first: key[1] as number, last, bits });
      else write.delete(key);
      countBytes(write, (bits?.length ?? 0) - entry.value.bits.length);
      if ((await database.commit(write)).ok) renewedTo = last;
    }
  }
}
