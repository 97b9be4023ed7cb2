import { Buffer } from "node:buffer";
import { LRUCache } from "lru-cache";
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
const BLOCKS_PER_READ = 40;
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
    const missing: number[] = [];
    for (const id of ids) {
      if (pacer.isDue(true)) await pacer.rest();
      const block = this.#blocks.get(id);
      if (block && (needs === "stubs" || block.hasText)) show(block);
      else missing.push(id);
    }
    for (let from = 0; from < missing.length; from += BLOCKS_PER_READ) {
      const some = missing.slice(from, from + BLOCKS_PER_READ);
      const starts = await this.database.getReadable<Uint8Array>(
        some.map((id) => [...keys.block(id), 0]),
      );
      for (const [index, start] of starts.entries()) {
        if (start?.value === null) continue;
        if (pacer.isDue(true)) await pacer.rest();
        const id = some[index];
        const block = await this.#open(id, start?.value, needs).catch(skipDamaged);
        if (block === undefined) continue;
        show(block);
        this.#blocks.set(id, block);
      }
    }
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
        const piece = block.pieces[ref % PIECES_PER_BLOCK];
        const text = { bytes: new Uint8Array(textOf(block, piece)), kept: piece.kept };
        texts.set(ref, text);
        this.#texts.set(ref, text);
      }
    });
    return texts;
  }

  /** `start` is the block's first part, which as a rule has all that is needed. */
  async #open(
    id: number,
    start: Uint8Array | undefined,
    needs: "stubs" | "text",
  ): Promise<PackedBlock | undefined> {
    if (start === undefined) throw new DamagedError();
    return start.length >= (needs === "stubs" ? stubsEnd : storedLength)(start)
      ? new PackedBlock(id, Buffer.from(start.buffer, start.byteOffset, start.length))
      : (await readBlock(this.database, id))?.block;
  }
}

export interface ReadBlock {
  block: PackedBlock;
  /** A check that passes until the block is rewritten. */
  check: Deno.AtomicCheck;
  storedBytes: number;
}

/** Reads a whole block from the database, and never from a cache. */
export async function readBlock(database: Database, id: number): Promise<ReadBlock | undefined> {
  const parts = await database.list<Uint8Array>({ prefix: keys.block(id) }, {
    batchSize: PARTS_PER_READ,
  });
  if (parts.length === 0) return undefined;
  const packed = Buffer.concat(parts.map(({ value }) => value));
  for (const { value } of parts) free(value);
  const { key, versionstamp } = parts[0];
  const storedBytes = packed.length;
  return { block: new PackedBlock(id, packed), check: { key, versionstamp }, storedBytes };
}
