/** A map that forgets its least recently written entries, so that it cannot grow for ever. */
export class RecentMap<K, V> extends Map<K, V> {
  readonly #capacity: number;

  constructor(capacity: number) {
    super();
    this.#capacity = capacity;
  }

  override set(key: K, value: V): this {
    this.delete(key);
    if (this.size >= this.#capacity) this.delete(this.keys().next().value as K);
    return super.set(key, value);
  }
}
