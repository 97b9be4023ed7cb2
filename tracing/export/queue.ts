import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { clearInterval, clearTimeout, setInterval } from "node:timers";
import { readPositiveEnv } from "../env.ts";
import { describeError, warnOnce } from "../warn.ts";
import { later, type Timer, untraced } from "./background.ts";
import { batches, batchLength, maxBatchSpans, sizeOf } from "./batch.ts";
import { holdUntilSent, markSent, type Unsent } from "./exit.ts";
import { DeliveryError, type Exporter } from "./exporter.ts";
import { Patience } from "./patience.ts";

/** In characters: room for a burst of 10,000 spans with a full-sized input and output each. */
const MAX_QUEUE_SIZE = 384 << 20;
const MAX_QUEUE_SPANS = 200_000;

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 5000;
const POLL_MS = 25;

/** The finished spans on their way to one exporter. */
export class ExportQueue implements Unsent {
  readonly #exporter: Exporter;
  readonly #prepare: (span: ReadableSpan) => ReadableSpan;
  readonly #batchSpans = maxBatchSpans();
  readonly #maxSpans = readPositiveEnv("OTEL_BSP_MAX_QUEUE_SIZE") ?? MAX_QUEUE_SPANS;
  #spans: ReadableSpan[] = [];
  #size = 0;
  /** How many spans have ever left the queue, delivered or not. */
  #done = 0;
  #attempt: AbortController | undefined;
  #timer: Timer | undefined;
  #retryMs = 0;
  #failure: Error | undefined;
  #failures = 0;
  readonly #patience = new Patience();
  readonly #watchers = new Set<() => void>();

  constructor(exporter: Exporter, prepare: (span: ReadableSpan) => ReadableSpan) {
    this.#exporter = exporter;
    this.#prepare = prepare;
  }

  /** Queues a span, to be sent within `delayMs`. */
  add(span: ReadableSpan, delayMs: number): void {
    const size = sizeOf(span);
    if (this.#size + size > MAX_QUEUE_SIZE || this.#spans.length >= this.#maxSpans) {
      return this.#report(1, "they are made faster than they can be sent");
    }
    this.#size += size;
    const length = this.#spans.push(span);
    holdUntilSent(this);
    if (this.#attempt) return;
    if (length === this.#batchSpans && !this.#failure) this.#schedule(0);
    else if (!this.#timer) this.#schedule(delayMs);
  }

  flush(): Promise<void> {
    return this.#wait(false);
  }

  async finish(): Promise<void> {
    const end = this.#done + this.#spans.length;
    await this.#wait(true);
    if (this.#done >= end) return;
    this.#abandonAttempt();
    this.#drop(this.#spans.length, this.#failure?.message ?? "no answer");
  }

  finishNow(): void {
    const { sendNow } = this.#exporter;
    this.#abandonAttempt();
    try {
      if (!sendNow) throw new Error("the process ended before they were sent");
      for (const batch of batches(this.#spans.slice())) {
        sendNow.call(this.#exporter, batch.map(this.#prepare));
        this.#remove(batch.length);
      }
    } catch (error) {
      this.#drop(this.#spans.length, describeError(error).message);
    }
  }

  #abandonAttempt(): void {
    this.#attempt?.abort();
    this.#attempt = undefined;
  }

  /** Waits until the spans queued so far have left, or the receiver has owed an answer too long. */
  #wait(exiting: boolean): Promise<void> {
    const end = this.#done + this.#spans.length;
    const failures = this.#failures;
    const started = performance.now();
    if (this.#done >= end) return Promise.resolve();
    return new Promise((resolve) => {
      const check = (): void => {
        // A second failure, because the first may be a kept-alive connection that had closed.
        const isDown = this.#failures > failures + 1 && kindOf(this.#failure) === "down";
        if (this.#done < end && !isDown && !this.#patience.isSpent(started, exiting)) return;
        clearInterval(keepAlive);
        this.#watchers.delete(check);
        resolve();
      };
      // Nothing else holds the process open while spans are on their way.
      const keepAlive = setInterval(check, POLL_MS);
      this.#watchers.add(check);
      this.#retryMs = 0;
      untraced(() => void this.#send());
    });
  }

  #schedule(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = later(delayMs, () => void this.#send());
  }

  async #send(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#attempt) return;
    const attempt = this.#attempt = new AbortController();
    const progress = (): void => this.#patience.succeeded(true);
    // Spans that end meanwhile wait for the next tick, unless someone is flushing.
    const end = this.#done + this.#spans.length;
    while (this.#spans.length > 0 && (this.#done < end || this.#isUrgent())) {
      const length = batchLength(this.#spans);
      try {
        const batch = this.#spans.slice(0, length).map(this.#prepare);
        this.#patience.asked();
        await this.#exporter.send(batch, { signal: attempt.signal, progress });
        if (attempt.signal.aborted) return;
      } catch (error) {
        if (attempt.signal.aborted) return;
        if (kindOf(error) !== "refused") return this.#retry(error as DeliveryError);
        this.#report((error as DeliveryError)?.lost ?? length, describeError(error).message);
      }
      this.#patience.succeeded();
      this.#remove(length);
    }
    this.#attempt = undefined;
    if (this.#spans.length > 0) this.#schedule(FIRST_RETRY_MS);
  }

  #isUrgent(): boolean {
    return this.#watchers.size > 0 || this.#spans.length >= this.#batchSpans;
  }

  #retry(failure: DeliveryError): void {
    this.#attempt = undefined;
    this.#failure = failure;
    this.#failures++;
    if (this.#patience.failed()) return this.#drop(this.#spans.length, failure.message);
    this.#retryMs = Math.min(2 * this.#retryMs || FIRST_RETRY_MS, MAX_RETRY_MS);
    this.#schedule(Math.min(failure.retryAfterMs ?? this.#retryMs, MAX_RETRY_MS));
    this.#watchers.forEach((check) => check());
  }

  #drop(count: number, reason: string): void {
    this.#report(count, reason);
    this.#remove(count);
  }

  #remove(count: number): void {
    for (const span of this.#spans.splice(0, count)) this.#size -= sizeOf(span);
    this.#done += count;
    this.#failure = undefined;
    this.#retryMs = 0;
    if (this.#spans.length === 0) {
      clearTimeout(this.#timer);
      this.#timer = undefined;
      markSent(this);
    }
    this.#watchers.forEach((check) => check());
  }

  #report(count: number, reason: string): void {
    const { name } = this.#exporter;
    if (count === 0 || this.#exporter.isOptional?.()) return;
    const spans = count === 1 ? "1 span" : `${count} spans`;
    warnOnce(
      `loss ${name}`,
      `lost ${spans} for ${name}: ${reason} (later losses are not reported)`,
    );
  }
}

function kindOf(error: unknown): DeliveryError["kind"] {
  return error instanceof DeliveryError ? error.kind : "refused";
}
