import pLimit from "p-limit";
import { untilCommitted } from "../kv/database.ts";
import { LostPageError } from "../kv/errors.ts";
import type { Log, LogEntry } from "../log/log.ts";
import type { Piece } from "../spans/block.ts";
import { BlockReader } from "../spans/block_reader.ts";
import { locate } from "../catalog/archive.ts";
import { Catalog } from "../catalog/catalog.ts";
import { ChangeHistory } from "./change_history.ts";
import {
  advanceHead,
  changedSince,
  Checkpoint,
  type HeadEntry,
  OvertakenError,
  readHead,
} from "./checkpoint.ts";
import { CheckpointTimer } from "./checkpoint_timer.ts";
import { findBlocks, findDamagedHeaders, removePage } from "./lost_pages.ts";
import { OutlineCache } from "./outline_cache.ts";
import { ALL_REFS, PageCache } from "../catalog/page_cache.ts";
import type { TraceOutline } from "./trace_outline.ts";
import { type Sources, Updates } from "./updates.ts";

/**
 * A process remembers the pieces of this many blocks that it wrote, so that it need not read them
 * back.
 */
const MAX_WRITTEN = 1024;
/**
 * This many entries of the log are applied together, with up to this many bytes of their blocks in
 * memory.
 */
const ENTRIES_AT_ONCE = 256, ENTRIES_BYTES = 96 * 1024 * 1024;
/** A process goes on sharing its outlines for this long after it has seen another's block. */
const PEERS_MS = 60_000;

export interface HeldOutlines extends Disposable {
  outlines: Map<string, TraceOutline>;
}

/**
 * What `exclusive` gives its work. Nothing else changes the catalog meanwhile, and it has no
 * unwritten changes.
 */
export interface Exclusive {
  catalog: Catalog;
  /** Commits the pages that the work has changed together with `write`. */
  commitWith(write: Deno.AtomicOperation, changed: readonly string[]): Promise<void>;
}

/**
 * Keeps this process's catalog up to date with the log, in memory, and now and then writes it back.
 * Senders never wait for a summary, and readers never see a stale one: each read begins with a sync.
 */
export class Indexer {
  readonly outlines: OutlineCache = new OutlineCache();
  readonly history: ChangeHistory = new ChangeHistory();
  readonly attachments: Sources["attachments"];
  readonly #sources: Sources;
  readonly #cache: PageCache;
  readonly #oneAtATime = pLimit(1);
  #catalog: Catalog | undefined;
  #head: HeadEntry | undefined;
  #commits = -1;
  /** The log entries that the catalog has taken in. */
  #applied = new Set<number | string>();
  readonly #written = new Map<number, readonly Piece[]>();
  #nextSync: Promise<Catalog> | undefined;
  /** Blocks that are taken in as if they were in the log, because their traces' rows were damaged. */
  readonly #recovered = new Set<number>();
  /** The damaged pages whose remains this process has removed. */
  readonly #removedPages = new Set<number>();
  #hasLostLog = false;
  #isSummarizingForOthers = false;
  #hasPeersUntil = 0;
  readonly #timer: CheckpointTimer;

