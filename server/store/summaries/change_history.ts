const KEPT_CHANGES = 256;
const KEPT_TRACE_IDS = 20_000;

export interface Changes {
  /** The store's version: how many commits it has had. */
  version: number;
  /** Null when so much has changed that the reader should assume everything has. */
  traceIds: ReadonlySet<string> | null;
}

/** The latest changes that this process has seen, for the readers that follow them. */
export class ChangeHistory extends EventTarget {
  /** Counts the changes. Unlike the version, it also grows when a heartbeat lapses. */
  count = 0;
  version = 0;
  readonly #changes: Changes[] = [];
  #traceIds = 0;

  /** Sends a `change` event. */
  add(version: number, traceIds: ReadonlySet<string> | null): void {
    this.count++;
    this.version = version;
    this.#changes.push({ version, traceIds });
    this.#traceIds += traceIds?.size ?? 0;
    while (this.#changes.length > KEPT_CHANGES || this.#traceIds > KEPT_TRACE_IDS) {
      this.#traceIds -= this.#changes.shift()!.traceIds?.size ?? 0;
    }
    this.dispatchEvent(new Event("change"));
  }

  /** What has changed since `count` had this value. */
  sinceCount(count: number): Changes {
    const { version } = this;
    const later = this.#changes.slice(Math.max(0, this.#changes.length - (this.count - count)));
    if (later.length < this.count - count || later.some(({ traceIds }) => traceIds === null)) {
      return { version, traceIds: null };
    }
    return { version, traceIds: new Set(later.flatMap(({ traceIds }) => [...traceIds!])) };
  }

  /** The value that `count` had at a version, or an earlier one if this process never saw that. */
  countAt(version: number): number {
    if (version === this.version) return this.count;
    const index = this.#changes.findIndex((change) => change.version === version);
    return index < 0 ? -Infinity : this.count - this.#changes.length + index + 1;
  }
}
