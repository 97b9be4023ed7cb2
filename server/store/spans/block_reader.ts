import { Buffer } from "node:buffer";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { Pacer } from "../../../model/span/pacer.ts";
import { free } from "../kv/compression.ts";
import type { Database } from "../kv/database.ts";
import { DamagedError } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import {
  blockOf,
  PackedBlock,
  PIECES_PER_BLOCK,
  type Ranges,
  storedLength,
  stubsEnd,
  textOf,
} from "./block.ts";

const CACHED_BLOCK_BYTES = 8 * 1024 * 1024;
const CACHED_TEXT_BYTES = 8 * 1024 * 1024;
/** Several reads are under way at once, so that one waits while another's blocks are opened. */
const BLOCKS_PER_READ = 20, READS_AT_ONCE = 4;
/** A block has fewer parts than this, so one read sees a rewrite whole or not at all. */
const PARTS_PER_READ = 16;

/** A piece's text, in memory of its own. */
export interface PieceText {
  bytes: Uint8Array;
  kept: Ranges | null;
}

export interface ReadOptions {
  /** A damaged block reads as one that does not exist, where it would throw a `DamagedError`. */
  skipsDamaged?: boolean;
}

export interface ReaderOptions extends ReadOptions {
  cachedBytes?: number;
}

/**
 * Reads and caches blocks. A block changes only by losing what no trace uses, so a cached copy
 * never goes stale.
 */
