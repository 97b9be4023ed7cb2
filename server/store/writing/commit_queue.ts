import type { SpanOutline } from "../../../model/trace/outline.ts";
import { free } from "../kv/compression.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { StoreUnavailableError } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import { COMMIT_BYTES, setParts } from "../kv/parts.ts";
import { deletedBetween, type DeletionsEntry, readDeletions } from "../log/deletions.ts";
import type { Log } from "../log/log.ts";
import { countBytes } from "../log/stored_bytes.ts";
import { Tombstones } from "../log/tombstones.ts";
import type { Piece } from "../spans/block.ts";
import {
  type FilteredBlock,
  FilterGroup,
  type NewFilter,
  setFilter,
} from "../spans/block_filters.ts";
import { packOutlines, type SharedOutlines } from "../summaries/shared_outlines.ts";
import type { BuiltBlock } from "./block_builder.ts";
import type { Packer } from "./packer.ts";

/** A notice of this many trace ids fits in one value. */
const ALIVE_PER_NOTICE = 1024;
const BATCHES_PER_COMMIT = 32;
/** The most that a trace id in a notice takes, and a filter. */
const ALIVE_BYTES = 34, FILTER_BYTES = 8300;

/** The spans were encoded against a trace that has since been deleted, and must be encoded again. */
export class StaleError extends StoreUnavailableError {
  override message = "Traces kept being deleted while their spans were being stored.";
}

/** One block on its way to the database, with the promise that its senders wait for. */
export class Batch {
  /** Set once it is packed, unless every span was a repeat. */
  content: (FilteredBlock & { packed: Uint8Array; shared?: SharedOutlines }) | undefined;
  /** By ref, the outlines of its pieces, if another process will summarise them. */
  readonly outlines: Map<number, SpanOutline[] | undefined> = new Map();
  /** The traces whose stored spans or text it relies on. */
  readonly traceIds: Set<string> = new Set();
  /** The traces whose open spans were announced again. */
  readonly alive: Set<string> = new Set();
  readonly committed: PromiseWithResolvers<void> = Promise.withResolvers();
  isPacked = false;
  packing: Promise<void> | undefined;
  filters: NewFilter[] = [];

  constructor() {
    // A batch in the middle of a long span has nobody waiting for it.
    this.committed.promise.catch(() => {});
  }
}

/** The writer's side of the queue. */
export interface BatchSource {
  /** The batch that is being filled. */
  open(): Batch;
  /** Adds that batch to the queue, and begins another. */
  close(): void;
  /** Drops all that is remembered of these traces, so that no later block refers to them. */
  forget(isDeleted: (traceId: string) => boolean): void;
  willCommit(id: number, pieces: readonly Piece[]): void;
}

