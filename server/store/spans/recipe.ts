// A span's recipe lists where its large values are: in its own piece's text, or in earlier pieces'.
import protobuf from "protobufjs/minimal.js";
import { blockOf, PIECES_PER_BLOCK, refOf } from "./block.ts";

/**
 * Neighbouring extents of a value share text of at least this weight. So any lighter stretch of
 * the value stands whole in one piece, and a search can look at pieces one by one.
 */
export const OVERLAP_WEIGHT = 48;

/** A range of a piece's text. */
export interface Extent {
  ref: number;
  offset: number;
  length: number;
  /** How many of its first bytes the extent before it has too. */
  overlap: number;
}

export function writeRecipe(
  writer: protobuf.Writer,
  ownRef: number,
  extents: readonly Extent[],
): void {
  let block = blockOf(ownRef);
  for (const { ref, offset, length, overlap } of extents) {
    // Zero stands for the span's own piece, which is by far the commonest.
    if (ref === ownRef) writer.uint32(0);
    else writer.uint32(ref % PIECES_PER_BLOCK + 1).sint32(-block + (block = blockOf(ref)));
    writer.uint32(offset).uint32(length).uint32(overlap);
  }
}

export function readRecipe(bytes: Uint8Array, ownRef: number): Extent[] {
  const extents: Extent[] = [];
  let block = blockOf(ownRef);
  for (const reader = new protobuf.Reader(bytes); reader.pos < reader.len;) {
    const place = reader.uint32();
    const ref = place === 0 ? ownRef : refOf(block += reader.sint32(), place - 1);
    extents.push({
      ref,
      offset: reader.uint32(),
      length: reader.uint32(),
      overlap: reader.uint32(),
    });
  }
  return extents;
}

/** The extents that hold a range of what a recipe makes, cut to that range. */
export function extentsIn(recipe: readonly Extent[], from: number, length: number): Extent[] {
  const extents: Extent[] = [];
  let end = 0;
  for (const extent of recipe) {
    const start = end - extent.overlap;
    const [first, last] = [Math.max(from, start), Math.min(from + length, start + extent.length)];
    const overlap = Math.max(0, end - first);
    end = start + extent.length;
    if (last <= first + overlap) continue;
    extents.push({
      ref: extent.ref,
      offset: extent.offset + first - start,
      length: last - first,
      overlap,
    });
  }
  return extents;
}
