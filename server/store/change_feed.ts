import { statSync } from "node:fs";
import type { Database } from "./database.ts";
import { keys } from "./keys.ts";
import type { Changes, Ledger } from "./ledger.ts";

const FILE_POLL_MS = 30;
/** A commit becomes visible a moment after its log is written. */
const FILE_SETTLE_MS = 2000;
/** A watch can end without saying so. */
const REMOTE_POLL_MS = 3000;

/** Tells this process's readers about commits, its own and others'. Idle unless someone listens. */
export class ChangeFeed {
  readonly #listeners = new Set<() => void>();
  #latest = -1;
  #stopWatching: (() => void) | undefined;
  /** Listeners at the same version share one read. */
  readonly #reads = new Map<string, Promise<Changes>>();

  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
    private readonly file: string | null,
  ) {}

  /** Yields what has changed since `after`, then each later change, until the signal aborts. */
  async *watch(after: number, signal: AbortSignal): AsyncGenerator<Changes> {
    let woken = Promise.withResolvers<void>();
    const wake = (): void => woken.resolve();
    const leave = (): void => {
      this.#leave(wake);
      wake();
    };
    this.#listeners.add(wake);
    this.#stopWatching ??= this.#startWatching();
    signal.addEventListener("abort", leave);
    try {
      while (!signal.aborted) {
        woken = Promise.withResolvers();
        const changes = await this.#changesSince(after);
        if (changes.version !== after) yield changes;
        after = changes.version;
        await woken.promise;
      }
    } finally {
      signal.removeEventListener("abort", leave);
      leave();
    }
  }

  #changesSince(after: number): Promise<Changes> {
    const key = `${after} ${this.#latest}`;
    if (!this.#reads.has(key)) {
      this.#reads.set(key, this.ledger.getChanges(after).finally(() => this.#reads.delete(key)));
    }
    return this.#reads.get(key)!;
  }

  #leave(listener: () => void): void {
    this.#listeners.delete(listener);
    if (this.#listeners.size === 0) this.close();
  }

  #startWatching(): () => void {
    const stopped = new AbortController();
    const { signal } = stopped;
    const look = (): Promise<void> => this.#look();
    this.ledger.addEventListener("commit", look, { signal });
    // On a file, Deno KV's watch sees only the commits of its own process.
    const timer = this.file === null
      ? setInterval(look, REMOTE_POLL_MS)
      : setInterval(() => wasJustWritten(`${this.file}-wal`) && look(), FILE_POLL_MS);
    if (this.file === null) {
      this.database.watch(keys.head).pipeTo(new WritableStream({ write: look }), { signal })
        .catch(() => {/* The timer goes on looking. */});
    }
    return () => {
      clearInterval(timer);
      stopped.abort();
    };
  }

  async #look(): Promise<void> {
    // While the database is away there is no news, and the next look tries again.
    const version = await this.ledger.getVersion().catch(() => this.#latest);
    if (version === this.#latest) return;
    this.#latest = version;
    for (const wake of this.#listeners) wake();
  }

  close(): void {
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }
}

function wasJustWritten(path: string): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < FILE_SETTLE_MS;
}
