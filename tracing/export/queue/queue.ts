import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { clearTimeout } from "node:timers";
import { describeError } from "../../warn.ts";
import { setBackgroundTimeout, type Timer, untraced } from "../background.ts";
import { flushAtExit, markSent, type PendingQueue } from "../exit/exit.ts";
import { type DeliveryError, type Exporter, isRetryable } from "../exporter.ts";
import { shortenSpan } from "../span_limits.ts";
import { Backlog, type Batch, SMALL_REQUEST_BYTES } from "./backlog.ts";
import { Backoff } from "./backoff.ts";
import { Deadline } from "./deadline.ts";
import { DeliveryWarnings } from "./warnings.ts";

/** An exit waits only briefly for answers, so it sends this many requests at once. */
const PARALLEL_AT_EXIT = 16;
/** Every nth retry may take the whole timeout to connect, in case the link is always slow. */
const FULL_TIMEOUT_EVERY = 8;
/** After this many failed attempts, the batch's size is suspected as the cause. */
const SUSPECT_AFTER_ATTEMPTS = 3;
const WARN_OF_OUTAGE_MS = 30_000;

/** Sends finished spans to one exporter, and keeps them for as long as a retry could succeed. */
export class ExportQueue implements PendingQueue {
  readonly backoff = new Backoff();
  readonly #exporter: Exporter;
  readonly #prepare: (span: ReadableSpan) => ReadableSpan;
  readonly #warnings: DeliveryWarnings;
  readonly #parallelAtExit: number;
  readonly #backlog = new Backlog();
  readonly #inFlight = new Map<Batch, AbortController>();
  /** The flushes that wait, each with the function that ends it if it is over. */
  readonly #flushes = new Map<Deadline, () => void>();
  /** How many of the spans added so far have waited out the export delay. */
  #due = 0;
  #delivered = 0;
  #latencyMs = 0;
  #delayTimer: Timer | undefined;
  #sendTimer: Timer | undefined;

  constructor(exporter: Exporter, prepare: (span: ReadableSpan) => ReadableSpan, noun = "span") {
    this.#exporter = exporter;
    this.#prepare = prepare;
    this.#parallelAtExit = exporter.allowsParallel ? PARALLEL_AT_EXIT : 1;
    this.#warnings = new DeliveryWarnings(exporter, noun);
  }

  /** Queues a span, to be sent within `delayMs`. */
  add(span: ReadableSpan, delayMs: number): void {
    const backlog = this.#backlog;
    if (!backlog.add(span)) {
      const cause = this.backoff.lastFailure?.message ?? "spans are made faster than they are sent";
      return this.#warnings.lost(1, `the queue is full: ${cause}`);
    }
    flushAtExit(this);
    this.#delayTimer ??= setBackgroundTimeout(delayMs, () => this.#sendAll());
    if (this.#inFlight.size === 0 && backlog.isClosed(backlog.batches[0])) {
      this.#sendTimer ??= setBackgroundTimeout(0, () => this.#sendDue());
    }
  }

