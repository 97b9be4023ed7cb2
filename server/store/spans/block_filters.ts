// One text filter covers a run of blocks, since most blocks are too small to be worth their own.
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { countBytes } from "../log/stored_bytes.ts";
import type { Block } from "./block.ts";
import { readBlock } from "./block_reader.ts";
import { buildFilter } from "./text_filter.ts";

/** A search that finds a word in the filter reads this much. */
const GROUP_BYTES = 192 * 1024;
const GROUP_BLOCKS = 32;

/** Stored under the id of its first block. A block that no filter covers may hold any text. */
export interface BlockFilter {
  last: number;
  bits: Uint8Array;
}

/** The filter of some blocks, and the traces whose text it tells of. */
export interface DueFilter {
  first: number;
  last: number;
  traceIds: Set<string>;
  /** The bytes that it covers. */
  texts: Uint8Array[];
  /** Set once it is built. */
  bits?: Uint8Array;
}

/** Gathers a writer's blocks until they are worth a filter. */
export class FilterGroup {
  #blocks: [id: number, block: Block][] = [];
  #bytes = 0;

  /** Returns the filters that are due. The block's memory is the group's from now on. */
  add(id: number, block: Block): DueFilter[] {
    // The ids between may be another writer's.
    const ready = this.#blocks.at(-1)?.[0] === id - 1 ? [] : this.finish();
    this.#blocks.push([id, block]);
    this.#bytes += block.stubs.length + block.text.length;
    const isFull = this.#bytes >= GROUP_BYTES || this.#blocks.length >= GROUP_BLOCKS;
    return isFull ? [...ready, ...this.finish()] : ready;
  }

  finish(): DueFilter[] {
    const blocks = this.#blocks.map(([, block]) => block);
    if (blocks.length === 0) return [];
    const traceIds = new Set(blocks.flatMap(({ pieces }) => pieces.map(({ traceId }) => traceId)));
    const [[first], [last]] = [this.#blocks[0], this.#blocks.at(-1)!];
    this.#blocks = [];
    this.#bytes = 0;
    return [{ first, last, traceIds, texts: textsOf(blocks) }];
  }

  /** Leaves the blocks without a filter if it would tell of a deleted trace's text. */
  forget(isDeleted: (traceId: string) => boolean): void {
    if (this.#blocks.some(([, { pieces }]) => pieces.some(({ traceId }) => isDeleted(traceId)))) {
      this.#blocks = [];
      this.#bytes = 0;
    }
  }
}

function textsOf(blocks: readonly Block[]): Uint8Array[] {
  return blocks.flatMap(({ stubs, text }) => [stubs, text]);
}

/** Returns how many bytes it stores. */
export function setFilter(
  write: Deno.AtomicOperation,
  { first, last, bits }: Pick<DueFilter, "first" | "last" | "bits">,
): number {
  write.set(
    keys.filter(first),
    { last, bits: bits! } satisfies BlockFilter,
  );
  return bits!.length;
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
      const bits = left.length > 0 ? buildFilter(textsOf(left)) : undefined;
      if (bits) setFilter(write, { first: key[1] as number, last, bits });
      else write.delete(key);
      countBytes(write, (bits?.length ?? 0) - entry.value.bits.length);
      if ((await database.commit(write)).ok) renewedTo = last;
    }
  }
}
