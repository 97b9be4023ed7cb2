import { Buffer } from "node:buffer";
import { LRUCache } from "lru-cache";
import { Pacer } from "../../../model/span/pacer.ts";
import { free } from "../kv/compression.ts";
import { outlineLength, PackedBlock, SMALL_OUTLINE_BYTES, stubsEnd } from "./block.ts";

const CACHED_BYTES = 8 * 1024 * 1024;

/**
 * The stubs of the small blocks that this process has stored lately, still compressed. People open
 * the newest traces, and a long one is in a hundred blocks. Work that has to notice damage, such as
 * an export or the check for a repeated span, reads the database instead.
 */
export class RecentBlocks {
  readonly #packed = new LRUCache<number, Buffer>({
    maxSize: CACHED_BYTES,
    sizeCalculation: ({ length }) => length + 256,
  });

  /** Copies what it keeps of a block that has just been committed. */
  add(id: number, packed: Uint8Array): void {
    if (outlineLength(packed) > SMALL_OUTLINE_BYTES) return;
    // A small `Buffer` would keep a whole pool in memory, so the copy has memory of its own.
    const copy = new Uint8Array(packed.subarray(0, stubsEnd(packed)));
    this.#packed.set(id, Buffer.from(copy.buffer));
  }

  /** Shows the blocks that it has to `visit`, without their text. Returns the ids of the others. */
  async visit(ids: Iterable<number>, visit: (block: PackedBlock) => void): Promise<number[]> {
    const missing: number[] = [];
    const pacer = new Pacer();
    for (const id of ids) {
      if (pacer.isDue(true)) await pacer.rest();
      const packed = this.#packed.get(id);
      if (packed === undefined) {
        missing.push(id);
        continue;
      }
      const block = new PackedBlock(id, packed);
      visit(block);
      // Disposing of the block would free the cached bytes too.
      free(block.stubs);
    }
    return missing;
  }
}
