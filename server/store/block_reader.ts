import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { freeBlock, keepSpansOf, type PlainBlock, readParts, unpackBlock } from "./block.ts";
import type { StoredTrace } from "./catalog.ts";
import type { Database } from "./database.ts";
import { keys } from "./keys.ts";
import { filterTest } from "./text_filter.ts";
import { readBlockIds } from "./trace_row.ts";

const CACHE_BYTES = 8 * 1024 * 1024;
const READS_AT_ONCE = 8;

export class BlockReader {
  // A block changes only by losing deleted traces, which no row names, so a copy never goes stale.
  readonly #cache = new LRUCache<number, PlainBlock>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ finished, open }) => finished.length + open.length + 256,
    dispose: freeBlock,
  });

  constructor(private readonly database: Database) {}

  /** The spans do not use the cached block's memory, which is freed when it leaves. */
  async #read(id: number, traceId: string): Promise<EncodedSpan[]> {
    const cached = this.#cache.get(id);
    if (cached) return keepSpansOf(cached, traceId);
    const parts = await readParts(this.database, id);
    if (parts.length === 0) return [];
    const block = unpackBlock(parts);
    const spans = keepSpansOf(block, traceId);
    this.#cache.set(id, block);
    return spans;
  }

  blocksOf(record: StoredTrace): Promise<number[]> {
    return readBlockIds(this.database, record.traceId, record);
  }

  async readTrace(record: StoredTrace): Promise<EncodedSpan[]> {
    const found = await pLimit(READS_AT_ONCE).map(
      await this.blocksOf(record),
      (id) => this.#read(id, record.traceId),
    );
    const spans = found.flat();
    if (!spans.some((span) => span.open)) return spans;
    const byId = new Map<string, EncodedSpan>();
    for (const span of spans) if (!span.open) byId.set(span.spanId, span);
    for (const span of spans) if (!byId.has(span.spanId)) byId.set(span.spanId, span);
    return [...byId.values()];
  }

  /** For each text, the blocks that may hold it. No other block does. */
  async candidates(texts: readonly string[], signal?: AbortSignal): Promise<Set<number>[]> {
    const tests = texts.map(filterTest);
    const blocks = texts.map(() => new Set<number>());
    for await (const { key, value } of this.database.scan<Uint8Array>({ prefix: keys.filters })) {
      signal?.throwIfAborted();
      tests.forEach((mayHold, index) => mayHold(value) && blocks[index].add(key[1] as number));
      // Left to the garbage collector, they add up to 20 MB for each million spans.
      (value.buffer as ArrayBuffer).transfer(0);
    }
    return blocks;
  }
}
