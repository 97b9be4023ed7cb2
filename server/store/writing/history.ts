// The text that this process has stored lately, so that a repeat of it can be stored as a reference.
import type { Owner } from "./block_builder.ts";
import { Digests, SEGMENT_BYTES } from "./digests.ts";
import { sameAfter, sameBefore } from "./matching.ts";

const RING_BYTES = 32 * 1024 * 1024;
const MAX_PASSAGES = 1 << 16;
const TABLE_BITS = 19;
const IN_RING = -1;
/**
 * Deleting a trace reads every piece that uses its text, so only this many pieces may use one
 * piece.
 */
const MAX_LOANS = 1000;

/** Where some text is stored. */
export interface Location {
  owner: Owner;
  offset: number;
}

/** Stored text, and where its copy is or was in the ring. */
export interface Passage extends Location {
  number: number;
  from: number;
  /** Equal to `from` once it is forgotten. */
  to: number;
  /** The number of its first digest, once it has left the ring. */
  firstSegment: number;
  /** The part of it that the latest value used, and that the next is likely to use. */
  usedFrom: number;
  usedTo: number;
  /** The passage that followed it in the latest value, and the position at which that took over. */
  next: Passage | undefined;
  nextPosition: number;
}

/**
 * Recent text, with a hash table of places in it. A hit is only a guess until the bytes have been
 * compared. The newest text is in a ring buffer. Older text is known by its digests, so that
 * conversations and images that together outgrow the ring are still stored once.
 */
export class History {
  /** New text overwrites the oldest. The system gives it memory only as it fills. */
  readonly #ring = new Uint8Array(RING_BYTES);
  readonly #view = new DataView(this.#ring.buffer);
  readonly #digests = new Digests();
  /** Where in the ring the last successful `find` points. */
  position = 0;
  /** For each hash: the hash, its passage's number and its position. */
  readonly #table = new Int32Array(3 << TABLE_BITS);
  readonly #passages: (Passage | undefined)[] = [];
  /** The number of the oldest passage in the ring. */
  #oldest = 1;
  #next = 1;
  #head = 0;

  add(bytes: Uint8Array, { owner, offset }: Location): Passage {
    this.#drop(this.#next % MAX_PASSAGES);
    if (this.#head + bytes.length > RING_BYTES) {
      this.#evict(RING_BYTES);
      this.#head = 0;
    }
    const passage = {
      owner,
      offset,
      number: this.#next,
      from: this.#head,
      to: this.#head + bytes.length,
      firstSegment: IN_RING,
      usedFrom: this.#head,
      usedTo: this.#head + bytes.length,
      next: undefined,
      nextPosition: 0,
    };
    this.#evict(passage.to);
    this.#ring.set(bytes, passage.from);
    this.#passages[this.#next++ % MAX_PASSAGES] = passage;
    this.#head = passage.to;
    return passage;
  }

  remember(hash: number, { number }: Passage, position: number): void {
    const slot = slotOf(hash);
    this.#table[slot] = hash;
    this.#table[slot + 1] = number;
    this.#table[slot + 2] = position;
  }

  find(hash: number, traceId: string): Passage | undefined {
    const slot = slotOf(hash);
    if (this.#table[slot] !== hash) return undefined;
    const number = this.#table[slot + 1];
    const passage = this.#passages[number & MAX_PASSAGES - 1];
    if (passage === undefined || (passage.number | 0) !== number) return undefined;
    const position = this.position = this.#table[slot + 2];
    const isWithin = position >= passage.from && position <= passage.to;
    return isWithin && lends(passage, traceId) ? passage : undefined;
  }

  /** How many bytes from `at` on are known to be a passage's from `position` on, up to `limit`. */
  sameAfter(view: DataView, at: number, passage: Passage, position: number, limit: number): number {
    limit = Math.min(limit, passage.to - position);
    if (passage.firstSegment === IN_RING) return sameAfter(view, at, this.#view, position, limit);
    let end = startOfSegment(passage, position);
    while (end < position + limit && this.#hasSegment(view, at - position, passage, end)) {
      end += SEGMENT_BYTES;
    }
    return Math.max(0, Math.min(limit, end - position));
  }

  /** How many bytes before `at` are known to be a passage's before `position`, up to `limit`. */
  sameBefore(
    view: DataView,
    at: number,
    passage: Passage,
    position: number,
    limit: number,
  ): number {
    limit = Math.min(limit, position - passage.from);
    if (passage.firstSegment === IN_RING) return sameBefore(view, at, this.#view, position, limit);
    let start = position;
    while (start > position - limit) {
      const earlier = startOfSegment(passage, start - 1);
      if (!this.#hasSegment(view, at - position, passage, earlier)) break;
      start = earlier;
    }
    return Math.min(limit, position - start);
  }

  forget(isLost: (owner: Owner) => boolean): void {
    this.#passages.forEach((passage, index) => {
      if (passage && isLost(passage.owner)) this.#drop(index);
    });
  }

  /** Whether the view has the passage's segment that begins at `start`, `shift` bytes further on. */
  #hasSegment(view: DataView, shift: number, passage: Passage, start: number): boolean {
    const segment = passage.firstSegment + (start - passage.from) / SEGMENT_BYTES;
    const end = Math.min(start + SEGMENT_BYTES, passage.to);
    return this.#digests.matches(segment, view, start + shift, end + shift);
  }

  /** Takes the passages between the head and `to` out of the ring. */
  #evict(to: number): void {
    for (; this.#oldest < this.#next; this.#oldest++) {
      const passage = this.#passages[this.#oldest % MAX_PASSAGES];
      if (passage === undefined) continue;
      if (passage.from < this.#head || passage.from >= to) return;
      this.#digest(passage);
    }
  }

  #digest(passage: Passage): void {
    // A segment matches only as a whole. So short ends that were not used, such as the time at a
    // prompt's start, are cut off.
    if (passage.to - passage.usedTo < SEGMENT_BYTES) passage.to = passage.usedTo;
    if (passage.usedFrom - passage.from < SEGMENT_BYTES) {
      passage.offset += passage.usedFrom - passage.from;
      passage.from = passage.usedFrom;
    }
    passage.firstSegment = this.#digests.count;
    for (let at = passage.from; at < passage.to; at += SEGMENT_BYTES) {
      this.#digests.add(this.#view, at, Math.min(at + SEGMENT_BYTES, passage.to));
    }
  }

  /** Another passage may still have it as its `next`, so it is emptied too. */
  #drop(index: number): void {
    const passage = this.#passages[index];
    if (passage === undefined) return;
    passage.to = passage.from;
    passage.next = this.#passages[index] = undefined;
  }
}

function startOfSegment({ from }: Passage, position: number): number {
  return position - (position - from) % SEGMENT_BYTES;
}

function slotOf(hash: number): number {
  return (Math.imul(hash, 0x9e3779b1 | 0) >>> 32 - TABLE_BITS) * 3;
}

/** Whether a trace may refer to this text. */
export function lends({ owner }: Location, traceId: string): boolean {
  return owner.loans < MAX_LOANS || owner.traceId === traceId;
}
