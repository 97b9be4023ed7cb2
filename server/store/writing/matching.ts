// The loops over bytes that find repeated text. They are the hottest code of ingest.
import { BACKSLASH, FIRST_LEAD_BYTE, readCharacter } from "../spans/characters.ts";
import { OVERLAP_WEIGHT } from "../spans/recipe.ts";

/** Bounds the overlap of two extents in text that is all white space. */
const MAX_OVERLAP = 8192;
/** A place is an anchor when these bits of the rolling hash are zero: once in 128 bytes. */
const ANCHOR_MASK = 0xfe000000 | 0;
/** Keeps text that repeats a few characters from being all anchors. */
const MIN_ANCHOR_GAP = 24;

/**
 * A pseudo-random number for each byte, from xorshift. No stored data depends on them. They are
 * fixed so that the same traffic always takes the same room.
 */
const GEAR = new Int32Array(256);
for (let byte = 0, state = 79_191; byte < GEAR.length; byte++) {
  state ^= state << 13;
  state ^= state >>> 17;
  GEAR[byte] = state ^= state << 5;
}

/**
 * Finds anchors, which are the places where a rolling hash of the last 32 bytes has a rare value.
 * The same text has the same anchors wherever it stands.
 */
export class AnchorScanner {
  /** The hash of the anchor that was found last. */
  hash = 0;

  /**
   * The next anchor after `from`, or -1 if there is none up to `to`. The hash rolls on from the
   * last call.
   */
  next(bytes: Uint8Array, from: number, to: number): number {
    let hash = this.hash, at = from;
    for (const gapEnd = Math.min(to, from + MIN_ANCHOR_GAP); at < gapEnd; at++) {
      hash = (hash << 1) + GEAR[bytes[at]] | 0;
    }
    while (at < to) {
      hash = (hash << 1) + GEAR[bytes[at++]] | 0;
      if ((hash & ANCHOR_MASK) !== 0) continue;
      this.hash = hash;
      return at;
    }
    this.hash = hash;
    return -1;
  }
}

/** A hash of the bytes from `from` to `to`, whole words only. */
export function hashOf(view: DataView, from: number, to: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = from; at + 4 <= to; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x01000193);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** How many bytes are the same from two places on, up to `limit`. */
export function sameAfter(
  a: DataView,
  from: number,
  b: DataView,
  other: number,
  limit: number,
): number {
  let length = 0;
  // Once it is optimised, V8 compares these as machine words and makes no BigInt.
  while (
    length + 16 <= limit &&
    a.getBigInt64(from + length, true) === b.getBigInt64(other + length, true) &&
    a.getBigInt64(from + length + 8, true) === b.getBigInt64(other + length + 8, true)
  ) length += 16;
  while (length < limit && a.getUint8(from + length) === b.getUint8(other + length)) length++;
  return length;
}

/** How many bytes are the same before two places, up to `limit`. */
export function sameBefore(
  a: DataView,
  to: number,
  b: DataView,
  other: number,
  limit: number,
): number {
  let length = 0;
  while (length < limit && a.getUint8(to - length - 1) === b.getUint8(other - length - 1)) length++;
  return length;
}

/**
 * What a byte adds to an overlap. White space and escapes add nothing, because a search treats any
 * amount of them as one space. A space of several bytes adds nothing as a whole.
 */
function weightAt(bytes: Uint8Array, at: number): number {
  const byte = bytes[at];
  if (byte === BACKSLASH || byte >= FIRST_LEAD_BYTE) {
    const character = readCharacter(bytes, at);
    const isSpace = character >> 3 > 0 && /\s/.test(String.fromCharCode(character >> 3));
    // Its first byte takes back what an escape's four digits add, or UTF-8's further bytes.
    if (isSpace) return byte === BACKSLASH ? -4 : 1 - (character & 7);
  }
  return byte > 0x20 && byte !== BACKSLASH && bytes[at - 1] !== BACKSLASH ? 1 : 0;
}

/** Where the overlap begins that ends at `to`. */
export function overlapStart(bytes: Uint8Array, to: number, earliest: number): number {
  earliest = Math.max(earliest, to - MAX_OVERLAP);
  for (let weight = 0; weight < OVERLAP_WEIGHT && to > earliest;) weight += weightAt(bytes, --to);
  return to;
}

/** Where the overlap ends that begins at `from`. */
export function overlapEnd(bytes: Uint8Array, from: number, latest: number): number {
  latest = Math.min(latest, from + MAX_OVERLAP);
  for (let weight = 0; weight < OVERLAP_WEIGHT && from < latest;) weight += weightAt(bytes, from++);
  return from;
}
