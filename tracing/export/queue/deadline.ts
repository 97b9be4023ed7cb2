import { Stopwatch } from "../stopwatch.ts";
import { exitTimeoutMs, exportTimeoutMs } from "../timeouts.ts";
import type { Backoff } from "./backoff.ts";

/**
 * Decides when a flush stops waiting. A flush goes on for as long as the receiver accepts spans.
 * Its timer keeps the process alive meanwhile, because the requests themselves do not.
 */
export class Deadline {
  readonly isAtExit: boolean;
  readonly #backoff: Backoff;
  readonly #stopwatch: Stopwatch;
  /** The failed attempts since the flush began or last got an answer. */
  #failures = 0;

  /** Calls `onTick` often until it is cleared. */
  constructor(backoff: Backoff, onTick: () => void, options: { isAtExit: boolean }) {
    this.isAtExit = options.isAtExit;
    this.#backoff = backoff;
    this.#stopwatch = new Stopwatch(onTick, { holdsProcess: true });
  }

  /** Notes that a request makes progress. Retries do not count, or a flush could go on for ever. */
  progressed(): void {
    if (this.#failures === 0) this.#stopwatch.reset();
  }

  /** Notes that the receiver has given a final answer. */
  succeeded(): void {
    this.#failures = 0;
    this.#stopwatch.reset();
  }

  /** An attempt has failed, and will be made again. */
  failed(): void {
    this.#failures++;
  }

  /** `latencyMs` is how long the receiver's last answer took. */
  hasPassed(latencyMs: number): boolean {
    const { lastFailure, retryAfterMs } = this.#backoff;
    const kind = lastFailure?.kind;
    // One failure proves nothing, because a single connection can break.
    if (this.#failures > 1 && (kind === "down" || kind === "stalled")) return true;
    // The short timeout applies at exit, unless the receiver has sent `Retry-After` and so is
    // alive. It also applies after a timeout, so that a silent receiver does not cost every flush
    // the long one.
    const isBrief = this.isAtExit ? !lastFailure?.retryAfterMs : kind === "silent";
    const limitMs = isBrief ? exitTimeoutMs(latencyMs) : exportTimeoutMs();
    return this.#stopwatch.elapsedMs + retryAfterMs >= limitMs;
  }

  /** Lets the process end. */
  clear(): void {
    this.#stopwatch.stop();
  }
}
