/** A map that forgets its least recently written entries, so that it cannot grow for ever. */
export class RecentMap<K, V> extends Map<K, V> {
  readonly #capacity: number;
  /** Kept between evictions, since a new iterator would first step over every deleted entry. */
  #oldestKeys: Iterator<K> | undefined;

  constructor(capacity: number) {
    super();
    this.#capacity = capacity;
  }

  override set(key: K, value: V): this {
    this.delete(key);
    if (this.size < this.#capacity) this.#oldestKeys = undefined;
    else this.delete((this.#oldestKeys ??= this.keys()).next().value as K);
    return super.set(key, value);
  }
}
