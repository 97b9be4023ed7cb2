const SLOT_BITS = 15;
/** Takes the place of a trace's tag once a second trace has had the sample. */
const SHARED = -1;

/**
 * Remembers the hashes of short samples of recent values, to tell those that recur from trace to
 * trace, as a system prompt does. A wrong guess costs only time or room.
 */
export class Samples {
  /** For each hash: the hash, and a tag of the trace that had it. */
  readonly #table = new Int32Array(2 << SLOT_BITS);
  #traceId = "";
  #tag = 0;

  /** Notes a sample, and returns whether more than one trace has had it. */
  add(hash: number, traceId: string): boolean {
    if (traceId !== this.#traceId) {
      this.#traceId = traceId;
      this.#tag = parseInt(traceId.slice(-7), 16);
    }
    const table = this.#table;
    const slot = (Math.imul(hash, 0x9e3779b1 | 0) >>> 32 - SLOT_BITS) * 2;
    const isShared = table[slot] === hash && table[slot + 1] !== this.#tag;
    table[slot] = hash;
    table[slot + 1] = isShared ? SHARED : this.#tag;
    return isShared;
  }
}
