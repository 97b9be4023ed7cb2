import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { clearTimeout } from "node:timers";
import { setBackgroundTimeout, type Timer } from "../background.ts";
import { bytesOf, inRequests } from "../batch.ts";
import { type Exporter, isRetryable } from "../exporter.ts";
import { copySpan } from "../scrub.ts";
import { Backoff } from "./backoff.ts";

/** The viewer shows a run as stopped when it has missed 2.5 heartbeats. */
export const HEARTBEAT_MS = 8000;
const HEARTBEAT_ATTRIBUTE = "nodeartifact.heartbeat_ms";
/** Bounds the spans that are kept because they never end and the viewer never answers. */
const MAX_WAITING = 10_000;

/** The options of an {@link Announcer}. */
export interface AnnouncerOptions {
  prepare(span: ReadableSpan): ReadableSpan;
  /** The backoff of the queue of finished spans. Its `Retry-After` applies to announcements too. */
  queueBackoff: Backoff;
  heartbeatMs: number;
}

/**
 * Tells the viewer of the spans that are still open at an export tick. It then repeats the
 * outermost of each trace as a heartbeat, so that the viewer can tell a slow run from a dead one.
 */
export class Announcer {
  readonly #exporter: Exporter;
  readonly #options: AnnouncerOptions;
  readonly #waiting = new Set<ReadableSpan>();
  /**
   * The announced spans by id, outer ones first. They are held weakly, because a span that the
   * program has dropped can never end.
   */
  readonly #announced = new Map<string, WeakRef<ReadableSpan>>();
  readonly #backoff = new Backoff();
  readonly #stopped = new AbortController();
  #delayMs = 0;
  #isAnnouncing = false;
  #announceTimer: Timer | undefined;
  #heartbeatTimer: Timer | undefined;

  constructor(exporter: Exporter, options: AnnouncerOptions) {
    this.#exporter = exporter;
    this.#options = options;
    if (!exporter.announce) this.stop();
  }

  /** Announces `span` within `delayMs`, unless it has ended by then. */
  started(span: ReadableSpan, delayMs: number): void {
    if (this.#stopped.signal.aborted || this.#waiting.size >= MAX_WAITING) return;
    this.#waiting.add(span);
    this.#delayMs = Math.min(delayMs, this.#options.heartbeatMs);
    this.#schedule();
  }

  /** Forgets a span that has ended, since the queue now sends it. */
  ended(span: ReadableSpan): void {
    if (this.#waiting.delete(span) || this.#announced.delete(span.spanContext().spanId)) {
      this.#schedule();
    }
  }

  /** Announces nothing more. */
  stop(): void {
    this.#stopped.abort();
    this.#waiting.clear();
    this.#announced.clear();
    this.#schedule();
  }

  /** Runs each timer for just as long as there are spans for it. */
  #schedule(): void {
    if (this.#waiting.size === 0) {
      clearTimeout(this.#announceTimer);
      this.#announceTimer = undefined;
    } else if (!this.#isAnnouncing && !this.#announceTimer) {
      const delayMs = Math.max(this.#delayMs, this.#backoff.waitMs, this.#retryAfterMs());
      this.#announceTimer = setBackgroundTimeout(delayMs, () => void this.#announce());
    }
    if (this.#announced.size === 0) {
      clearTimeout(this.#heartbeatTimer);
      this.#heartbeatTimer = undefined;
    } else {this.#heartbeatTimer ??= setBackgroundTimeout(this.#options.heartbeatMs, () =>
        void this.#beat());}
  }

  #retryAfterMs(): number {
    return Math.max(this.#backoff.retryAfterMs, this.#options.queueBackoff.retryAfterMs);
  }

  async #announce(): Promise<void> {
    this.#announceTimer = undefined;
    this.#isAnnouncing = true;
    for (const batch of inRequests([...this.#waiting], bytesOf)) {
      if (!await this.#send(batch.filter((span) => this.#waiting.has(span)))) break;
      for (const span of batch.filter((span) => this.#waiting.delete(span))) {
        this.#announced.set(span.spanContext().spanId, new WeakRef(span));
      }
      this.#schedule();
    }
    this.#isAnnouncing = false;
    this.#schedule();
  }

  async #beat(): Promise<void> {
    const outermost = new Map<string, ReadableSpan>();
    for (const [spanId, reference] of this.#announced) {
      const span = reference.deref();
      if (!span) this.#announced.delete(spanId);
      else if (!outermost.has(span.spanContext().traceId)) {
        const bare = copySpan(span, { attributes: {}, events: [], links: [] });
        outermost.set(span.spanContext().traceId, bare);
      }
    }
    // The next beat is timed from this one's start, however slow the answer is.
    this.#heartbeatTimer = undefined;
    this.#schedule();
    for (const batch of inRequests(outermost.values(), bytesOf)) {
      if (!await this.#send(batch)) break;
    }
  }

  /** Returns false if the spans should be announced again later. */
  async #send(spans: ReadableSpan[]): Promise<boolean> {
    if (spans.length === 0) return true;
    if (this.#retryAfterMs() > 0) return false;
    const { prepare, heartbeatMs } = this.#options;
    try {
      const open = spans.map(prepare).map((span) =>
        copySpan(span, { attributes: { ...span.attributes, [HEARTBEAT_ATTRIBUTE]: heartbeatMs } })
      );
      const delivery = { signal: this.#stopped.signal, progress: () => {} };
      if (!await this.#exporter.announce!(open, delivery)) this.stop();
    } catch (error) {
      // Nothing is lost by a refusal: the heartbeat and the finished spans follow.
      if (isRetryable(error)) {
        this.#backoff.failed(error);
        return false;
      }
    }
    this.#backoff.succeeded();
    return true;
  }
}
