// Stores a value as extents. Text that was stored before is referred to, and only the rest is
// stored.
import type { Extent } from "../spans/recipe.ts";
import type { Owner } from "./block_builder.ts";
import { type History, lends, type Location, type Passage } from "./history.ts";
import { AnchorScanner, hashOf, overlapEnd, overlapStart } from "./matching.ts";
import { Samples } from "./samples.ts";

/** A shorter value is not matched against earlier text, and is only compressed with its block. */
const MIN_SHARED_BYTES = 512;
/**
 * When many traces arrive whole at once, compression finds the repeats within their block. So a
 * smaller value of theirs is matched only if a sample of it recurs in another trace.
 */
const ALWAYS_MATCHED_BYTES = 16 * 1024;
/** From this size on the middle is sampled too, since a prompt may begin with the time or a name. */
const TWO_SAMPLES_BYTES = 4096;
/**
 * A shorter match in the middle of new text would cost more in overlaps and extents than it saves.
 */
const MIN_MATCH_BYTES = 320;
/** The least that a match at the start of a value must cover. */
const MIN_START_BYTES = MIN_MATCH_BYTES / 2;
/** How much further a match must reach when it joins straight on to the one before. */
const MIN_GAIN_BYTES = 16;
/** New text is stored this much at a time, so that a block can end between two parts. */
const PART_BYTES = 64 * 1024;
/** A long passage gets no more anchors than this, or a few images would fill the history's table. */
const MAX_ANCHORS = 128;
/** A value's last bytes close its list of messages, and the next call has other bytes there. */
const CLOSING_BYTES = 32;
/** This many short extents in a row are stored again as one, or recipes would grow with the text. */
const MAX_FRAGMENTS = 24, FRAGMENT_BYTES = 400;
/** In a huge span longer extents count as short, so that its recipe fits in a block. */
const MAX_EXTENTS = 8192;

export interface OwnedExtent extends Extent {
  owner: Owner;
}

/** Turns the large values of one span after another into extents. */
export class ValueEncoder {
  readonly #scanner = new AnchorScanner();
  readonly #samples = new Samples();
  /** The hashes and places of the anchors in the text that is about to be stored. */
  readonly #anchors: number[] = [];
  #extents: OwnedExtent[] = [];
  #traceId = "";
  #bytes: Uint8Array = new Uint8Array();
  #view: DataView = new DataView(this.#bytes.buffer);
  #from = 0;
  #to = 0;
  #isMatched = false;
  /** The passage of the value's latest extent. */
  #last: Passage | undefined;
  /**
   * The extents so far end at `#covered`. The next one begins at `#needed`, so that the two
   * overlap.
   */
  #covered = 0;
  #needed = 0;
  /**
   * The index of the first of the latest short extents, and where the value was covered to before
   * it.
   */
  #fragmentsFrom = 0;
  #fragmentBytes = 0;
  #coveredBeforeFragments = 0;
  #lastBeforeFragments: Passage | undefined;

  /** `store` adds text to the piece that is being written. */
  constructor(
    private readonly history: History,
    private readonly store: (bytes: Uint8Array) => Location,
  ) {}

  /** Returns the extents for the given ranges of `bytes`, in order. */
  encode(
    traceId: string,
    bytes: Uint8Array,
    values: readonly { to: number; length: number }[],
    isInBulk: boolean,
  ): OwnedExtent[] {
    this.#extents = [];
    this.#traceId = traceId;
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#fragmentBytes = Math.max(FRAGMENT_BYTES, bytes.length / MAX_EXTENTS);
    for (const { to, length } of values) {
      this.#from = this.#covered = this.#needed = to - length;
      this.#to = to;
      this.#isMatched = length >= MIN_SHARED_BYTES && this.#isWorthMatching(isInBulk);
      if (!this.#isMatched) {
        this.#append(this.store(bytes.subarray(this.#from, to)), length, 0);
        continue;
      }
      this.#last = undefined;
      this.#endFragments();
      while (this.#covered < to) if (!this.#follow()) this.#scan();
    }
    return this.#extents;
  }

  #isWorthMatching(isInBulk: boolean): boolean {
    const length = this.#to - this.#from;
    // Every value's beginning is noted, because its thread's next run may arrive in bulk.
    const beginsAlike = this.#samples.add(this.#hashOfJoint(), this.#traceId);
    if (beginsAlike || !isInBulk || length >= ALWAYS_MATCHED_BYTES) return true;
    if (length < TWO_SAMPLES_BYTES) return false;
    const anchor = this.#scanner.next(this.#bytes, this.#from + (length >> 1), this.#to);
    return anchor >= 0 && this.#samples.add(hashOf(this.#view, anchor - 64, anchor), this.#traceId);
  }