/** Compresses batches and commits them in order, several at a time. */
export class CommitQueue {
  /** These are kept as new as the `deletions` entry that each commit checks. */
  readonly tombstones: Tombstones;
  readonly #batches: Batch[] = [];
  readonly #group = new FilterGroup();
  #deletions: DeletionsEntry | undefined;
  #draining: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly packer: Packer,
    private readonly source: BatchSource,
  ) {
    this.tombstones = new Tombstones(database);
  }

  /**
   * Reads the deletions before the first commit. Anything remembered from before that may be of a
   * deleted trace, so it is dropped.
   */
  async ready(): Promise<void> {
    if (this.#deletions) return;
    const deletions = await readDeletions(this.database);
    await this.tombstones.catchUp(deletions);
    if (this.#deletions) return;
    this.#deletions = deletions;
    this.#forget(() => true);
  }

  add(batch: Batch, block: BuiltBlock | undefined): void {
    this.#batches.push(batch);
    batch.packing = this.#pack(batch, block);
    // `#drain` handles a failure when it awaits this batch.
    batch.packing.catch(() => {});
  }

  start(): void {
    // Draining starts in a microtask, because the caller may be in the middle of adding a span.
    this.#draining ??= Promise.resolve().then(() => this.#drain());
  }

  async settled(): Promise<void> {
    await Promise.allSettled(
      [...this.#batches, this.source.open()].filter(({ traceIds }) => traceIds.size > 0)
        .map(({ committed }) => committed.promise),
    );
  }

  async flushFilter(): Promise<void> {
    if (this.#draining || !this.#deletions) return;
    for (const filter of this.#group.finish()) {
      const write = this.database.atomic().check(this.#deletions);
      countBytes(write, setFilter(write, filter));
      await this.database.commit(write);
    }
  }

  async #drain(): Promise<void> {
    while (this.#batches.length > 0 || this.source.open().traceIds.size > 0) {
      try {
        if (this.#batches.length === 0) this.source.close();
        await this.#batches[0].packing;
        const batches = this.#takeReady();
        await this.#commit(batches);
        for (const { committed, content } of this.#batches.splice(0, batches.length)) {
          if (content) free(content.packed);
          committed.resolve();
        }
      } catch (error) {
        // Later batches may refer to the text of those that failed.
        this.source.close();
        for (const { committed } of this.#batches.splice(0)) committed.reject(error);
        this.#forget(() => true);
      }
    }
    this.#draining = undefined;
  }

  /** The first batch, and as many more as are packed and fit in one commit, with their filters. */
  #takeReady(): Batch[] {
    const ready: Batch[] = [];
    let bytes = 0;
    for (const batch of this.#batches.slice(0, BATCHES_PER_COMMIT)) {
      const { isPacked, content, alive } = batch;
      bytes += (content?.packed.length ?? 0) + (content?.shared?.bytes.length ?? 0) +
        alive.size * ALIVE_BYTES;
      // A block completes at most two filters: the one before it, and its own.
      if (!isPacked || (ready.length > 0 && bytes + 2 * FILTER_BYTES > COMMIT_BYTES)) break;
      if (content) batch.filters = this.#group.add(content);
      bytes += batch.filters.length * FILTER_BYTES;
      ready.push(batch);
    }
    return ready;
  }

  async #pack(batch: Batch, block: BuiltBlock | undefined): Promise<void> {
    if (block) {
      const { id, pieces, plain } = block;
      const plainBytes = plain.outline.length + plain.text.length;
      const shared = batch.outlines.size > 0 ? packOutlines(id, pieces, batch.outlines) : undefined;
      batch.content = { id, pieces, plainBytes, shared, ...await this.packer.pack(plain) };
    }
    batch.isPacked = true;
  }

  #commit(batches: readonly Batch[]): Promise<void> {
    for (const { content } of batches) {
      if (content) this.source.willCommit(content.id, content.pieces);
    }
    return untilCommitted(async () => {
      await this.database.assertDiskSpace();
      const write = this.database.atomic().check(this.#deletions!);
      countBytes(write, batches.reduce((sum, batch) => sum + this.#plan(write, batch), 0));
      const isChange = batches.some(({ content, alive }) => content || alive.size > 0);
      const { ok } = await (isChange ? this.log : this.database).commit(write);
      if (!ok) await this.#catchUpWithDeletions();
      return ok;
    });
  }

  /** Returns how many bytes the batch stores. */
  #plan(write: Deno.AtomicOperation, { content, filters, alive }: Batch): number {
    if (content) {
      setParts(write, keys.block(content.id), content.packed);
      this.log.addBlock(write, content.id);
      if (content.shared) write.set(keys.outlines(content.id), content.shared);
    }
    for (const ids = [...alive]; ids.length > 0;) {
      const traceIds = ids.splice(0, ALIVE_PER_NOTICE);
      this.log.addNotice(write, { alive: { traceIds, time: Date.now() } });
    }
    const blockBytes = content?.packed.length ?? 0;
    return filters.reduce((sum, filter) => sum + setFilter(write, filter), blockBytes);
  }

  /** @throws {StaleError} if a batch that is not committed relies on a deleted trace. */
  async #catchUpWithDeletions(): Promise<void> {
    const latest = await readDeletions(this.database);
    await this.tombstones.catchUp(latest);
    const isDeleted = deletedBetween(this.#deletions!, latest);
    this.#deletions = latest;
    this.#forget(isDeleted);
    for (const batch of [...this.#batches, this.source.open()]) {
      if (batch.traceIds.values().some(isDeleted)) throw new StaleError();
      batch.filters = batch.filters.filter(({ traceIds }) => !traceIds.values().some(isDeleted));
    }
  }

  #forget(isDeleted: (traceId: string) => boolean): void {
    this.source.forget(isDeleted);
    this.#group.forget(isDeleted);
  }
}
