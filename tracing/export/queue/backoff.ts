import type { DeliveryError } from "../exporter.ts";

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 5000;
/**
 * Caps `Retry-After`, so that a wrong value, such as a date next year, does not end tracing for
 * good.
 */
const MAX_RETRY_AFTER_MS = 3_600_000;

/** The failures since a receiver's last success, and when to try it again. */
export class Backoff {
  failures = 0;
  lastFailure: DeliveryError | undefined;
  #failingSince = 0;
  #delayMs = 0;
  #retryAt = 0;
  #retryAfter = 0;

  /** The time until the next attempt. */
  get waitMs(): number {
    return Math.max(this.retryAfterMs, this.#retryAt - performance.now());
  }

  /** The time that is left of the receiver's `Retry-After`. */
  get retryAfterMs(): number {
    return Math.max(0, this.#retryAfter - performance.now());
  }

  /** For how long every attempt has failed. */
  get outageMs(): number {
    return this.failures > 0 ? performance.now() - this.#failingSince : 0;
  }

  /** Doubles the delay. The jitter keeps many senders from all coming back at once. */
  failed(error: DeliveryError): void {
    const now = performance.now();
    if (this.failures++ === 0) this.#failingSince = now;
    this.lastFailure = error;
    this.#delayMs = Math.min(2 * this.#delayMs || FIRST_DELAY_MS, MAX_DELAY_MS);
    this.#retryAt = now + this.#delayMs * (1 - Math.random() / 2);
    if (!error.retryAfterMs) return;
    const askedMs = Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS);
    const jitterMs = Math.random() * (250 + askedMs / 10);
    this.#retryAfter = Math.max(this.#retryAfter, now + askedMs + jitterMs);
  }

  /** Resets the backoff after a final answer, whether that accepted or refused the spans. */
  succeeded(): void {
    this.failures = 0;
    this.lastFailure = undefined;
    this.skipDelay();
  }

  /** Allows the next attempt now, unless the receiver has asked for a pause. */
  skipDelay(): void {
    this.#delayMs = this.#retryAt = 0;
  }
}
