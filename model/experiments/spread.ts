import { partitionPoint } from "../search/partition_point.ts";

const GROWTH = 1.2;

/** A growing list of numbers, at little more than 8 bytes each. */
class Column {
  #values = new Float64Array(8);
  #length = 0;
  #isSorted = true;

  add(value: number): void {
    if (this.#length === this.#values.length) {
      // A transfer frees the old buffer at once, where a copy would wait for the garbage collector.
      const bytes = Math.ceil(this.#length * GROWTH + 8) * Float64Array.BYTES_PER_ELEMENT;
      this.#values = new Float64Array(this.#values.buffer.transfer(bytes));
    }
    this.#values[this.#length++] = value;
    this.#isSorted = false;
  }

  get rising(): Float64Array {
    const values = this.#values.subarray(0, this.#length);
    if (!this.#isSorted) values.sort();
    this.#isSorted = true;
    return values;
  }
}

/** The values of one measure in one experiment. Those of failures are counted apart. */
export class Spread {
  readonly #passed = new Column();
  readonly #failed = new Column();
  size = 0;

  add(value: number, failed: boolean): void {
    (failed ? this.#failed : this.#passed).add(value);
    this.size++;
  }

  /** How many values lie from `from` up to, but without, `to`. */
  countIn(from: number, to: number): { count: number; failed: number } {
    const [passed, failed] = [this.#passed, this.#failed].map(({ rising }) =>
      partitionPoint(rising, (value) => value < to) -
      partitionPoint(rising, (value) => value < from)
    );
    return { count: passed + failed, failed };
  }

  /** The value that has `rank` others before it in rising order, or undefined past either end. */
  at(rank: number): number | undefined {
    if (rank < 0 || rank >= this.size) return undefined;
    const lastWithin = ({ rising }: Column): number =>
      rising[partitionPoint(rising, (value) => this.countIn(-Infinity, value).count <= rank) - 1] ??
        -Infinity;
    return Math.max(lastWithin(this.#passed), lastWithin(this.#failed));
  }
}
