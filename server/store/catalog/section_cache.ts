import type { StoredPage } from "./page.ts";

/** What an entry takes beside its bytes. */
const ENTRY_BYTES = 256;

/**
 * Keeps one section of the newest pages that fit. A search reads every page in turn, so a cache of
 * the most recently used would never have a hit once the store had outgrown it.
 */
export class SectionCache {
  /** By page number. */
  readonly #entries = new Map<number, { versionstamp: string; bytes: Uint8Array }>();
  #size = 0;
  /** No entry has a lower page number. */
  #oldest = Infinity;

  constructor(private readonly maxBytes: number) {}

  get({ number, versionstamp }: StoredPage): Uint8Array | undefined {
    const entry = this.#entries.get(number);
    return entry?.versionstamp === versionstamp ? entry.bytes : undefined;
  }

  /** Returns false if the cache is full of newer pages. */
  offer({ number, versionstamp }: StoredPage, bytes: Uint8Array): boolean {
    const size = bytes.length + ENTRY_BYTES;
    this.delete(number);
    while (this.#size + size > this.maxBytes && this.#oldest < number) this.delete(this.#oldest++);
    if (this.#size + size > this.maxBytes) return false;
    this.#entries.set(number, { versionstamp, bytes });
    this.#size += size;
    this.#oldest = Math.min(this.#oldest, number);
    return true;
  }

  delete(number: number): void {
    const entry = this.#entries.get(number);
    if (entry) this.#size -= entry.bytes.length + ENTRY_BYTES;
    this.#entries.delete(number);
  }
}
