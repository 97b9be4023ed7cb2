// Durations are counted in bins that each are 2% wider than the last. So they add up over any
// number of runs in little memory, and a percentile is within 1% of the true one.

const LOG_GROWTH = Math.log(1.02);
/** Bin 0 is for no time at all. Bin 1 ends at a nanosecond, and the last after 500 years. */
const SHORTEST_MS = 1e-6, BINS = 2250;
/** Up to here a list takes less memory than a counter for every bin. */
const MAX_LISTED = 1024;
/**
 * A shared array for sorting a list's bins by counting them. It is reset to zeros after each use.
 */
const SCRATCH = new Uint32Array(BINS);

/** Pairs of a bin and its count, in rising order of the bins. */
export type Bins = readonly number[];

/** The middle of a bin. */
function millisOf(bin: number): number {
  return bin === 0 ? 0 : SHORTEST_MS * Math.exp((bin - 1.5) * LOG_GROWTH);
}

/** How long some runs or calls took. */
export class Timings {
  count = 0;
  totalMs = 0;
  #listed: number[] = [];
  #counts: Uint32Array | undefined;
  /** Percentiles are clamped to these, so they are exact when all durations are equal. */
  #least = Infinity;
  #most = 0;

  add(ms: number): void {
    const bin = ms > 0 ? Math.ceil(Math.log(ms / SHORTEST_MS) / LOG_GROWTH) + 1 : 0;
    this.#count(Math.min(Math.max(bin, 0), BINS - 1), 1);
    this.totalMs += ms;
    if (ms < this.#least) this.#least = ms;
    if (ms > this.#most) this.#most = ms;
  }

  merge(bins: Bins, totalMs: number): void {
    if (bins.length === 0) return;
    if (bins.length === 2 && bins[1] === 1) return this.add(totalMs);
    for (let at = 0; at < bins.length; at += 2) this.#count(bins[at], bins[at + 1]);
    this.totalMs += totalMs;
    this.#least = Math.min(this.#least, millisOf(bins[0]));
    this.#most = Math.max(this.#most, millisOf(bins[bins.length - 2]));
  }

  bins(): Bins {
    const listed = this.#listed;
    if (listed.length === 2 || this.count === 0) return listed.slice();
    const counts = this.#counts ?? SCRATCH;
    let [first, last] = this.#counts ? [0, BINS - 1] : [BINS, 0];
    for (let at = 0; at < listed.length; at += 2) {
      counts[listed[at]] += listed[at + 1];
      first = Math.min(first, listed[at]);
      last = Math.max(last, listed[at]);
    }
    const bins: number[] = [];
    for (let bin = first; bin <= last; bin++) if (counts[bin] > 0) bins.push(bin, counts[bin]);
    for (let at = 0; at < listed.length; at += 2) SCRATCH[listed[at]] = 0;
    return bins;
  }

  /** The median, which lies between the middle two, and the 95th percentile by nearest rank. */
  percentiles(): { p50Ms: number | null; p95Ms: number | null } {
    if (this.count === 0) return { p50Ms: null, p95Ms: null };
    const bins = this.bins();
    const atRank = (rank: number): number => {
      let at = 0;
      for (let passed = bins[1]; passed <= rank; passed += bins[at + 1]) at += 2;
      const ms = Number(millisOf(bins[at]).toPrecision(4));
      return rank === 0 ? this.#least : rank === this.count - 1 ? this.#most : this.#within(ms);
    };
    const middle = (this.count - 1) / 2;
    return {
      p50Ms: (atRank(Math.floor(middle)) + atRank(Math.ceil(middle))) / 2,
      p95Ms: atRank(Math.ceil(this.count * 95 / 100) - 1),
    };
  }

  #within(ms: number): number {
    return Math.min(Math.max(ms, this.#least), this.#most);
  }

  #count(bin: number, count: number): void {
    this.count += count;
    if (this.#counts) return void (this.#counts[bin] += count);
    if (this.#listed.length === 0) return void (this.#listed = [bin, count]);
    if (this.#listed.push(bin, count) < MAX_LISTED) return;
    const counts = this.#counts = new Uint32Array(BINS);
    for (let at = 0; at < MAX_LISTED; at += 2) counts[this.#listed[at]] += this.#listed[at + 1];
    this.#listed = [];
  }
}
