import { encodedSize } from "../otlp/encode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { BLOCK_BYTES } from "./block.ts";
import { type Batch, type BatchWriter, prepareBatch } from "./batch_writer.ts";

/** A trace changes up to six keys, and a commit takes 1,000. */
const TRACES_PER_COMMIT = 160;
/** A page of span ids must fit in one value. */
const SPANS_PER_BLOCK = 4096;
/** Leaves room for the trace rows. */
const COMMIT_BYTES = 640 * 1024;
/** With this much, a block compresses well and need not wait for company. */
const AMPLE_BYTES = 128 * 1024;

class Slot {
  readonly spans: EncodedSpan[] = [];
  readonly committed: PromiseWithResolvers<void> = Promise.withResolvers();
  bytes = 0;
  traces = 0;
  batch: Promise<Batch> | undefined;

  fits(spans: number, bytes: number): boolean {
    return this.batch === undefined && this.bytes + bytes <= BLOCK_BYTES &&
      this.spans.length + spans <= SPANS_PER_BLOCK && this.traces < TRACES_PER_COMMIT;
  }

  /** Closes the slot and starts to compress it. */
  seal(): Promise<Batch> {
    if (this.batch === undefined) {
      this.batch = prepareBatch(this.spans);
      this.batch.catch(this.committed.reject);
    }
    return this.batch;
  }
}

/**
 * Gathers arriving spans into blocks and blocks into commits. While one commit is under way, later
 * requests are compressed or pooled, so many senders share the next one.
 */
export class WriteQueue {
  readonly #slots: Slot[] = [];
  #draining: Promise<void> | undefined;

  constructor(private readonly writer: BatchWriter) {}

  /** Resolves once every span is committed. */
  async append(spans: readonly EncodedSpan[]): Promise<void> {
    const used = new Set<Slot>();
    for (const ofTrace of Map.groupBy(spans, (span) => span.traceId).values()) {
      this.#place(ofTrace, used);
    }
    const last = this.#slots.at(-1);
    if (last === undefined) return;
    if (last.bytes >= AMPLE_BYTES) last.seal();
    this.#draining ??= this.#drain();
    await Promise.all(Array.from(used, (slot) => slot.committed.promise));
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
    if (!slot?.fits(spans.length, bytes)) {
      slot?.seal();
      this.#slots.push(slot = new Slot());
    }
    for (const span of spans) slot.spans.push(span);
    slot.bytes += bytes;
    slot.traces++;
    used.add(slot);
  }

  async #drain(): Promise<void> {
    while (this.#slots.length > 0) {
      const batches: Batch[] = [];
      try {
        await this.#gather(batches);
        await this.writer.write(batches);
        for (const slot of this.#slots.splice(0, batches.length)) slot.committed.resolve();
      } catch (error) {
        for (const slot of this.#slots.splice(0, batches.length || 1)) slot.committed.reject(error);
      }
    }
    this.#draining = undefined;
  }

  /** Takes as many of the slots now waiting as fit in one commit. */
  async #gather(batches: Batch[]): Promise<void> {
    let bytes = 0;
    let traces = 0;
    for (const slot of this.#slots.slice(0, TRACES_PER_COMMIT)) {
      const batch = await slot.seal();
      bytes += batch.block.bytes.length + batch.block.filter.length;
      traces += batch.traces.size;
      if (batches.length > 0 && (bytes > COMMIT_BYTES || traces > TRACES_PER_COMMIT)) return;
      batches.push(batch);
    }
  }
}
