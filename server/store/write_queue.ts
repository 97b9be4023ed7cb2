import { setImmediate } from "node:timers";
import { encodedSize } from "../otlp/encode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { BLOCK_BYTES } from "./block.ts";
import { type Batch, type BatchWriter, tracesOf } from "./batch_writer.ts";
import { StoreUnavailableError } from "./errors.ts";
import type { Packer } from "./packer.ts";

/** A trace changes up to six keys, and a commit takes 1,000. */
const TRACES_PER_COMMIT = 160;
/** A page of span ids must fit in one value. */
const SPANS_PER_BLOCK = 4096;
/** Leaves room for the trace rows. */
const COMMIT_BYTES = 640 * 1024;
/** With this much, a block compresses well and need not wait for company. */
const AMPLE_BYTES = 128 * 1024;
/** How many large blocks may be with the packer, and how many a commit waits for. */
const BLOCKS_AHEAD = 4;

class Slot {
  readonly spans: EncodedSpan[] = [];
  readonly committed: PromiseWithResolvers<void> = Promise.withResolvers();
  bytes = 0;
  traces = 0;
  isPacked = false;
  batch: Promise<Batch> | undefined;

  fits(spans: number, bytes: number): boolean {
    return this.batch === undefined && this.bytes + bytes <= BLOCK_BYTES &&
      this.spans.length + spans <= SPANS_PER_BLOCK && this.traces < TRACES_PER_COMMIT;
  }

  /** Closes the slot and compresses it. */
  seal(packer: Packer): Promise<Batch> {
    return this.batch ??= this.#prepare(packer);
  }

  async #prepare(packer: Packer): Promise<Batch> {
    const { spans } = this;
    const packing = packer.pack(spans).finally(() => this.isPacked = true);
    const [block, traces] = await Promise.all([packing, Promise.try(tracesOf, spans)]);
    return { spans, block, traces };
  }
}

/**
 * Gathers arriving spans into blocks and blocks into commits. While one commit is under way, later
 * requests are compressed or pooled, so many senders share the next one.
 */
export class WriteQueue {
  readonly #slots: Slot[] = [];
  #draining = false;

  constructor(private readonly writer: BatchWriter, private readonly packer: Packer) {}

  /** Resolves once every span is committed. */
  async append(spans: readonly EncodedSpan[]): Promise<void> {
    const used = new Set<Slot>();
    const traces = Map.groupBy(spans, (span) => span.traceId);
    for (const ofTrace of traces.values()) this.#place(ofTrace, used);
    if (this.#draining) this.writer.expect(traces.keys().take(TRACES_PER_COMMIT));
    else this.#drain();
    this.#workAhead();
    // Even after a failure, the caller must not free the spans' bytes while a slot holds them.
    const results = await Promise.allSettled(Array.from(used, (slot) => slot.committed.promise));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  /** Resolves once everything appended so far is committed or has failed. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#slots.map((slot) => slot.committed.promise));
  }

  /** Keeps a trace's spans together where they fit, since they repeat each other's text. */
  #place(spans: EncodedSpan[], used: Set<Slot>): void {
    const bytes = encodedSize(spans);
    if (spans.length > 1 && (bytes > BLOCK_BYTES || spans.length > SPANS_PER_BLOCK)) {
      this.#place(spans.slice(0, spans.length >> 1), used);
      this.#place(spans.slice(spans.length >> 1), used);
      return;
    }
    let slot = this.#slots.at(-1);
    let added = bytes - sharedBytes(slot?.spans.at(-1), spans[0]);
    if (!slot?.fits(spans.length, added)) {
      this.#slots.push(slot = new Slot());
      added = bytes;
    }
    for (const span of spans) slot.spans.push(span);
    slot.bytes += added;
    slot.traces++;
    used.add(slot);
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#slots.length > 0) {
      const batches: Batch[] = [];
      try {
        await this.#gather(batches);
        await this.writer.write(batches);
        for (const slot of this.#slots.splice(0, batches.length)) slot.committed.resolve();
      } catch (error) {
        // Those behind would each wait their turn to meet the same outage.
        const failed = error instanceof StoreUnavailableError ? Infinity : batches.length || 1;
        for (const slot of this.#slots.splice(0, failed)) slot.committed.reject(error);
      }
    }
    this.#draining = false;
  }

  /** Takes the first slot, and as many more as are ready and fit in one commit. */
  async #gather(batches: Batch[]): Promise<void> {
    let bytes = 0;
    let traces = 0;
    for (const slot of this.#slots) {
      if (batches.length >= BLOCKS_AHEAD && !slot.isPacked && slot.bytes >= AMPLE_BYTES) return;
      const batch = await slot.seal(this.packer);
      bytes += batch.block.bytes.length + batch.block.filter.length;
      traces += batch.traces.size;
      if (batches.length > 0 && (bytes > COMMIT_BYTES || traces > TRACES_PER_COMMIT)) return;
      batches.push(batch);
    }
  }

  /** Packs while the database commits. On this thread a block at a time, to let its answer in. */
  readonly #workAhead = (): void => {
    const next = this.#slots.find((slot) => slot.batch === undefined);
    if (next === undefined || this.packer.backlog >= BLOCKS_AHEAD) return;
    if (next === this.#slots.at(-1) && next.bytes < AMPLE_BYTES) return;
    const goOn = (): unknown => setImmediate(this.#workAhead);
    // A slot that fails does so again on its turn, and its senders are told.
    next.seal(this.packer).then(goOn, goOn);
    if (this.packer.backlog > 0) this.#workAhead();
  };
}

/** A block holds a resource and a scope once, however many traces have them. */
function sharedBytes(before: EncodedSpan | undefined, { resource, scope }: EncodedSpan): number {
  return (before?.resource === resource ? resource.byteLength : 0) +
    (before?.scope === scope ? scope.byteLength : 0);
}
