// The text that this process has stored lately, so that a repeat of it can be stored as a reference.
import { LRUCache } from "lru-cache";
import type { Owner } from "./block_builder.ts";

const RING_BYTES = 32 * 1024 * 1024;
const MAX_PASSAGES = 1 << 16;
const TABLE_BITS = 19;
/** Each digest stands for 64 KiB of encoded data, such as an image. */
const MAX_DIGESTS = 16_384;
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

/** Stored text, and where its copy is in the ring. */
export interface Passage extends Location {
  number: number;
  from: number;
  /** Equal to `from` once the ring has dropped it. */
  to: number;
  /** The passage that followed it in the latest value, and the position at which that took over. */
  next: Passage | undefined;
  nextPosition: number;
}

/**
 * Recent text in a ring buffer, with a hash table of places in it. A hit is only a guess until the
 * caller has compared the bytes.
 */
export class History {
  /** New text overwrites the oldest. The system gives it memory only as it fills. */
  readonly ring: Uint8Array = new Uint8Array(RING_BYTES);
  readonly view: DataView = new DataView(this.ring.buffer);
  /** Where in the ring the last successful `find` points. */
  position = 0;
  /** For each hash: the hash, its passage's number and its position. */
  readonly #table = new Int32Array(3 << TABLE_BITS);
  readonly #passages: (Passage | undefined)[] = [];
  #oldest = 1;
  #next = 1;
  #head = 0;
  readonly #digests = new LRUCache<string, Location>({ max: MAX_DIGESTS });

  add(bytes: Uint8Array, { owner, offset }: Location): Passage {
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
      next: undefined,
      nextPosition: 0,
    };
    this.#evict(passage.to);
    this.ring.set(bytes, passage.from);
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
    this.position = this.#table[slot + 2];
    return lends(passage, traceId) ? passage : undefined;
  }

  /** Text that is too bulky for the ring is known by its digest alone. */
  rememberDigest(digest: string, location: Location): void {
    this.#digests.set(digest, location);
  }

  findDigest(digest: string, traceId: string): Location | undefined {
    const location = this.#digests.get(digest);
    return location && lends(location, traceId) ? location : undefined;
  }

  forget(isDeleted: (traceId: string) => boolean): void {
    this.#passages.forEach((passage, index) => {
      if (passage && isDeleted(passage.owner.traceId)) this.#drop(index);
    });
    for (const [digest, { owner }] of [...this.#digests]) {
      if (isDeleted(owner.traceId)) this.#digests.delete(digest);
    }
  }

  /** Drops the passages between the head and `to`, and makes room for one more. */
  #evict(to: number): void {
    for (; this.#oldest < this.#next; this.#oldest++) {
      const passage = this.#passages[this.#oldest % MAX_PASSAGES];
      const isInTheWay = !passage || (passage.from >= this.#head && passage.from < to);
      if (!isInTheWay && this.#next - this.#oldest < MAX_PASSAGES) return;
      this.#drop(this.#oldest % MAX_PASSAGES);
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

function slotOf(hash: number): number {
  return (Math.imul(hash, 0x9e3779b1 | 0) >>> 32 - TABLE_BITS) * 3;
}

/** Whether a trace may refer to this text. */
export function lends({ owner }: Location, traceId: string): boolean {
  return owner.loans < MAX_LOANS || owner.traceId === traceId;
}
