import { type Block, packBlock } from "../spans/block.ts";
import { free } from "../kv/compression.ts";
import { fullSizeFilter } from "../spans/text_filter.ts";

/** The part of writing a block that needs nothing but bytes, so another thread can do it. */
export interface PackJob {
  id: number;
  block: Block;
}

export interface PackResult {
  packed: Uint8Array;
  /** The block's text filter, at full size. */
  bits: Uint8Array;
}

/** Frees the block's stubs and text. */
export function runPackJob({ id, block }: PackJob): PackResult {
  const texts = [block.stubs, block.text];
  const result = { packed: packBlock(id, block), bits: fullSizeFilter(texts) };
  texts.forEach(free);
  return result;
}
