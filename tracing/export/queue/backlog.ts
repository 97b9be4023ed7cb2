import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { getHeapStatistics } from "node:v8";
import { readPositiveEnv } from "../../env.ts";
import { bytesOf, maxBatchSpans, TARGET_REQUEST_BYTES } from "../batch.ts";

const MAX_BYTES = 384 << 20;
const MAX_SPANS = 200_000;
/** Every receiver is assumed to accept requests of this size. */
export const SMALL_REQUEST_BYTES = 16_384;

/** The spans of one request. */
export interface Batch {
  spans: ReadableSpan[];
  bytes: number;
  /** How many spans had been added before the first of these. */
  position: number;
  /** How many times the batch has been sent. No span is added after the first attempt. */
  attempts: number;
  /** How many requests had been delivered when this batch was moved to the back of the queue. */
  deferredAt?: number;
  /** Set for a span that is too large for the receiver: the size that it is shortened to. */
  shortenTo?: number;
}

/** The spans that an exporter has yet to deliver, in batches, within limits of number and size. */
export class Backlog {
  /** The batches, in the order in which they are sent. */
  readonly batches: Batch[] = [];
  /** How many spans have ever been added. */
  added = 0;
  spanCount = 0;
  #bytes = 0;
  #batchBytes = TARGET_REQUEST_BYTES;
  readonly #batchSpans = maxBatchSpans();
  readonly #maxSpans = readPositiveEnv("OTEL_BSP_MAX_QUEUE_SIZE") ?? MAX_SPANS;
  /** An outage must not run a small process out of memory. */
  readonly #maxBytes = Math.min(MAX_BYTES, getHeapStatistics().heap_size_limit / 4);

  /** Adds a span at the end. False if there is no room for it. */
  add(span: ReadableSpan): boolean {
    const bytes = bytesOf(span);
    if (this.#bytes + bytes > this.#maxBytes || this.spanCount >= this.#maxSpans) return false;
    let last = this.batches.at(-1);
    if (!last || this.isClosed(last) || last.bytes + bytes > this.#batchBytes) {
      this.batches.push(last = { spans: [], bytes: 0, position: this.added, attempts: 0 });
    }
    last.spans.push(span);
    last.bytes += bytes;
    this.#bytes += bytes;
    this.spanCount++;
    this.added++;
    return true;
  }

  /** Whether a batch takes no more spans, so that it has nothing to wait for. */
  isClosed(batch: Batch): boolean {
    return batch !== this.batches.at(-1) || batch.attempts > 0 ||
      batch.spans.length >= this.#batchSpans;
  }

  /** Whether any of the first `count` spans that were added is still here. */
  hasAnyOfFirst(count: number): boolean {
    return this.batches.some(({ position }) => position < count);
  }

  /** Forgets a batch that was delivered or given up. */
  remove(batch: Batch): void {
    this.#replace(batch);
    this.#bytes -= batch.bytes;
    this.spanCount -= batch.spans.length;
  }

  /** Lets the other batches go first. */
  moveToBack(batch: Batch): void {
    this.#replace(batch);
    this.batches.push(batch);
  }

  /**
   * Splits a batch that was too large, and lowers the size of later ones. A batch of one span is
   * marked to be shortened instead. Returns false if that span is small already.
   */
  shrink(batch: Batch): boolean {
    const { spans, bytes, position, shortenTo = bytes } = batch;
    if (spans.length === 1) {
      batch.shortenTo = shortenTo / 2;
      batch.deferredAt = undefined;
      return shortenTo > SMALL_REQUEST_BYTES;
    }
    this.#batchBytes = Math.max(SMALL_REQUEST_BYTES, Math.min(this.#batchBytes, bytes / 2));
    const part = (start: number, end?: number): Batch => {
      const some = spans.slice(start, end);
      const bytes = some.reduce((sum, span) => sum + bytesOf(span), 0);
      return { spans: some, bytes, position: position + start, attempts: batch.attempts };
    };
    const middle = spans.length >> 1;
    this.#replace(batch, part(0, middle), part(middle));
    return true;
  }

  #replace(batch: Batch, ...parts: Batch[]): void {
    this.batches.splice(this.batches.indexOf(batch), 1, ...parts);
  }
}
