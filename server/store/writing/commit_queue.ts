import { free } from "../kv/compression.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { StoreUnavailableError } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import { COMMIT_BYTES, setParts } from "../kv/parts.ts";
import { deletedBetween, type DeletionsEntry, readDeletions } from "../log/deletions.ts";
import type { Log } from "../log/log.ts";
import { countBytes } from "../log/stored_bytes.ts";
import { Tombstones } from "../log/tombstones.ts";
import { blockOf, type Piece } from "../spans/block.ts";
import {
  type FilteredBlock,
  FilterGroup,
  type NewFilter,
  setFilter,
} from "../spans/block_filters.ts";
import {
  packOutlines,
  setOutlines,
  type SharedOutlines,
  type SharedSpan,
} from "../summaries/shared_outlines.ts";
import type { BuiltBlock, Owner } from "./block_builder.ts";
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
  /** By ref, the outlines of its pieces, if other processes may summarise them. */
  readonly outlines: Map<number, SharedSpan[] | undefined> = new Map();
  /** The traces whose stored spans or text it relies on. */
  readonly traceIds: Set<string> = new Set();
  /** The id of the latest earlier block whose text it uses. */
  latestSource = 0;
  /** The traces whose open spans were announced again. */
  readonly alive: Set<string> = new Set();
  readonly committed: PromiseWithResolvers<void> = Promise.withResolvers();
  isPacked = false;
  packing: Promise<void> | undefined;

  constructor() {
    // A batch in the middle of a long span has nobody waiting for it.
    this.committed.promise.catch(() => {});
  }

  /** False only if it uses no text of these earlier batches. */
  mayUse(others: readonly Batch[]): boolean {
    return others.some(({ content }) => content && content.id <= this.latestSource);
  }
}

/** The writer's side of the queue. */
export interface BatchSource {
  /** The batch that is being filled. */
  open(): Batch;
  /** Adds that batch to the queue, and begins another. */
  close(): void;
  /** Drops what is remembered of some traces and text, so that no later block refers to them. */
  forget(isDeleted: (traceId: string) => boolean, isLost: (text: Owner) => boolean): void;
  willCommit(id: number, pieces: readonly Piece[]): void;
  /** The bytes are freed right after. */
  hasCommitted(id: number, packed: Uint8Array): void;
}

/** One atomic write that has begun. */
interface Commit {
  batches: Batch[];
  filters: NewFilter[];
  /** The deletions that were known when it began. */
  deletions: DeletionsEntry;
  /** False if a trace was deleted before it arrived. */
  firstAttempt: Promise<boolean>;
}

/**
 * Compresses batches, commits several at a time, and answers them in order. A KV server gets two
 * commits at once, so that a request seldom waits for a round trip before its own. More would make
 * smaller blocks, which take more room and more write units.
 */
