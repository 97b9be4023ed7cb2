import { Pacer, QUICK_BYTES } from "../../../model/span/pacer.ts";
import type { EncodedSpan } from "../../otlp/encoded_span.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { DamagedError, StoreUnavailableError } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import type { Log } from "../log/log.ts";
import { blockOf } from "../spans/block.ts";
import type { RecentBlocks } from "../spans/recent_blocks.ts";
import { splitSpan } from "../spans/stub.ts";
import type { Indexer } from "../summaries/indexer.ts";
import type { TraceOutline } from "../summaries/trace_outline.ts";
import { BlockBuilder } from "./block_builder.ts";
import { Batch, CommitQueue, StaleError } from "./commit_queue.ts";
import { History, type Location } from "./history.ts";
import type { Packer } from "./packer.ts";
import { ValueEncoder } from "./value_encoder.ts";

/**
 * Block ids are reserved in batches. The next batch is reserved while enough are left for the
 * largest span.
 */
const RESERVED_IDS = 8192, SPARE_IDS = 512;
/** At most this much of one trace is added at a time, so that other requests get their turn. */
const RUN_SPANS = 512, RUN_BYTES = 4 * 1024 * 1024;
const ATTEMPTS = 20;
/** This many traces in one request fill a block well enough for compression to find repeats. */
const BULK_TRACES = 16;

/** When each trace's spans arrived, in milliseconds since the epoch. */
export type ArrivalOf = (traceId: string) => number;

export interface AppendOptions {
  /** By default, now. */
  arrivalOf?: ArrivalOf;
  /** Brings back traces that were deleted recently, as an import does, and so their later spans. */
  restoresDeleted?: boolean;
}

/**
 * Turns spans into blocks, each span once and each repeated text once. While one commit is under
 * way, later requests gather in one block, so many senders share the next commit.
 */
