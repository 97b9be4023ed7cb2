// What Deno KV leaves undone for a database in a file: its size, its disk, and its freed pages.
import { DatabaseSync } from "node:sqlite";
import { Pacer } from "../../../model/span/pacer.ts";
import { whenUnlocked } from "../kv/unlocked.ts";
import { runLongSql } from "./long_sql.ts";
import { COMMIT_ROOM_BYTES, diskOf, keepReserve, LOW_BYTES, releaseReserve } from "./reserve.ts";

/** Without this SQLite reuses freed pages, but never gives them back to the disk. */
export const SHRINKABLE = "pragma auto_vacuum = incremental";
const EMPTY_THE_LOG = "pragma wal_checkpoint(truncate)";

const PAGES_PER_SHRINK = 128;
/** With less free space than this, SQLite's write-ahead log must not grow to its usual 4 MB. */
const TIGHT_BYTES = 64 * 1024 * 1024;
/** No sender fills a gigabyte this quickly. */
const TRUST_DISK_MS = 1000;
/** A commit waits this long for the rewrite of a small file, and then stops it. */
const REWRITE_WAIT_MS = 2000;
/** A smaller file is rewritten in about a second. For a larger one, a commit would wait in vain. */
export const QUICK_BYTES = 100e6;

export class DatabaseFile {
  readonly #sqlite: DatabaseSync;
  #hasPlentyUntil = 0;
  #rewrite: { ended: Promise<unknown>; stop: AbortController; waitMs: number } | undefined;

  constructor(readonly path: string) {
    this.#sqlite = new DatabaseSync(path);
  }

  /** What the file takes once it has shrunk. */
  usedBytes(): Promise<number> {
    return whenUnlocked(() => this.#bytesOf("page_count") - this.#bytesOf("freelist_count"));
  }

  /** False once the disk has only the room left that deleting needs. */
  async hasRoom(): Promise<boolean> {
    if (performance.now() < this.#hasPlentyUntil) return true;
    const { free } = diskOf(this.path);
    if (free > LOW_BYTES) this.#hasPlentyUntil = performance.now() + TRUST_DISK_MS;
    if (free < TIGHT_BYTES) this.#emptyTheLog();
    // A file that cannot shrink has the room of deleted traces inside it.
    return keepReserve(this.path) ||
      await whenUnlocked(() => this.#bytesOf("freelist_count")) > COMMIT_ROOM_BYTES;
  }

  /** For after a commit has found the disk full. */
  makeRoom(): void {
    this.#hasPlentyUntil = 0;
    releaseReserve(this.path);
    this.#emptyTheLog();
  }

  /** Gives the freed pages back to the disk, a few at a time. */
  async shrink(): Promise<void> {
    const pacer = new Pacer();
    for (let before = Infinity; !this.#rewrite;) {
      const free = await whenUnlocked(() => this.#pragma("freelist_count"));
      if (free < PAGES_PER_SHRINK / 2 || free >= before) break;
      before = free;
      if (diskOf(this.path).free < TIGHT_BYTES) this.#emptyTheLog();
      await whenUnlocked(() => this.#sqlite.exec(`pragma incremental_vacuum(${PAGES_PER_SHRINK})`));
      if (pacer.isDue(true)) await pacer.rest();
    }
    this.#emptyTheLog();
  }

  /**
   * Writes the file anew. Only that removes the remains of deleted values from pages that are still
   * in use. False if a commit could not wait for it.
   *
   * @throws if the disk lacks the room.
   */
  async rewrite(): Promise<boolean> {
    await this.#rewrite?.ended;
    const bytes = await this.usedBytes();
    if (this.#rewrite) return false;
    // SQLite writes the new pages to a temporary file, and from there to its write-ahead log.
    if (diskOf(this.path).free < 2.1 * bytes + COMMIT_ROOM_BYTES) {
      throw new Error("Wiping the database takes free disk of twice its size.");
    }
    const stop = new AbortController();
    const sql = `${SHRINKABLE}; vacuum; ${EMPTY_THE_LOG}`;
    const result = runLongSql(this.path, "write", sql, stop.signal);
    const ended = result.catch(() => {}).then(() => this.#rewrite = undefined);
    this.#rewrite = { ended, stop, waitMs: bytes > QUICK_BYTES ? 0 : REWRITE_WAIT_MS };
    await ended;
    try {
      await result;
      return true;
    } catch (error) {
      // The log may hold the whole file by now, which is too much to move on this thread.
      await runLongSql(this.path, "write", `pragma wal_checkpoint(passive); ${EMPTY_THE_LOG}`)
        .catch(() => {});
      if (stop.signal.aborted) return false;
      throw new Error(`Cannot rewrite the database: ${(error as Error).message}`, { cause: error });
    }
  }

  /** Resolves once no rewrite is in the way of a commit. */
  async beforeCommit(): Promise<void> {
    if (this.#rewrite === undefined) return;
    const { ended, stop, waitMs } = this.#rewrite;
    const timer = setTimeout(() => stop.abort(), waitMs);
    await ended;
    clearTimeout(timer);
  }

  close(): void {
    this.#rewrite?.stop.abort();
    this.#sqlite.close();
  }

  #emptyTheLog(): void {
    try {
      this.#sqlite.exec(EMPTY_THE_LOG);
    } catch {
      // The log keeps what could not be moved into the file, and SQLite tries again by itself.
    }
  }

  #bytesOf(pages: "page_count" | "freelist_count"): number {
    return this.#pragma(pages) * this.#pragma("page_size");
  }

  #pragma(name: string): number {
    return this.#sqlite.prepare(`pragma ${name}`).get()![name] as number;
  }
}
