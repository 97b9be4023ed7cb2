import { type LazyValue, NotLoadedError } from "../../../model/span/value_reader.ts";

/** The lazy values of one trace, by label, each list in the order of its spans. */
export type LazyValues = Map<string, Lazy<unknown>[]>;

/** A value that is in memory only while some `ValueReader` holds it. */
export class Lazy<T> implements LazyValue {
  #value: T | undefined;
  #holders = 0;
  readonly #siblings: Lazy<unknown>[];
  readonly #index: number;

  constructor(
    readonly label: string,
    readonly byteLength: number,
    private readonly read: () => Promise<T>,
    ofTrace: LazyValues,
  ) {
    ofTrace.set(label, this.#siblings = ofTrace.get(label) ?? []);
    this.#index = this.#siblings.push(this) - 1;
  }

  /** @throws {NotLoadedError} */
  get(): T {
    if (this.#holders === 0) throw new NotLoadedError(this);
    return this.#value!;
  }

  async load(): Promise<Disposable> {
    this.#value = this.#holders > 0 ? this.#value : await this.read();
    this.#holders++;
    return {
      [Symbol.dispose]: () => {
        if (--this.#holders === 0) this.#value = undefined;
      },
    };
  }

  *similar(): Iterable<LazyValue> {
    for (let step = 1; step < this.#siblings.length; step++) {
      for (
        const other of [this.#siblings[this.#index + step], this.#siblings[this.#index - step]]
      ) {
        if (other && other.#holders === 0) yield other;
      }
    }
  }
}
