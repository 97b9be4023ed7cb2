import { clearTimeout, setTimeout } from "node:timers";
import pLimit from "p-limit";
import { untilCommitted } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { countOf, type Log } from "../log/log.ts";
import type { Block, Piece } from "../spans/block.ts";
import { locate } from "./archive.ts";
import { Catalog } from "./catalog.ts";
import { ChangeHistory } from "./change_history.ts";
import {
  type CatalogHead,
  changedSince,
  Checkpoint,
  type HeadEntry,
  OvertakenError,
} from "./checkpoint.ts";
import { OutlineCache } from "./outline_cache.ts";
import { PageCache } from "./page_cache.ts";
import type { TraceOutline } from "./trace_outline.ts";
import { type Sources, Updates } from "./updates.ts";

/** A checkpoint follows a change by this much, or comes at once when this much is waiting. */
const CHECKPOINT_DELAY_MS = 2000;
const DUE_COMMITS = 256, DUE_TRACES = 1024;
/** Writers wait for a checkpoint that is this far behind, so that memory stays bounded. */
const MAX_WAITING_TRACES = 8 * DUE_TRACES;

export interface HeldOutlines extends Disposable {
  outlines: Map<string, TraceOutline>;
}

/** What work that changes the catalog is given. It runs alone, on a catalog that is all written. */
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
  readonly #written = new Map<number, Piece[]>();
  #nextSync: Promise<Catalog> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #checkpointing: Promise<void> | undefined;
  #commitsWaiting = 0;
  #isClosed = false;

  constructor(sources: Omit<Sources, "outlines">, private readonly log: Log) {
    this.#sources = { ...sources, outlines: this.outlines };
    this.attachments = sources.attachments;
    this.#cache = new PageCache(sources.database);
    log.addEventListener("commit", () => {
      this.#commitsWaiting++;
      this.#schedule();
    });
  }

  /** The catalog, with all that any process had committed when this was called. */
  current(): Promise<Catalog> {
    // Callers share a sync that has not begun.
    return this.#nextSync ??= this.#oneAtATime(() => {
      this.#nextSync = undefined;
      return this.#sync();
    });
  }

  /** The catalog as the last sync left it, for a read that follows another. */
  latest(): Promise<Catalog> | Catalog {
    return this.#catalog ?? this.current();
  }

  /** Tells of a block that this process is about to commit. */
  expect(id: number, { pieces }: Block): void {
    this.#written.set(id, pieces);
  }

  /** What is known of the traces that are about to be written. They stay in memory until disposal. */
  async hold(traceIds: Iterable<string>): Promise<HeldOutlines> {
    if (this.outlines.heldCount > MAX_WAITING_TRACES) await this.#checkpointing;
    const catalog = await this.latest();
    await catalog.loadKeys();
    const outlines = new Map<string, TraceOutline>();
    const held = {
      outlines,
      [Symbol.dispose]: () => {
        this.outlines.release(outlines.values());
        this.#schedule();
      },
    };
    const unread: TraceOutline[] = [];
    for (const traceId of traceIds) {
      const outline = this.outlines.hold(traceId);
      outlines.set(traceId, outline);
      if (outline.pieces.size === 0 && catalog.pagesOf(traceId).length > 0) unread.push(outline);
    }
    try {
      // The spans that a row names are taken for stored, so the row must not be a deleted one.
      const latest = unread.length > 0 ? await this.current() : catalog;
      for (const outline of unread) {
        const row = await latest.get(outline.traceId);
        const { database, blocks } = this.#sources;
        if (row) await outline.catchUp((await locate(database, row)).pieces, blocks);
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
    return this.#oneAtATime(() =>
      untilCommitted(async () => {
        try {
          await this.#sync();
          await this.#write();
          if (work) await this.#change(work);
          return true;
        } catch (error) {
          if (error instanceof OvertakenError) return false;
          throw error;
        }
      })
    );
  }

  /** Writes what is waiting, if that is possible. The log keeps it either way. */
  async flush(): Promise<void> {
    if (this.#timer || this.#checkpointing) await this.checkpoint().catch(() => {});
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  async #sync(): Promise<Catalog> {
    const { database } = this.#sources;
    const { releases, generation } = this.outlines;
    for (;;) {
      const [head, counter] = await database.getMany<CatalogHead>([keys.catalog, keys.commits]);
      const commits = countOf(counter.value);
      const isSameHead = head.versionstamp === this.#head?.versionstamp;
      if (!isSameHead || commits !== this.#commits) {
        const catalog = isSameHead ? this.#catalog! : await this.#catchUp(head);
        const entries = await this.log.read();
        // A checkpoint in between may have taken entries from the log that these pages lack.
        if ((await database.get(keys.catalog)).versionstamp !== head.versionstamp) continue;
        const applied = isSameHead ? this.#applied : new Set<number | string>();
        const updates = new Updates(catalog, this.#sources, generation);
        await updates.addEntries(entries.filter(({ id }) => !applied.has(id)), this.#written);
        await updates.apply();
        this.#applied = new Set(entries.map(({ id }) => id));
        this.history.add(commits, isSameHead ? updates.changed : null);
        [this.#catalog, this.#head, this.#commits] = [catalog, head, commits];
        if (entries.length > 0) this.#schedule();
      }
      this.outlines.settle(releases);
      return this.#catalog!;
    }
  }

  /** A catalog of the pages as they are stored. Readers keep the old one until the log is taken in. */
  async #catchUp(head: HeadEntry): Promise<Catalog> {
    const lastPage = head.value?.lastPage ?? 0;
    // The other process may have taken in an attachment, or a deletion, that this one never saw.
    this.outlines.forget((_, { addresses }) => addresses.length > 0);
    const changed = this.#head && await changedSince(this.#sources.database, this.#head, head);
    if (!changed) {
      const pages = await this.#cache.readPages();
      return new Catalog(this.#cache, new Map(pages.map((page) => [page.number, page])), lastPage);
    }
    const catalog = this.#catalog!.withoutChanges();
    catalog.lastPage = lastPage;
    (await this.#cache.rereadPages(changed)).forEach((page, at) =>
      catalog.replace(changed[at], page)
    );
    return catalog;
  }

  async #write(): Promise<void> {
    this.#commitsWaiting = 0;
    const checkpoint = new Checkpoint(
      this.#sources.database,
      this.#cache,
      this.#catalog!,
      this.#head!,
    );
    // Blocks that another process took in, or whose commit failed, are never asked for.
    const lastApplied = Math.max(0, ...this.#written.keys().filter((id) => this.#applied.has(id)));
    for (const id of this.#written.keys()) {
      if (id <= lastApplied || this.#written.size > 4 * DUE_COMMITS) this.#written.delete(id);
    }
    try {
      await checkpoint.write(
        [...this.#applied],
        (ids) => ids.forEach((id) => this.#applied.delete(id)),
      );
    } finally {
      this.#head = checkpoint.head;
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

  #schedule(): void {
    if (this.#isClosed || this.#checkpointing) return;
    const isDue = this.#commitsWaiting >= DUE_COMMITS || this.outlines.heldCount >= DUE_TRACES;
    if (isDue) this.#checkpointInBackground();
    else {this.#timer ??= setTimeout(() => this.#checkpointInBackground(), CHECKPOINT_DELAY_MS)
        .unref();}
  }

  #checkpointInBackground(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#checkpointing = this.checkpoint().then(
      () => {
        this.#checkpointing = undefined;
        if (this.#commitsWaiting > 0) this.#schedule();
      },
      // Nothing is lost: the log still has it all, and the next change or read tries again.
      () => void (this.#checkpointing = undefined),
    );
  }
}
