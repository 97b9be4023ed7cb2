import { free } from "../kv/compression.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { StoreUnavailableError } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import { COMMIT_BYTES, setParts } from "../kv/parts.ts";
import { deletedBetween, type DeletionsEntry, readDeletions } from "../log/deletions.ts";
import type { Log } from "../log/log.ts";
import { countBytes } from "../log/stored_bytes.ts";
import { Tombstones } from "../log/tombstones.ts";
import type { Block } from "../spans/block.ts";
import { type DueFilter, FilterGroup, setFilter } from "../spans/block_filters.ts";
import { buildFilter } from "../spans/text_filter.ts";
import type { Packer } from "./packer.ts";

/** A notice of this many trace ids fits in one value. */
const ALIVE_PER_NOTICE = 1024;
const BATCHES_PER_COMMIT = 32;

/** The spans were encoded against a trace that has since been deleted, and must be encoded again. */
export class StaleError extends StoreUnavailableError {
  override message = "Traces kept being deleted while their spans were being stored.";
}

/** A block, and what its senders wait for. */
export class Batch {
  /** Absent when every span was a repeat. */
  content: { id: number; block: Block } | undefined;
  /** The traces whose stored spans or text it relies on. */
  readonly traceIds: Set<string> = new Set();
  /** The traces whose open spans were announced again. */
  readonly alive: Set<string> = new Set();
  readonly committed: PromiseWithResolvers<void> = Promise.withResolvers();
  /** Set once it is packed. */
  packed: Uint8Array | undefined;
  packing: Promise<void> | undefined;
  filters: DueFilter[] = [];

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
  /** Nothing may be based on what was known of these traces any more. */
  forget(isDeleted: (traceId: string) => boolean): void;
  willCommit(id: number, block: Block): void;
}

/** Compresses batches and commits them in order, several at a time. */
export class CommitQueue {
  /** They are as new as the deletions that each commit checks. */
  readonly tombstones: Tombstones;
  readonly #batches: Batch[] = [];
  readonly #group = new FilterGroup();
  #deletions: DeletionsEntry | undefined;
  /** Settles once every pack job so far has ended. */
  #packJobs: Promise<void> | undefined;
  #draining: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly packer: Packer,
    private readonly source: BatchSource,
  ) {
    this.tombstones = new Tombstones(database);
  }

  /** Deletions count from here on, so what was known before is forgotten. */
  async ready(): Promise<void> {
    if (this.#deletions) return;
    const deletions = await readDeletions(this.database);
    await this.tombstones.catchUp(deletions);
    if (this.#deletions) return;
    this.#deletions = deletions;
    this.#forget(() => true);
  }

  add(batch: Batch): void {
    this.#batches.push(batch);
    batch.packing = this.#pack(batch);
    // A failure is met when the batch's turn comes.
    batch.packing.catch(() => {});
  }

  start(): void {
    // Not at once, because the caller may be in the middle of a span.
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
      countBytes(write, setFilter(write, { ...filter, bits: buildFilter(filter.texts) }));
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
        for (const { committed, packed } of this.#batches.splice(0, batches.length)) {
          if (packed) free(packed);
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

  /** The first batch, and as many more as are packed and fit in one commit. */
  #takeReady(): Batch[] {
    let bytes = 0;
    const end = this.#batches.findIndex(({ packed, alive, filters }, index) => {
      bytes += (packed?.length ?? Infinity) + alive.size * 34 + filters.length * 8300;
      return index > 0 && (bytes > COMMIT_BYTES || index === BATCHES_PER_COMMIT);
    });
    return this.#batches.slice(0, end < 0 ? undefined : end);
  }

  async #pack(batch: Batch): Promise<void> {
    if (!batch.content) return void (batch.packed = new Uint8Array());
    const { id, block } = batch.content;
    const due = batch.filters = this.#group.add(id, block);
    const texts = due.map(({ texts }) => texts);
    const result = this.packer.pack({ id, block, filters: texts });
    // A filter's bytes include those of earlier blocks, whose jobs may still need them.
    this.#packJobs = Promise.allSettled([this.#packJobs, result]).then(() =>
      texts.flat().forEach(free)
    );
    const { packed, filters } = await result;
    due.forEach((filter, index) => filter.bits = filters[index]);
    batch.packed = packed;
  }

  #commit(batches: readonly Batch[]): Promise<void> {
    for (const { content } of batches) {
      if (content) this.source.willCommit(content.id, content.block);
    }
    return untilCommitted(async () => {
      await this.database.assertRoom();
      const write = this.database.atomic().check(this.#deletions!);
      countBytes(write, batches.reduce((sum, batch) => sum + this.#plan(write, batch), 0));
      const isChange = batches.some(({ content, alive }) => content || alive.size > 0);
      const { ok } = await (isChange ? this.log : this.database).commit(write);
      if (!ok) await this.#catchUpWithDeletions();
      return ok;
    });
  }

  /** Returns how many bytes the batch stores. */
  #plan(write: Deno.AtomicOperation, { content, packed, filters, alive }: Batch): number {
    if (content) {
      setParts(write, keys.block(content.id), packed!);
      this.log.addBlock(write, content.id);
    }
    for (const ids = [...alive]; ids.length > 0;) {
      const traceIds = ids.splice(0, ALIVE_PER_NOTICE);
      this.log.addNotice(write, { alive: { traceIds, time: Date.now() } });
    }
    return filters.reduce((sum, filter) => sum + setFilter(write, filter), packed!.length);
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
