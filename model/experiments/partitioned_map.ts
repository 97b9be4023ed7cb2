const HASHES = 2 ** 32;

/**
 * A map of bounded size, filled in several passes over the same keys. When it is full, it leaves
 * half of its range of hashes to a later pass. So each key is held for the whole of exactly one
 * pass.
 */
export class PartitionedMap<Value> {
  readonly #limit: number;
  readonly #values = new Map<string, Value>();
  #from = 0;
  #to = HASHES;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Whether every key has had its pass. */
  get isDone(): boolean {
    return this.#from === HASHES;
  }

  /** The key's value, or undefined if the key belongs to another pass. */
  get(key: string, create: () => Value): Value | undefined {
    const known = this.#values.get(key);
    if (known !== undefined || !this.#holds(key)) return known;
    this.#values.set(key, create());
    if (this.#values.size > this.#limit && this.#to - this.#from > 1) {
      this.#to -= Math.floor((this.#to - this.#from) / 2);
      for (const held of this.#values.keys()) if (!this.#holds(held)) this.#values.delete(held);
    }
    return this.#values.get(key);
  }

  /** Ends a pass, and gives its values. */
  drain(): Value[] {
    const values = [...this.#values.values()];
    this.#values.clear();
    [this.#from, this.#to] = [this.#to, Math.min(2 * this.#to - this.#from, HASHES)];
    return values;
  }

  #holds(key: string): boolean {
    if (this.#to - this.#from === HASHES) return true;
    // FNV-1a, mixed once more so that its high bits depend on the last characters too.
    let hash = 0x811c9dc5;
    for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x1000193);
    hash = Math.imul(hash ^ hash >>> 15, 0x85ebca6b) >>> 0;
    return hash >= this.#from && hash < this.#to;
  }
}