  async flush(): Promise<void> {
    if (await this.#wait({ isAtExit: false })) return;
    this.#warnings.delayed(this.#backlog.spanCount, this.backoff.lastFailure);
  }

  async finish(options: { isAtExit: boolean }): Promise<void> {
    if (!await this.#wait(options)) this.#dropAll(this.backoff.lastFailure);
  }

  finishNow(): void {
    this.#abortRequests();
    while (this.#backlog.spanCount > 0) {
      const batches = this.#backlog.batches.slice(0, this.#parallelAtExit);
      const waits = batches.map((batch) => this.#startSendingNow(batch));
      for (const [index, batch] of batches.entries()) {
        try {
          waits[index]();
          this.#answered(batch);
        } catch (error) {
          if (isRetryable(error)) return this.#dropAll(error);
          this.#answered(batch, { error });
        }
      }
    }
  }

  /** Gives a function that blocks until the batch is delivered, or throws. */
  #startSendingNow(batch: Batch): () => void {
    let wait = (): void => {};
    try {
      if (!this.#exporter.sendNow) throw new Error("the process ended before they were sent");
      this.#exporter.sendNow(this.#spansOf(batch), (deferred) => wait = deferred);
      return wait;
    } catch (error) {
      return () => {
        throw error;
      };
    }
  }

  /** Waits until the spans queued so far have left. False if the deadline passes first. */
  #wait(options: { isAtExit: boolean }): Promise<boolean> {
    const end = this.#backlog.added;
    if (!this.#backlog.hasAnyOfFirst(end)) return Promise.resolve(true);
    return new Promise((resolve) => {
      const check = (): void => {
        const isDone = !this.#backlog.hasAnyOfFirst(end);
        if (!isDone && !deadline.hasPassed(this.#latencyMs)) return;
        deadline.clear();
        this.#flushes.delete(deadline);
        resolve(isDone);
      };
      const deadline = new Deadline(this.backoff, check, options);
      this.#flushes.set(deadline, check);
      this.backoff.skipDelay();
      untraced(() => this.#sendAll());
    });
  }

  #sendAll(): void {
    clearTimeout(this.#delayTimer);
    this.#delayTimer = undefined;
    this.#due = this.#backlog.added;
    this.#sendDue();
  }

  #sendDue(): void {
    clearTimeout(this.#sendTimer);
    this.#sendTimer = undefined;
    if (this.#backlog.spanCount === 0) return;
    const { waitMs, failures } = this.backoff;
    if (waitMs > 0) {
      return void (this.#sendTimer = setBackgroundTimeout(waitMs, () => this.#sendDue()));
    }
    const limit = failures === 0 && this.#isAwaited({ isAtExit: true }) ? this.#parallelAtExit : 1;
    for (const batch of this.#backlog.batches.slice(0, limit)) {
      const isDue = batch.position < this.#due || this.#backlog.isClosed(batch);
      if (isDue && this.#inFlight.size < limit && !this.#inFlight.has(batch)) {
        void this.#send(batch);
      }
    }
  }

  #isAwaited({ isAtExit }: { isAtExit: boolean }): boolean {
    return [...this.#flushes.keys()].some((deadline) => deadline.isAtExit === isAtExit);
  }

  async #send(batch: Batch): Promise<void> {
    const request = new AbortController();
    this.#inFlight.set(batch, request);
    batch.attempts++;
    const startedAt = performance.now();
    const { failures } = this.backoff;
    const isFullTimeout = (failures + 1) % FULL_TIMEOUT_EVERY === 0;
    const sending = async (): Promise<void> =>
      await this.#exporter.send(this.#spansOf(batch), {
        signal: request.signal,
        progress: () => this.#flushes.forEach((_, deadline) => deadline.progressed()),
        mayHoldProcess: () => isFullTimeout || this.#isAwaited({ isAtExit: false }),
      });
    const failure = await sending().then(() => undefined, (error: unknown) => ({ error }));
    if (request.signal.aborted) return;
    this.#inFlight.delete(batch);
    const error = failure?.error;
    if (!isRetryable(error) || error.kind === "busy") {
      this.#latencyMs = performance.now() - startedAt;
    }
    if (!isRetryable(error)) this.#answered(batch, failure);
    // Parallel requests that fail together count as one failure.
    else if (this.backoff.failures <= failures) this.#retryLater(batch, error);
    this.#flushes.forEach((check) => check());
    this.#sendDue();
  }

  #spansOf({ spans, shortenTo }: Batch): ReadableSpan[] {
    const prepared = spans.map(this.#prepare);
    return shortenTo ? prepared.map((span) => shortenSpan(span, shortenTo)) : prepared;
  }

  /**
   * Handles a final answer: the receiver has accepted the batch, or will never accept it as it is.
   */
  #answered(batch: Batch, failure?: { error: unknown }): void {
    this.backoff.succeeded();
    this.#flushes.forEach((_, deadline) => deadline.succeeded());
    if (failure) {
      const error = failure.error as DeliveryError;
      if (error?.kind === "tooLarge") return this.#shrink(batch, error);
      this.#warnings.lost(error?.lost ?? batch.spans.length, describeError(error).message);
    } else {
      this.#delivered++;
      this.#warnings.delivered();
      if (batch.shortenTo) this.#warnings.shortened(batch.bytes);
    }
    this.#remove(batch);
  }

  #retryLater(batch: Batch, error: DeliveryError): void {
    this.backoff.failed(error);
    this.#flushes.forEach((_, deadline) => deadline.failed());
    if (this.backoff.outageMs >= WARN_OF_OUTAGE_MS) {
      this.#warnings.delayed(this.#backlog.spanCount, error);
    }
    // Some receivers close the connection on a large request instead of answering 413. Such a batch
    // goes to the back of the queue. If the others then get through, its size was the cause and it
    // is split.
    const isLarge = (batch.shortenTo ?? batch.bytes) > SMALL_REQUEST_BYTES;
    const isOverloaded = error.status === 429 || error.status === 503;
    if (!isLarge || isOverloaded || batch.attempts % SUSPECT_AFTER_ATTEMPTS !== 0) return;
    if (this.#delivered > (batch.deferredAt ?? Infinity)) return this.#shrink(batch, error);
    batch.deferredAt = this.#delivered;
    this.#backlog.moveToBack(batch);
  }

  #shrink(batch: Batch, error: DeliveryError): void {
    if (this.#backlog.shrink(batch)) return;
    this.#warnings.lost(batch.spans.length, error.message);
    this.#remove(batch);
  }

  #abortRequests(): void {
    for (const request of this.#inFlight.values()) request.abort();
    this.#inFlight.clear();
  }

  #dropAll(cause?: DeliveryError): void {
    this.#abortRequests();
    this.#warnings.gaveUp(this.#backlog.spanCount, cause);
    for (const batch of [...this.#backlog.batches]) this.#remove(batch);
  }

  #remove(batch: Batch): void {
    this.#backlog.remove(batch);
    if (this.#backlog.spanCount > 0) return;
    clearTimeout(this.#delayTimer);
    clearTimeout(this.#sendTimer);
    this.#delayTimer = this.#sendTimer = undefined;
    markSent(this);
  }
}
