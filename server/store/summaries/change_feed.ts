import { statSync } from "node:fs";
import { clearTimeout, setTimeout } from "node:timers";
import { setTimeout as delay } from "node:timers/promises";
import { stallsAt, type TraceRecord } from "../../../model/trace/summary.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import type { Log } from "../log/log.ts";
import type { Changes } from "./change_history.ts";
import type { Indexer } from "./indexer.ts";

const MIN_INTERVAL_MS = 20;
const FILE_POLL_MS = 30;
/** A commit becomes visible a moment after its log is written. */
const FILE_SETTLE_MS = 2000;
/** A watch can end without saying so. */
const REMOTE_POLL_MS = 3000;
const MAX_EXPECTED_STALLS = 4096;

/** Tells this process's readers about commits, its own and others'. Idle unless someone listens. */
export class ChangeFeed {
  readonly #listeners = new Set<() => void>();
  #stopWatching: (() => void) | undefined;
  readonly #stalls = new Map<string, NodeJS.Timeout>();

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly indexer: Indexer,
    private readonly file: string | null,
  ) {}

  /** Yields what has changed since `after`, then each later change, until the signal aborts. */
  async *watch(after: number, signal: AbortSignal): AsyncGenerator<Changes> {
    const { history } = this.indexer;
    let woken = Promise.withResolvers<void>();
    const wake = (): void => woken.resolve();
    const leave = (): void => {
      this.#listeners.delete(wake);
      if (this.#listeners.size === 0) this.#stop();
      wake();
    };
    this.#listeners.add(wake);
    this.#stopWatching ??= this.#startWatching();
    signal.addEventListener("abort", leave);
    try {
      for (let count: number | undefined, isFirst = true; !signal.aborted; isFirst = false) {
        woken = Promise.withResolvers();
        // If the database cannot be reached, the next wake-up tries again.
        await this.indexer.current().catch((error) => isFirst && Promise.reject(error));
        const syncedAt = performance.now();
        const seen = count ?? history.countAt(after);
        count = history.count;
        if (count !== seen) yield history.sinceCount(seen);
        await woken.promise;
        // Under heavy traffic, this pause lets one sync cover many commits.
        const restMs = syncedAt + MIN_INTERVAL_MS - performance.now();
        if (restMs > 0) await delay(restMs, undefined, { signal }).catch(() => {/* Aborted. */});
      }
    } finally {
      signal.removeEventListener("abort", leave);
      leave();
    }
  }

  /** Sets a timer to tell readers when this running trace stalls, since no commit will. */
  expectStall(record: TraceRecord): void {
    const { traceId } = record;
    const waitMs = stallsAt(record) - Date.now();
    clearTimeout(this.#stalls.get(traceId));
    this.#stalls.delete(traceId);
    if (waitMs <= 0 || waitMs === Infinity || this.#stalls.size >= MAX_EXPECTED_STALLS) return;
    const { history } = this.indexer;
    const announce = (): void => {
      this.#stalls.delete(traceId);
      history.add(history.version, new Set([traceId]));
    };
    this.#stalls.set(traceId, setTimeout(announce, waitMs + 10).unref());
  }

  close(): void {
    this.#stop();
    for (const timer of this.#stalls.values()) clearTimeout(timer);
  }

  #startWatching(): () => void {
    const stopped = new AbortController();
    const { signal } = stopped;
    const wake = (): void => this.#listeners.forEach((listener) => listener());
    this.log.addEventListener("commit", wake, { signal });
    this.indexer.history.addEventListener("change", wake, { signal });
    // On a file, Deno KV's watch sees only the commits of its own process.
    const timer = this.file === null
      ? setInterval(wake, REMOTE_POLL_MS)
      : setInterval(() => wasJustWritten(`${this.file}-wal`) && wake(), FILE_POLL_MS);
    if (this.file === null) {
      this.database.watch(keys.commits).pipeTo(new WritableStream({ write: wake }), { signal })
        .catch(() => {/* The timer goes on looking. */});
    }
    return () => {
      clearInterval(timer);
      stopped.abort();
    };
  }

  #stop(): void {
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }
}

function wasJustWritten(path: string): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < FILE_SETTLE_MS;
}