export class CommitQueue {
  /** These are kept as new as the `deletions` entry that each commit checks. */
  readonly tombstones: Tombstones;
  readonly #batches: Batch[] = [];
  readonly #group = new FilterGroup();
  /** These are complete, and wait for a commit. */
  #filters: NewFilter[] = [];
  #deletions: DeletionsEntry | undefined;
  /** The id of the latest block that is known to be committed. */
  #lastCommitted = 0;
  #draining: Promise<void> | undefined;
  #wake: (() => void) | undefined;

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
    this.#wake?.();
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#waiting().map(({ committed }) => committed.promise));
  }

  async flushFilter(): Promise<void> {
    if (this.#draining || !this.#deletions) return;
    for (const filter of [...this.#filters.splice(0), ...this.#group.finish()]) {
      const write = this.database.atomic().check(this.#deletions);
      countBytes(write, setFilter(write, filter));
      await this.database.commit(write);
    }
  }

  async #drain(): Promise<void> {
    for (let next: Commit | undefined; this.#waiting().length > 0;) {
      try {
        const commit = next ?? await this.#begin();
        next = this.database.isRemote ? await this.#overlap(commit) : undefined;
        if (!await commit.firstAttempt) await this.#retry(commit);
        for (const { committed, content } of this.#batches.splice(0, commit.batches.length)) {
          committed.resolve();
          if (!content) continue;
          this.#lastCommitted = content.id;
          this.source.hasCommitted(content.id, content.packed);
          free(content.packed);
        }
      } catch (error) {
        // Later batches may refer to the text of those that failed.
        this.source.close();
        for (const { committed } of this.#batches.splice(0)) committed.reject(error);
        // A deletion leaves other traces' committed text alone, but a failing database may not.
        const lastKept = error instanceof StaleError ? this.#lastCommitted : 0;
        this.#forget(() => true, ({ ref }) => blockOf(ref) > lastKept);
        next = undefined;
      }
    }
    this.#draining = undefined;
  }

  /** The uncommitted batches after those under way, with the open one unless it is empty. */
  #waiting(underWay: readonly Batch[] = []): Batch[] {
    const open = this.source.open();
    return this.#batches.slice(underWay.length).concat(open.traceIds.size > 0 ? open : []);
  }

  /**
   * Begins the next commit as soon as there are spans for it, unless this one ends first. Either may
   * fail alone, so the next must not use this one's text.
   */
  async #overlap({ batches, firstAttempt }: Commit): Promise<Commit | undefined> {
    let hasEnded = false;
    firstAttempt.catch(() => {}).then(() => {
      hasEnded = true;
      this.#wake?.();
    });
    while (!hasEnded && this.#waiting(batches).length === 0) {
      await new Promise<void>((resolve) => this.#wake = resolve);
    }
    if (hasEnded || this.#waiting(batches)[0].mayUse(batches)) return undefined;
    return await this.#begin(batches);
  }

  /** Begins to commit the next batch, and as many more as are packed and fit in one write. */
  async #begin(underWay: readonly Batch[] = []): Promise<Commit> {
    if (this.#batches.length === underWay.length) this.source.close();
    await this.#batches[underWay.length].packing;
    const batches: Batch[] = [];
    let bytes = 0;
    for (const batch of this.#batches.slice(underWay.length).slice(0, BATCHES_PER_COMMIT)) {
      const { isPacked, content, alive } = batch;
      bytes += (content?.packed.length ?? 0) + (content?.shared?.bytes.length ?? 0) +
        alive.size * ALIVE_BYTES;
      // A block completes at most two filters: the one before it, and its own.
      const fits = bytes + (this.#filters.length + 2) * FILTER_BYTES <= COMMIT_BYTES;
      if (!isPacked || batch.mayUse(underWay) || (batches.length > 0 && !fits)) break;
      batches.push(batch);
      if (!content) continue;
      this.#filters.push(...this.#group.add(content));
      this.source.willCommit(content.id, content.pieces);
    }
    // A filter waits until its blocks have landed. A deletion would remake it without their text.
    const { filters = [], later = [] } = Object.groupBy(
      this.#filters,
      ({ first, last }) =>
        underWay.some(({ content }) => content && content.id >= first && content.id <= last)
          ? "later"
          : "filters",
    );
    this.#filters = later;
    const firstAttempt = this.#attempt(batches, filters);
    // `#drain` handles a failure when it awaits this commit.
    firstAttempt.catch(() => {});
    return { batches, filters, deletions: this.#deletions!, firstAttempt };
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

  async #attempt(batches: readonly Batch[], filters: readonly NewFilter[]): Promise<boolean> {
    const write = this.database.atomic().check(this.#deletions!);
    await this.database.assertDiskSpace();
    let bytes = 0;
    for (const batch of batches) bytes += this.#plan(write, batch);
    for (const filter of filters) bytes += setFilter(write, filter);
    countBytes(write, bytes);
    const isChange = batches.some(({ content, alive }) => content || alive.size > 0);
    return (await (isChange ? this.log : this.database).commit(write)).ok;
  }

  #retry({ batches, filters, deletions }: Commit): Promise<void> {
    return untilCommitted(async () => {
      await this.#catchUpWithDeletions();
      const isDeleted = deletedBetween(deletions, this.#deletions!);
      return await this.#attempt(batches, withoutDeleted(filters, isDeleted));
    });
  }

  /** Returns how many bytes the batch stores. */
  #plan(write: Deno.AtomicOperation, { content, alive }: Batch): number {
    if (content) {
      setParts(write, keys.block(content.id), content.packed);
      this.log.addBlock(write, content.id);
      if (content.shared) setOutlines(write, content.id, content.shared);
    }
    for (const ids = [...alive]; ids.length > 0;) {
      const traceIds = ids.splice(0, ALIVE_PER_NOTICE);
      this.log.addNotice(write, { alive: { traceIds, time: Date.now() } });
    }
    return content?.packed.length ?? 0;
  }

  /** @throws {StaleError} if a batch that is not committed relies on a deleted trace. */
  async #catchUpWithDeletions(): Promise<void> {
    const latest = await readDeletions(this.database);
    await this.tombstones.catchUp(latest);
    const isDeleted = deletedBetween(this.#deletions!, latest);
    this.#deletions = latest;
    this.#forget(isDeleted);
    if (this.#waiting().some(({ traceIds }) => traceIds.values().some(isDeleted))) {
      throw new StaleError();
    }
  }

  #forget(
    isDeleted: (traceId: string) => boolean,
    isLost = ({ traceId }: Owner): boolean => isDeleted(traceId),
  ): void {
    this.source.forget(isDeleted, isLost);
    this.#group.forget(isDeleted);
    this.#filters = withoutDeleted(this.#filters, isDeleted);
  }
}

function withoutDeleted(
  filters: readonly NewFilter[],
  isDeleted: (traceId: string) => boolean,
): NewFilter[] {
  return filters.filter(({ traceIds }) => !traceIds.values().some(isDeleted));
}