  /** Tries the text that came after the same bytes last time, as a conversation's next message does. */
  #follow(): boolean {
    const last = this.#last;
    // Most values go on as the one before did, and this spares a look into the large hash table.
    const isAsBefore = last?.next !== undefined && lends(last.next, this.#traceId) &&
      this.#continueIn(last.next, last.nextPosition, MIN_GAIN_BYTES);
    if (isAsBefore) return true;
    const passage = this.history.find(this.#hashOfJoint(), this.#traceId);
    const gain = this.#covered === this.#from ? MIN_START_BYTES : MIN_GAIN_BYTES;
    return passage !== undefined && this.#continueIn(passage, this.history.position, gain);
  }

  /**
   * Adds an extent in a passage, if that matches at least `gain` bytes more. `joint` is where the
   * passage would have the value's byte at `#covered`.
   */
  #continueIn(passage: Passage, joint: number, gain: number): boolean {
    const position = joint - (this.#covered - this.#needed);
    if (position < passage.from || joint >= passage.to) return false;
    const end = this.#matchEnd(this.#needed, passage, position);
    if (end < Math.min(this.#covered + gain, this.#to)) return false;
    this.#addMatch(passage, position, end);
    return true;
  }

  /**
   * Scans for the next match, and covers the value up to its end. Without one, stores a part of new
   * text.
   */
  #scan(): void {
    const bytes = this.#bytes;
    const { history } = this;
    const scanner = this.#scanner;
    const limit = Math.min(this.#to, this.#covered + PART_BYTES);
    this.#anchors.length = 0;
    for (let at = this.#needed; (at = scanner.next(bytes, at, limit)) >= 0;) {
      const passage = history.find(scanner.hash, this.#traceId);
      if (passage !== undefined) {
        const reach = at - this.#needed;
        const before = history.sameBefore(this.#view, at, passage, history.position, reach);
        const start = at - before;
        const position = history.position - before;
        const end = this.#matchEnd(at, passage, history.position);
        if (end - start >= MIN_MATCH_BYTES && end > this.#covered + MIN_GAIN_BYTES) {
          if (this.#joinMatch(passage, position, start, end)) return;
        }
      }
      this.#anchors.push(scanner.hash, at);
    }
    this.#addText(limit);
  }

  /** Stores the new text before a match, then refers to the match. False if that gains nothing. */
  #joinMatch(passage: Passage, position: number, start: number, end: number): boolean {
    if (start > this.#needed) {
      const textEnd = overlapEnd(this.#bytes, start, end);
      if (textEnd + MIN_GAIN_BYTES >= end) return false;
      this.#addText(textEnd);
      // The passage has the value's bytes only from `start` on.
      this.#needed = Math.max(this.#needed, start);
    }
    this.#addMatch(passage, position + this.#needed - start, end);
    return true;
  }

  #matchEnd(from: number, passage: Passage, position: number): number {
    return from + this.history.sameAfter(this.#view, from, passage, position, this.#to - from);
  }

  /**
   * Adds an extent in a passage. `position` is where the passage has the value's byte at `#needed`.
   */
  #addMatch(passage: Passage, position: number, end: number): void {
    this.#cover(passage, position, end);
    const count = this.#extents.length - this.#fragmentsFrom;
    if (end - this.#coveredBeforeFragments > count * this.#fragmentBytes) {
      return this.#endFragments();
    }
    if (count < MAX_FRAGMENTS) return;
    this.#extents.length = this.#fragmentsFrom;
    this.#last = this.#lastBeforeFragments;
    this.#advance(this.#coveredBeforeFragments);
    this.#anchors.length = 0;
    for (let at = this.#needed; (at = this.#scanner.next(this.#bytes, at, end)) >= 0;) {
      this.#anchors.push(this.#scanner.hash, at);
    }
    this.#addText(end);
    this.#endFragments();
  }

  #endFragments(): void {
    this.#fragmentsFrom = this.#extents.length;
    this.#coveredBeforeFragments = this.#covered;
    this.#lastBeforeFragments = this.#last;
  }

  /** Stores the text from `#needed` to `end`, unless the extents reach that far already. */
  #addText(end: number): void {
    if (end <= this.#covered) return;
    const from = this.#needed;
    const anchors = this.#anchors;
    const text = this.#bytes.subarray(from, end);
    const passage = this.history.add(text, this.store(text));
    const step = 2 * Math.ceil(anchors.length / 2 / MAX_ANCHORS);
    for (let index = 0; index < anchors.length && anchors[index + 1] <= end; index += step) {
      this.history.remember(anchors[index], passage, passage.from + anchors[index + 1] - from);
    }
    this.#cover(passage, passage.from, end);
  }

  #cover(passage: Passage, position: number, end: number): void {
    const overlap = this.#covered - this.#needed;
    const last = this.#last;
    const joint = position + overlap;
    if (last?.next !== passage || last.nextPosition !== joint) {
      this.history.remember(this.#hashOfJoint(), passage, joint);
      if (last) {
        last.next = passage;
        last.nextPosition = joint;
      }
    }
    this.#last = passage;
    const lastingEnd = Math.min(end, this.#to - CLOSING_BYTES);
    passage.usedFrom = position;
    passage.usedTo = position + Math.max(0, lastingEnd - this.#needed);
    const location = { owner: passage.owner, offset: passage.offset + position - passage.from };
    this.#append(location, end - this.#needed, overlap);
    this.#advance(end);
  }

  #append({ owner, offset }: Location, length: number, overlap: number): void {
    const last = this.#extents.at(-1);
    // An unmatched value that is stored straight after the previous one shares its extent.
    const isAdjacent = last?.owner === owner && last.offset + last.length === offset;
    if (isAdjacent && !this.#isMatched) last.length += length;
    else this.#extents.push({ owner, ref: owner.ref, offset, length, overlap });
  }

  #advance(covered: number): void {
    this.#covered = covered;
    this.#needed = covered === this.#to ? covered : overlapStart(this.#bytes, covered, this.#from);
  }

  /**
   * A hash of the bytes on both sides of `#covered`, by which the history finds what came next
   * before. Values often begin alike, so at the start it takes all that a match has to cover.
   */
  #hashOfJoint(): number {
    const from = Math.max(this.#from, this.#covered - 32);
    const length = this.#covered === this.#from ? MIN_START_BYTES : 48;
    return hashOf(this.#view, from, Math.min(this.#to, from + length));
  }
}
