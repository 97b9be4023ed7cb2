// The part of writing a block that needs nothing but bytes, so another thread can do it.
import { packBlock, type PlainBlock } from "../spans/block.ts";
import { free } from "../kv/compression.ts";
import { fullSizeFilter } from "../spans/text_filter.ts";

export interface PackResult {
  packed: Uint8Array;
  /** The block's text filter, at full size. */
  bits: Uint8Array;
}

/** Frees the block's bytes. */
export function runPackJob(block: PlainBlock): PackResult {
  const bits = fullSizeFilter([block.outline.subarray(block.stubsAt), block.text]);
  const packed = packBlock(block);
  free(block.text);
  return { packed, bits };
}
