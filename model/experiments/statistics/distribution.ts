import { partitionPoint } from "../../search/partition_point.ts";

const GROWTH = 1.2;

/** A growing list of numbers, at little more than 8 bytes each. */
class Column {
  #values = new Float64Array(8);
  #length = 0;
  rising: Float64Array = new Float64Array();

  add(value: number): void {
    if (this.#length === this.#values.length) {
      // A transfer frees the old buffer at once, where a copy would wait for the garbage collector.
      const bytes = Math.ceil(this.#length * GROWTH + 8) * Float64Array.BYTES_PER_ELEMENT;
      this.#values = new Float64Array(this.#values.buffer.transfer(bytes));
    }
    this.#values[this.#length++] = value;
  }

  sort(): void {
    this.rising = this.#values.subarray(0, this.#length).sort();
  }

  countBelow(limit: number): number {
    return partitionPoint(this.rising, (value) => value < limit);
  }
}

/** The values of one measure in one experiment. Those of failures are counted apart. */
export class Distribution {
  readonly #passed = new Column();
  readonly #failed = new Column();
  size = 0;

  add(value: number, failed: boolean): void {
    (failed ? this.#failed : this.#passed).add(value);
    this.size++;
  }

  /** Call this after the last value is added, and before any is read. */
  sort(): void {
    this.#passed.sort();
    this.#failed.sort();
  }

  /** How many values lie from `from` up to, but without, `to`. */
  countIn(from: number, to: number): { count: number; failed: number } {
    return {
      count: this.countBelow(to) - this.countBelow(from),
      failed: this.#failed.countBelow(to) - this.#failed.countBelow(from),
    };
  }

  /**
   * Counts the pairs of values in which this one's is larger than the other's. A tie counts as
   * half.
   */
  winsOver(other: Distribution): number {
    let wins = 0;
    for (const { rising: own } of [this.#passed, this.#failed]) {
      for (const { rising: theirs } of [other.#passed, other.#failed]) {
        for (let at = 0, below = 0, upTo = 0; at < own.length; at++) {
          while (below < theirs.length && theirs[below] < own[at]) below++;
          while (upTo < theirs.length && theirs[upTo] <= own[at]) upTo++;
          wins += (below + upTo) / 2;
        }
      }
    }
    return wins;
  }

  countBelow(limit: number): number {
    return this.#passed.countBelow(limit) + this.#failed.countBelow(limit);
  }

  /**
   * The value that has `rank` others before it in rising order, or undefined past either end.
   *
   * @param others Their values are ranked together with these.
   */
  at(rank: number, ...others: Distribution[]): number | undefined {
    const all = [this, ...others];
    const sum = (count: (spread: Distribution) => number): number =>
      all.reduce((total, spread) => total + count(spread), 0);
    if (rank < 0 || rank >= sum(({ size }) => size)) return undefined;
    const isWithin = (value: number): boolean => sum((spread) => spread.countBelow(value)) <= rank;
    const columns = all.flatMap((spread) => [spread.#passed.rising, spread.#failed.rising]);
    return Math.max(
      ...columns.map((rising) => rising[partitionPoint(rising, isWithin) - 1] ?? -Infinity),
    );
  }
}
