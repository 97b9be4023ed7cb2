import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { clearTimeout } from "node:timers";
import { later, type Timer } from "./background.ts";
import { batches } from "./batch.ts";
import { DeliveryError, type Exporter } from "./exporter.ts";

/** Bounds the spans that are kept because they never end and the viewer never answers. */
const MAX_WAITING = 10_000;
const MIN_RETRY_MS = 1000;

/** Tells the viewer, once each, of the spans that are still open at an export tick. */
export class Announcer {
  readonly #exporter: Exporter;
  readonly #prepare: (span: ReadableSpan) => ReadableSpan;
  readonly #waiting = new Set<ReadableSpan>();
  readonly #stopped = new AbortController();
  /** Set from the first waiting span until the announcement that follows has ended. */
  #timer: Timer | undefined;

  constructor(exporter: Exporter, prepare: (span: ReadableSpan) => ReadableSpan) {
    this.#exporter = exporter;
    this.#prepare = prepare;
    if (!exporter.announce) this.stop();
  }

  /** Announces `span` in `delayMs`, unless it has ended by then. */
  started(span: ReadableSpan, delayMs: number): void {
    if (this.#stopped.signal.aborted || this.#waiting.size >= MAX_WAITING) return;
    this.#waiting.add(span);
    this.#timer ??= later(delayMs, () => void this.#announce(delayMs));
  }

  /** The finished span is on its way, so it needs no announcement. */
  ended(span: ReadableSpan): void {
    this.#waiting.delete(span);
  }

  /** Announces nothing more. */
  stop(): void {
    this.#stopped.abort();
    this.#waiting.clear();
    clearTimeout(this.#timer);
  }

  async #announce(delayMs: number): Promise<void> {
    const delivery = { signal: this.#stopped.signal, progress: () => {} };
    let nextMs = delayMs;
    for (const batch of batches([...this.#waiting])) {
      try {
        const isViewer = await this.#exporter.announce!(batch.map(this.#prepare), delivery);
        if (!isViewer) return this.stop();
      } catch (error) {
        // Nothing is lost either way: the finished spans follow.
        if (error instanceof DeliveryError && error.kind !== "refused") {
          nextMs = Math.max(delayMs, MIN_RETRY_MS);
          break;
        }
      }
      for (const span of batch) this.#waiting.delete(span);
    }
    this.#timer = this.#waiting.size > 0
      ? later(nextMs, () => void this.#announce(delayMs))
      : undefined;
  }
}