export class SpanWriter {
  readonly #builder = new BlockBuilder();
  readonly #queue: CommitQueue;
  #history: History | undefined;
  #encoder: ValueEncoder | undefined;
  #batch = new Batch();
  /** The trace whose spans are being added, and when they arrived. */
  #outline!: TraceOutline;
  #arrival = 0;
  /** False for spans that arrived earlier, whose repeat does not show that their sender is alive. */
  #isLive = true;
  /** Whether the trace arrives with its root, in a request of many traces. */
  #isInBulk = false;
  #nextId = 0;
  #endOfIds = 0;
  #reserving: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    log: Log,
    private readonly indexer: Indexer,
    packer: Packer,
    recent: RecentBlocks,
  ) {
    this.#queue = new CommitQueue(database, log, packer, {
      open: () => this.#batch,
      close: () => this.#closeBatch(),
      forget: (isDeleted, isLost) => {
        this.#history?.forget(isLost);
        indexer.outlines.forgetDeleted(isDeleted);
      },
      willCommit: (id, pieces) => indexer.expect(id, pieces),
      hasCommitted: (id, packed) => recent.add(id, packed),
    });
  }

  /**
   * Resolves once the spans are committed, with the deleted traces whose spans were left out. It
   * does not keep the spans while it waits, and goes through them again if it has to begin anew.
   */
  async append(
    spans: Iterable<EncodedSpan>,
    { arrivalOf, restoresDeleted = false }: AppendOptions = {},
  ): Promise<Set<string>> {
    const now = Date.now();
    for (let attempt = 1;; attempt++) {
      const traces = Map.groupBy(spans, (span) => span.traceId);
      if (traces.size === 0 && attempt === 1) return new Set();
      // An iterator gives its spans only once, and success would say that they are stored.
      if (traces.size === 0) throw new StaleError();
      try {
        return await this.#write(traces, arrivalOf ?? now, restoresDeleted);
      } catch (error) {
        if (error instanceof StaleError && attempt < ATTEMPTS) continue;
        // A sender keeps its spans for another try only if the failure is a passing one.
        throw error instanceof DamagedError ? new StoreUnavailableError(error.message) : error;
      }
    }
  }

  /** Resolves once everything appended so far is committed or has failed. */
  settled(): Promise<void> {
    return this.#queue.settled();
  }

  /** Stores the filter of the latest blocks, which was waiting for more of them. */
  flushFilter(): Promise<void> {
    return this.#queue.flushFilter();
  }

  async #write(
    traces: Map<string, EncodedSpan[]>,
    arrival: number | ArrivalOf,
    restoresDeleted: boolean,
  ): Promise<Set<string>> {
    // The deletions are read first, so that the outlines are at least as new as they are.
    await this.#queue.ready();
    using held = await this.indexer.hold(traces.keys());
    // A deletion that becomes known from here on marks the held outlines as stale.
    const { tombstones } = this.#queue;
    if (restoresDeleted) await tombstones.restore(traces.keys());
    const deleted = await tombstones.findDeleted(restoresDeleted ? [] : traces.keys());
    const taken = traces.entries().filter(([traceId]) => !deleted.has(traceId));
    const batches = await this.#addTraces(taken, held.outlines, arrival)
      .finally(() => this.#queue.start());
    // Their bytes are in the blocks now, and the collector would only copy them from here on.
    for (const spans of traces.values()) spans.length = 0;
    await Promise.all(Array.from(batches, ({ committed }) => committed.promise));
    return deleted;
  }

  /** Returns the batches that have to be committed for these spans to be stored. */
  async #addTraces(
    traces: Iterable<[traceId: string, spans: EncodedSpan[]]>,
    outlines: Map<string, TraceOutline>,
    arrival: number | ArrivalOf,
  ): Promise<Set<Batch>> {
    const batches = new Set<Batch>();
    const pacer = new Pacer();
    const { hasPeers } = this.indexer;
    let bytes = 0;
    for (const [traceId, spans] of traces) {
      for (const { byteLength, attributes } of spans) {
        bytes += byteLength;
        if (attributes.hasUnlistedKeys) await attributes.listKeys();
      }
      const outline = outlines.get(traceId)!;
      const isInBulk = outlines.size >= BULK_TRACES && outline.pieces.size === 0 &&
        spans.some(({ parentSpanId, open }) => !parentSpanId && !open);
      for (let at = 0; at < spans.length;) {
        if (pacer.isDue(at > 0 || bytes > QUICK_BYTES)) await pacer.rest();
        while (this.#endOfIds - this.#nextId < SPARE_IDS) {
          await (this.#reserving ??= this.#reserveIds().finally(() => this.#reserving = undefined));
        }
        if (outline.isForgotten) throw new StaleError();
        this.#outline = outline;
        this.#isLive = typeof arrival === "number";
        this.#arrival = typeof arrival === "number" ? arrival : arrival(traceId);
        this.#isInBulk = isInBulk;
        at = this.#addRun(spans, at, hasPeers);
        // Batches are answered in order, and one that fails takes those behind it along.
        batches.add(this.#batch);
      }
    }
    return batches;
  }

  /**
   * Adds some of a trace's spans, from the index `at` on, and returns the index at which it
   * stopped.
   */
  #addRun(spans: readonly EncodedSpan[], at: number, hasPeers: boolean): number {
    const outline = this.#outline;
    const { traceId } = outline;
    const added: EncodedSpan[] = [];
    this.#batch.traceIds.add(traceId);
    for (let bytes = 0; at < spans.length && added.length < RUN_SPANS && bytes < RUN_BYTES; at++) {
      const span = spans[at];
      if (outline.has(span)) {
        if (span.open && this.#isLive) this.#batch.alive.add(traceId);
        continue;
      }
      if (added.push(span) === 1) this.#beginPiece();
      bytes += span.byteLength;
      this.#addSpan(span);
      outline.add(span, this.#builder.owner.ref);
    }
    if (added.length === 0) return at;
    outline.summarizeEarly(added, this.indexer.attachments);
    const { ref } = this.#builder.owner;
    if (hasPeers) this.#batch.outlines.set(ref, outline.shareLatest(ref));
    // With peers, a trace that looks whole may have had other spans through them.
    else outline.dropIfWhole();
    return at;
  }

  #addSpan(span: EncodedSpan): void {
    const builder = this.#builder;
    // The owners share this very string, so comparing it with theirs needs no look at its
    // characters.
    const { traceId } = this.#outline;
    const split = splitSpan(span);
    const extents = split.cuts.length === 0
      ? []
      : (this.#encoder ??= new ValueEncoder(this.#history = new History(), this.#store))
        .encode(traceId, split.source, split.cuts, this.#isInBulk);
    if (!builder.hasRoom(extents.length)) this.#continueInNewBlock();
    const batch = this.#batch;
    for (const { owner } of extents) {
      const source = blockOf(owner.ref);
      if (source < builder.id) batch.latestSource = Math.max(batch.latestSource, source);
      if (owner.traceId !== traceId && builder.borrow(owner)) batch.traceIds.add(owner.traceId);
    }
    builder.addSpan(split, extents, span);
  }

  readonly #store = (bytes: Uint8Array): Location => {
    if (!this.#builder.hasRoom()) this.#continueInNewBlock();
    return { owner: this.#builder.owner, offset: this.#builder.addText(bytes) };
  };

  #continueInNewBlock(): void {
    this.#closeBatch();
    this.#queue.start();
    this.#beginPiece();
  }

  #beginPiece(): void {
    const builder = this.#builder;
    const outline = this.#outline;
    if (!builder.hasRoomForPiece) return this.#continueInNewBlock();
    if (builder.isEmpty) builder.id = this.#nextId++;
    builder.beginPiece(outline.traceId, this.#arrival);
    this.#batch.traceIds.add(outline.traceId);
    outline.addPiece(builder.owner.ref);
  }

  #closeBatch(): void {
    const batch = this.#batch;
    const builder = this.#builder;
    this.#batch = new Batch();
    this.#queue.add(batch, builder.isEmpty ? undefined : builder.take());
  }

  async #reserveIds(): Promise<void> {
    let first = 0;
    await untilCommitted(async () => {
      const entry = await this.database.get<number>(keys.blockIds);
      first = entry.value ?? 1;
      const write = this.database.atomic().check(entry).set(keys.blockIds, first + RESERVED_IDS);
      return (await this.database.commit(write)).ok;
    });
    if (first !== this.#endOfIds) this.#nextId = first;
    this.#endOfIds = first + RESERVED_IDS;
  }
}
