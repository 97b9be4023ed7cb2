// Looks after a database's SQLite file in the ways that Deno KV does not: it measures the file,
// watches the free disk space, and removes what deletions leave behind.
import { DatabaseSync } from "node:sqlite";
import { Pacer } from "../../../model/span/pacer.ts";
import { whenUnlocked } from "../kv/unlocked.ts";
import { runLongSql } from "./long_sql.ts";
import {
  COMMIT_ROOM_BYTES,
  diskOf,
  keepReserve,
  LOW_DISK_BYTES,
  releaseReserve,
} from "./reserve.ts";

/** Without this SQLite reuses freed pages, but never gives them back to the disk. */
export const SHRINKABLE = "pragma auto_vacuum = incremental";
const TRUNCATE_WAL = "pragma wal_checkpoint(truncate)";

const PAGES_PER_SHRINK = 128;
/** With less free space than this, SQLite's write-ahead log must not grow to its usual 4 MB. */
const VERY_LOW_DISK_BYTES = 64 * 1024 * 1024;
/**
 * A disk with a gigabyte free is not checked again for this long, as no sender fills it so quickly.
 */
const DISK_CHECK_INTERVAL_MS = 1000;
/** A commit waits this long for the rewrite of a small file, and then stops it. */
const REWRITE_WAIT_MS = 2000;
/**
 * A file up to this size is rewritten in about a second. A commit does not wait for a larger one.
 */
export const QUICK_REWRITE_BYTES = 100e6;

export class DatabaseFile {
  readonly #sqlite: DatabaseSync;
  #skipDiskCheckUntil = 0;
  #rewrite: { ended: Promise<unknown>; stop: AbortController; waitMs: number } | undefined;

  constructor(readonly path: string) {
    this.#sqlite = new DatabaseSync(path);
  }

  /** The size that the file would have without its free pages. */
  usedBytes(): Promise<number> {
    return whenUnlocked(() => this.#bytesOf("page_count") - this.#bytesOf("freelist_count"));
  }

  /** Returns false once the disk has only the space left that deleting needs. */
  async hasDiskSpace(): Promise<boolean> {
    if (performance.now() < this.#skipDiskCheckUntil) return true;
    const { free } = diskOf(this.path);
    if (free > LOW_DISK_BYTES) {
      this.#skipDiskCheckUntil = performance.now() + DISK_CHECK_INTERVAL_MS;
    }
    if (free < VERY_LOW_DISK_BYTES) this.#truncateWal();
    // A file that cannot shrink still has the free pages of deleted traces to write to.
    return keepReserve(this.path) ||
      await whenUnlocked(() => this.#bytesOf("freelist_count")) > COMMIT_ROOM_BYTES;
  }

  /**
   * Releases the reserve and empties the write-ahead log, after a commit has found the disk full.
   */
  freeDiskSpace(): void {
    this.#skipDiskCheckUntil = 0;
    releaseReserve(this.path);
    this.#truncateWal();
  }

  /** Gives the freed pages back to the disk, a few at a time. */
  async shrink(): Promise<void> {
    const pacer = new Pacer();
    for (let before = Infinity; !this.#rewrite;) {
      const free = await whenUnlocked(() => this.#pragma("freelist_count"));
      if (free < PAGES_PER_SHRINK / 2 || free >= before) break;
      before = free;
      if (diskOf(this.path).free < VERY_LOW_DISK_BYTES) this.#truncateWal();
      await whenUnlocked(() => this.#sqlite.exec(`pragma incremental_vacuum(${PAGES_PER_SHRINK})`));
      if (pacer.isDue(true)) await pacer.rest();
    }
    this.#truncateWal();
  }

  /**
   * Rewrites the whole file, which is the only way to remove the remains of deleted values from
   * pages that are still in use. Returns false if it was stopped to let a commit through.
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
    const sql = `${SHRINKABLE}; vacuum; ${TRUNCATE_WAL}`;
    const result = runLongSql(this.path, "write", sql, stop.signal);
    const ended = result.catch(() => {}).then(() => this.#rewrite = undefined);
    this.#rewrite = { ended, stop, waitMs: bytes > QUICK_REWRITE_BYTES ? 0 : REWRITE_WAIT_MS };
    await ended;
    try {
      await result;
      return true;
    } catch (error) {
      // The log may hold the whole file by now, which is too much to move on this thread.
      await runLongSql(this.path, "write", `pragma wal_checkpoint(passive); ${TRUNCATE_WAL}`)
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

  #truncateWal(): void {
    try {
      this.#sqlite.exec(TRUNCATE_WAL);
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