  constructor(sources: Omit<Sources, "outlines">, private readonly log: Log) {
    this.#sources = { ...sources, outlines: this.outlines };
    this.attachments = sources.attachments;
    this.#cache = new PageCache(sources.database);
    this.#timer = new CheckpointTimer(sources.database, this.outlines, {
      known: () => this.#head,
      claim: () => this.#oneAtATime(() => this.#claim()),
      write: () => this.#oneAtATime(() => this.#tryExclusive()),
    });
    log.addEventListener("commit", () => this.#timer.countCommit());
  }

  /** The catalog, with all that any process had committed when this was called. */
  current(): Promise<Catalog> {
    // Callers share a sync that has not begun.
    return this.#nextSync ??= this.#oneAtATime(() => {
      this.#nextSync = undefined;
      return this.#sync();
    });
  }

  /** Runs `work` on the current catalog, and again if it comes upon a damaged page. */
  async read<T>(work: (catalog: Catalog) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work(await this.current());
      } catch (error) {
        if (!(error instanceof LostPageError)) throw error;
      }
    }
  }

  /** The catalog as the last sync left it, for a read that follows another. */
  latest(): Promise<Catalog> | Catalog {
    return this.#catalog ?? this.current();
  }

  /** Has the next sync look in every block for traces that the catalog lacks. */
  recoverAllRows(): void {
    this.#cache.lost.push(ALL_REFS);
  }

  /** Other processes have been at work lately, and may summarise what this one stores. */
  get hasPeers(): boolean {
    return this.#timer.isLeftToOthers || performance.now() < this.#hasPeersUntil;
  }

  /** Remembers the pieces of a block that this process is about to commit. */
  expect(id: number, pieces: readonly Piece[]): void {
    this.#written.set(id, pieces);
    if (this.#written.size > MAX_WRITTEN) this.#written.delete(this.#written.keys().next().value!);
  }

  /**
   * The outlines of the traces that are about to be written. They stay in memory until disposal.
   */
  async hold(traceIds: Iterable<string>): Promise<HeldOutlines> {
    await this.#timer.whenNotBehind(this.#isSummarizingForOthers);
    const catalog = await this.latest();
    await catalog.loadKeys();
    const outlines = new Map<string, TraceOutline>();
    const held = {
      outlines,
      [Symbol.dispose]: () => {
        this.outlines.release(outlines.values());
        this.#timer.schedule();
      },
    };
    const unread: TraceOutline[] = [];
    for (const traceId of traceIds) {
      const outline = this.outlines.hold(traceId);
      outlines.set(traceId, outline);
      if (outline.pieces.size === 0 && catalog.pagesOf(traceId).length > 0) unread.push(outline);
    }
    try {
      // Spans that a row has are not stored again, so the row must be current and not that of a
      // deleted trace.
      const latest = unread.length > 0 ? await this.current() : catalog;
      for (const outline of unread) {
        const row = await latest.get(outline.traceId);
        const { database, blocks } = this.#sources;
        if (row === undefined) continue;
        // If a damaged trace's spans come again, they are stored again.
        await outline.catchUp((await locate(database, row)).pieces, blocks)
          .catch(database.unlessDamaged);
      }
      return held;
    } catch (error) {
      held[Symbol.dispose]();
      throw error;
    }
  }

  /** Writes the catalog's changes, and empties the log. */
  checkpoint(): Promise<void> {
    return this.exclusive();
  }

  /** Makes these traces' summaries again from their spans. The next checkpoint writes them. */
  summarizeAgain(traceIds: readonly string[]): Promise<void> {
    return this.#oneAtATime(async () => {
      const { generation } = this.outlines;
      const updates = new Updates(await this.#sync(), this.#sources, generation);
      for (const traceId of traceIds) updates.addStale(traceId);
      await updates.apply();
    });
  }

  /** Runs `work`, again if another process gets in first, and writes what it has changed. */
  exclusive(work?: (exclusive: Exclusive) => Promise<void>): Promise<void> {
    return this.#oneAtATime(() => untilCommitted(() => this.#tryExclusive(work)));
  }

  /**
   * Writes a checkpoint if one is due. A failure loses nothing, because the log still has every
   * change.
   */
  async flush(): Promise<void> {
    if (this.#timer.isPending) await this.checkpoint().catch(() => {});
  }

  close(): void {
    this.#timer.close();
  }

  async #claim(): Promise<boolean> {
    const head = this.#head &&
      await advanceHead(this.#sources.database, this.#head, this.#catalog!.lastPage);
    if (head) this.#head = head;
    return head !== null;
  }

  /** False if another process has written the catalog first. */
  async #tryExclusive(work?: (exclusive: Exclusive) => Promise<void>): Promise<boolean> {
    try {
      await this.#sync();
      await this.#write();
      if (work) await this.#change(work);
      return true;
    } catch (error) {
      if (error instanceof OvertakenError || error instanceof LostPageError) return false;
      throw error;
    }
  }

  async #sync(): Promise<Catalog> {
    const { releases, generation } = this.outlines;
    for (let isDone = false; !isDone;) {
      isDone = await this.#trySync(generation).catch((error) =>
        error instanceof LostPageError ? false : Promise.reject(error)
      );
    }
    this.outlines.settle(releases);
    return this.#catalog!;
  }

  /** False if the catalog was written while it was being read. */
  async #trySync(generation: number): Promise<boolean> {
    const { head, commits } = await readHead(this.#sources.database);
    const isSameHead = head.versionstamp === this.#head?.versionstamp;
    if (isSameHead && commits === this.#commits && this.#cache.lost.length === 0) return true;
    const catalog = isSameHead ? this.#catalog! : await this.#catchUp(head);
    const entries = await this.#readLog();
    // A checkpoint in between may have taken entries from the log that these pages lack.
    if ((await readHead(this.#sources.database)).head.versionstamp !== head.versionstamp) {
      return false;
    }
    const fresh = isSameHead ? entries.filter(({ id }) => !this.#applied.has(id)) : entries;
    this.#isSummarizingForOthers = fresh.some(({ id, notice }) =>
      !notice && !this.#written.has(id)
    );
    if (this.#isSummarizingForOthers) this.#hasPeersUntil = performance.now() + PEERS_MS;
    const changed = await this.#applyEntries(catalog, fresh, generation)
      .finally(() => this.#isSummarizingForOthers = false);
    this.#applied = new Set(entries.map(({ id }) => id));
    // A damaged counter reads 0, and so does that of a new store, whose first commit is version 1.
    const version = commits || this.history.version + Math.sign(fresh.length);
    this.history.add(version, isSameHead ? changed : null);
    if (!isSameHead && this.#head) this.#timer.sawOtherWriter(head);
    [this.#catalog, this.#head, this.#commits] = [catalog, head, commits];
    if (entries.length > 0) this.#timer.schedule();
    return true;
  }

  /** Returns the traces that have changed. */
  async #applyEntries(
    catalog: Catalog,
    entries: LogEntry[],
    generation: number,
  ): Promise<Set<string>> {
    const changed = new Set<string>();
    for (let from = 0; from < entries.length; from += ENTRIES_AT_ONCE) {
      // Each trace reads its part of each block, so the blocks stay in memory until all have.
      using blocks = new BlockReader(this.#sources.database, { cachedBytes: ENTRIES_BYTES });
      const updates = new Updates(catalog, { ...this.#sources, blocks }, generation);
      const some = entries.slice(from, from + ENTRIES_AT_ONCE);
      await updates.addEntries(some, this.#written, this.#recovered);
      if (this.hasPeers) await updates.readMissingOutlines();
      await updates.apply();
      for (const traceId of updates.changed) changed.add(traceId);
    }
    return changed;
  }

  /** The log's entries, preceded by entries for the blocks of any rows that were lost to damage. */
  async #readLog(): Promise<LogEntry[]> {
    const { entries, isWhole } = await this.log.read();
    const { lost } = this.#cache;
    if (!isWhole && !this.#hasLostLog) this.recoverAllRows();
    this.#hasLostLog ||= !isWhole;
    for (; lost.length > 0; lost.shift()) {
      for (const id of await findBlocks(this.#sources.database, lost[0])) {
        this.#recovered.add(id);
        this.#applied.delete(id);
      }
    }
    const older = [...this.#recovered.difference(new Set(entries.map(({ id }) => id)))];
    return [...older.sort((a, b) => a - b).map((id) => ({ id, notice: null })), ...entries];
  }

  /**
   * Builds a catalog of the stored pages. Readers keep the old one until the log has been applied
   * to this one.
   */
  async #catchUp(head: HeadEntry): Promise<Catalog> {
    const lastPage = head.value?.lastPage ?? 0;
    // The other process may have taken in an attachment, or a deletion, that this one never saw.
    this.outlines.forget((_, { addresses }) => addresses.length > 0);
    const { database } = this.#sources;
    const changed = this.#head &&
      await changedSince(database, this.#head, head).catch(database.unlessDamaged);
    if (!changed) {
      const read = await this.#cache.readPages(this.#catalog?.withoutChanges().pages);
      const pages = new Map(read.map((page) => [page.number, page]));
      if (this.#cache.lost.includes(ALL_REFS)) {
        const damaged = await findDamagedHeaders(database, pages, lastPage);
        for (const number of damaged) this.#cache.damagedPages.add(number);
      }
      // The head itself may be damaged.
      return new Catalog(
        this.#cache,
        pages,
        pages.keys().reduce((a, b) => Math.max(a, b), lastPage),
      );
    }
    const catalog = this.#catalog!.withoutChanges();
    catalog.lastPage = lastPage;
    (await this.#cache.rereadPages(changed)).forEach((page, at) =>
      catalog.replace(changed[at], page)
    );
    return catalog;
  }

  async #write(): Promise<void> {
    const checkpoint = new Checkpoint(
      this.#sources.database,
      this.#cache,
      this.#catalog!,
      this.#head!,
    );
    for (const id of this.#written.keys()) if (this.#applied.has(id)) this.#written.delete(id);
    // A reader may find another damaged page at any time, whose rows only the next sync makes again.
    const { damagedPages, lost } = this.#cache;
    const replaced = lost.length === 0 ? damagedPages.difference(this.#removedPages) : [];
    try {
      await checkpoint.write(
        [...this.#applied],
        (ids) => {
          for (const id of ids) this.#applied.delete(id);
          for (const id of ids) this.#recovered.delete(id as number);
        },
      );
    } finally {
      this.#head = checkpoint.head;
    }
    for (const number of replaced) {
      await removePage(this.#sources.database, number);
      this.#removedPages.add(number);
    }
  }

  /** Readers see none of the work's changes until they are committed. */
  async #change(work: (exclusive: Exclusive) => Promise<void>): Promise<void> {
    const catalog = this.#catalog!.withoutChanges();
    await work({
      catalog,
      commitWith: async (write, changed) => {
        const checkpoint = new Checkpoint(
          this.#sources.database,
          this.#cache,
          catalog,
          this.#head!,
        );
        this.log.addNotice(write, { changed: [...changed] });
        await checkpoint.writeWith(write, (write) => this.log.commit(write));
        [this.#catalog, this.#head] = [catalog, checkpoint.head];
      },
    });
  }
}