export class BlockReader implements Disposable {
  /** How often a damaged block has been skipped. */
  skipped = 0;
  readonly #blocks: LRUCache<number, PackedBlock>;
  /**
   * Texts are cached apart from their blocks, because a model call uses a little of many blocks.
   */
  readonly #texts = new LRUCache<number, PieceText>({
    maxSize: CACHED_TEXT_BYTES,
    sizeCalculation: ({ bytes }) => bytes.length + 256,
  });

  /** For each block that is being read, the end of that read. */
  readonly #reading = new Map<number, Promise<unknown>>();

  constructor(private readonly database: Database, private readonly options: ReaderOptions = {}) {
    this.#blocks = new LRUCache({
      maxSize: options.cachedBytes ?? CACHED_BLOCK_BYTES,
      sizeCalculation: ({ byteLength }) => byteLength + 512,
      dispose: (block) => block[Symbol.dispose](),
    });
  }

  /** Frees its memory at once. It can still be used. */
  [Symbol.dispose](): void {
    this.#blocks.clear();
    this.#texts.clear();
  }

  /** Shows each block that exists to `visit`, in any order. Its memory may be freed right after. */
  async visit(
    ids: Iterable<number>,
    needs: "stubs" | "text",
    visit: (block: PackedBlock) => void,
    { skipsDamaged }: ReadOptions = this.options,
  ): Promise<void> {
    const skipDamaged = (error: unknown): undefined => {
      this.database.unlessDamaged(error);
      if (!skipsDamaged) throw error;
      this.skipped++;
    };
    // A block's text is decompressed during the visit, and may turn out to be damaged only then.
    const show = (block: PackedBlock): void => {
      try {
        visit(block);
      } catch (error) {
        skipDamaged(error);
      }
    };
    const pacer = new Pacer();
    /** Returns the ids of the blocks that are not in the cache. */
    const showCached = async (ids: Iterable<number>): Promise<number[]> => {
      const missing: number[] = [];
      for (const id of ids) {
        if (pacer.isDue(true)) await pacer.rest();
        const block = this.#blocks.get(id);
        if (block && (needs === "stubs" || block.hasText)) show(block);
        else missing.push(id);
      }
      return missing;
    };
    const showStored = async (ids: number[]): Promise<void> => {
      for (const [index, stored] of (await this.#readStored(ids, needs)).entries()) {
        if (pacer.isDue(true)) await pacer.rest();
        const block = await stored.then((packed) => packed && new PackedBlock(ids[index], packed))
          .catch(skipDamaged);
        if (block === undefined) continue;
        show(block);
        this.#blocks.set(block.id, block);
      }
    };
    const showAll = (ids: number[]): Promise<void> => showCached(ids).then(showStored);
    const missing = await showCached(ids);
    const limit = pLimit(READS_AT_ONCE);
    await limit.map(inGroups(missing, BLOCKS_PER_READ), async (some) => {
      // Traces that are read at the same time mostly want the same blocks. Nothing is awaited
      // between looking for a read and recording one, or readers in step would all find none.
      const { own = [], shared } = Object.groupBy(
        some,
        (id) => this.#reading.has(id) ? "shared" : "own",
      );
      const others = shared && Promise.allSettled(shared.map((id) => this.#reading.get(id)));
      const reading = showAll(own).finally(() => own.forEach((id) => this.#reading.delete(id)));
      for (const id of own) this.#reading.set(id, reading);
      await Promise.all([reading, others?.then(() => showAll(shared!))]);
    }).finally(() => limit.clearQueue());
  }

  /** The text of those pieces that exist, by ref. */
  async readTexts(refs: Iterable<number>): Promise<Map<number, PieceText>> {
    const texts = new Map<number, PieceText>();
    const missing = new Set<number>();
    for (const ref of refs) {
      const text = this.#texts.get(ref);
      if (text) texts.set(ref, text);
      else missing.add(ref);
    }
    if (missing.size === 0) return texts;
    const byBlock = Map.groupBy(missing, blockOf);
    await this.visit(byBlock.keys(), "text", (block) => {
      for (const ref of byBlock.get(block.id)!) {
        const piece = block.piece(ref % PIECES_PER_BLOCK);
        const text = { bytes: new Uint8Array(textOf(block, piece)), kept: piece.kept };
        texts.set(ref, text);
        this.#texts.set(ref, text);
      }
    });
    return texts;
  }

  /** The bytes of each block that exists. Its first part as a rule has all that is needed. */
  async #readStored(
    ids: readonly number[],
    needs: "stubs" | "text",
  ): Promise<Promise<Buffer | undefined>[]> {
    const starts = await this.database.getReadable<Uint8Array>(
      ids.map((id) => [...keys.block(id), 0]),
    );
    const stored = starts.map(async (entry, index) => {
      if (entry === undefined) throw new DamagedError();
      const start = entry.value;
      if (start === null) return undefined;
      return start.length >= (needs === "stubs" ? stubsEnd : storedLength)(start)
        ? Buffer.from(start.buffer, start.byteOffset, start.length)
        : (await readParts(this.database, ids[index]))?.packed;
    });
    await Promise.allSettled(stored);
    return stored;
  }
}

function inGroups(ids: readonly number[], size: number): number[][] {
  return Array.from(
    { length: Math.ceil(ids.length / size) },
    (_, group) => ids.slice(group * size, (group + 1) * size),
  );
}

export interface ReadBlock {
  block: PackedBlock;
  /** A check that passes until the block is rewritten. */
  check: Deno.AtomicCheck;
  storedBytes: number;
}

/** Reads a whole block from the database, and never from a cache. */
export async function readBlock(database: Database, id: number): Promise<ReadBlock | undefined> {
  const { packed, check } = await readParts(database, id) ?? {};
  return packed && check &&
    { block: new PackedBlock(id, packed), check, storedBytes: packed.length };
}

async function readParts(
  database: Database,
  id: number,
): Promise<{ packed: Buffer; check: Deno.AtomicCheck } | undefined> {
  const parts = await database.list<Uint8Array>({ prefix: keys.block(id) }, {
    batchSize: PARTS_PER_READ,
  });
  if (parts.length === 0) return undefined;
  const packed = Buffer.concat(parts.map(({ value }) => value));
  for (const { value } of parts) free(value);
  const { key, versionstamp } = parts[0];
  return { packed, check: { key, versionstamp } };
}
