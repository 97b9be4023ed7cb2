// A span's recipe lists where its large values are: in its own piece's text, or in earlier pieces'.
import protobuf from "protobufjs/minimal.js";
import { blockOf, PIECES_PER_BLOCK, refOf } from "./block.ts";

/**
 * Neighbouring extents of a value overlap by this many bytes, not counting white space and escapes.
 * So any shorter text stands whole in one piece, and a search can look at pieces one by one.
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

/**
 * The extents of consecutive values with these lengths. The first begins `from` bytes into what the
 * recipe makes.
 */
export function readRecipe(
  bytes: Uint8Array,
  ownRef: number,
  from: number,
  lengths: readonly number[],
): Extent[][] {
  const reader = new protobuf.Reader(bytes);
  let block = blockOf(ownRef), ref = 0, offset = 0;
  /** The range of the recipe's output that the latest extent covers, with its overlap. */
  let start = 0, end = 0;
  return lengths.map((length) => {
    const extents: Extent[] = [];
    const to = from + length;
    for (let covered = from; covered < to;) {
      if (end <= covered) {
        const place = reader.uint32();
        ref = place === 0 ? ownRef : refOf(block += reader.sint32(), place - 1);
        offset = reader.uint32();
        const size = reader.uint32();
        start = end - reader.uint32();
        end = start + size;
        continue;
      }
      const first = Math.max(from, start);
      const last = Math.min(to, end);
      extents.push({
        ref,
        offset: offset + first - start,
        length: last - first,
        overlap: covered - first,
      });
      covered = last;
    }
    from = to;
    return extents;
  });
}
