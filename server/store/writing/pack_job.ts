import { type Block, packBlock } from "../spans/block.ts";
import { buildFilter } from "../spans/text_filter.ts";

/** The part of writing a block that needs nothing but bytes, so another thread can do it. */
export interface PackJob {
  id: number;
  block: Block;
  /** For each filter that is due, the bytes that it covers. */
  filters: Uint8Array[][];
}

export interface PackResult {
  packed: Uint8Array;
  filters: Uint8Array[];
}

export function runPackJob({ id, block, filters }: PackJob): PackResult {
  return { packed: packBlock(id, block), filters: filters.map((texts) => buildFilter(texts)) };
}
