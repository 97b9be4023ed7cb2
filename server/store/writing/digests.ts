import type { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { hashOf } from "./matching.ts";

/** Text is known by its digests in segments of this size. A shorter one would cost more time. */
export const SEGMENT_BYTES = 4096;
/** Enough for 1 GiB of text. */
const MAX_SEGMENTS = 1 << 18;
/** The first half of a SHA-256. */
const DIGEST_BYTES = 16;
const END_BYTES = 32;

/** The digests of the latest segments, by number. They take a two-hundredth of the text's room. */
export class Digests {
  /** The number that the next segment gets. */
  count = 0;
  readonly #digests = new Uint8Array(MAX_SEGMENTS * DIGEST_BYTES);
  /** A quick hash of each segment's two ends, which rules out nearly all other text. */
  readonly #ends = new Int32Array(MAX_SEGMENTS);

  add(view: DataView, from: number, to: number): void {
    const slot = this.count++ % MAX_SEGMENTS;
    this.#ends[slot] = hashOfEnds(view, from, to);
    this.#digests.set(digestOf(view, from, to), slot * DIGEST_BYTES);
  }

  /** Whether these bytes are those of a segment. */
  matches(segment: number, view: DataView, from: number, to: number): boolean {
    if (this.count - segment > MAX_SEGMENTS || from < 0 || to > view.byteLength) return false;
    const slot = segment % MAX_SEGMENTS;
    if (this.#ends[slot] !== hashOfEnds(view, from, to)) return false;
    const at = slot * DIGEST_BYTES;
    if (digestOf(view, from, to).equals(this.#digests.subarray(at, at + DIGEST_BYTES))) return true;
    // The text has changed in the middle. Spoiling the quick hash gives the segment up, or each of
    // its anchors would have the text hashed again.
    this.#ends[slot]++;
    return false;
  }
}

function hashOfEnds(view: DataView, from: number, to: number): number {
  return hashOf(view, from, Math.min(to, from + END_BYTES)) +
      hashOf(view, Math.max(from, to - END_BYTES), to) | 0;
}

function digestOf({ buffer, byteOffset }: DataView, from: number, to: number): Buffer {
  const bytes = new Uint8Array(buffer, byteOffset + from, to - from);
  return createHash("sha256").update(bytes).digest().subarray(0, DIGEST_BYTES);
}
