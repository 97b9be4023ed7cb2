/** Longer lists are seldom the same twice: most are of a flattened conversation. */
const MAX_SHARED_KEYS = 32;
const MAX_SHARED_KEY_LENGTH = 96;
/** Senders choose the keys, so sharing begins anew after this many lists. */
const MAX_SHARED_LISTS = 4096;

/**
 * The keys of some attributes, each once and in the order in which they came. Spans of one kind
 * have the same keys, so they share one list, and what is worked out from it is worked out once.
 */
export class KeyList {
  static readonly empty: KeyList = new KeyList([], true);
  /** For each list that is being shared, the one that leads to it. */
  static readonly #shorter: KeyList[] = [];

  /** A bit for the length of each key. The rules ask for many keys that a span does not have. */
  #lengths = 0;
  /** Only for a list that is not shared. Among a few keys, searching is quicker than a map. */
  readonly #places: Map<string, number> | undefined;
  /** The shared lists that have one more key, by that key. */
  #longer: Map<string, KeyList> | undefined;
  #byPrefix: Map<string, readonly string[]> | undefined;

  private constructor(readonly keys: string[], private readonly isShared: boolean) {
    for (const key of keys) this.#lengths |= 1 << key.length;
    if (!isShared) this.#places = new Map(keys.map((key, place) => [key, place]));
  }

  get ifShared(): KeyList | undefined {
    return this.isShared ? this : undefined;
  }

  /** The list that also has this key. One that is not shared grows in place. */
  with(key: string): KeyList {
    if (this.#places === undefined) return this.#longer?.get(key) ?? this.#branch(key);
    if (!this.#places.has(key)) this.#places.set(key, this.keys.push(key) - 1);
    this.#lengths |= 1 << key.length;
    return this;
  }

  /** The key's index, or -1. */
  placeOf(key: string): number {
    if ((this.#lengths & 1 << key.length) === 0) return -1;
    const { keys } = this;
    let place = keys.length - 1;
    if (keys[place] === key) return place;
    if (this.#places) return this.#places.get(key) ?? -1;
    while (--place >= 0 && keys[place] !== key);
    return place;
  }

  startingWith(prefix: string): readonly string[] {
    let found = this.#byPrefix?.get(prefix);
    if (found) return found;
    found = this.keys.filter((key) => key.startsWith(prefix));
    if (this.isShared) (this.#byPrefix ??= new Map()).set(prefix, found);
    return found;
  }

  #branch(key: string): KeyList {
    if (this.placeOf(key) >= 0) return this;
    const isShared = this.keys.length < MAX_SHARED_KEYS && key.length <= MAX_SHARED_KEY_LENGTH;
    const list = new KeyList([...this.keys, key], isShared);
    if (!isShared) return list;
    (this.#longer ??= new Map()).set(key, list);
    if (KeyList.#shorter.push(this) === MAX_SHARED_LISTS) {
      // Every link is cut, or one list that a cache still has would keep thousands in memory.
      for (const shorter of KeyList.#shorter.splice(0)) shorter.#longer = undefined;
    }
    return list;
  }
}
