import { answerTimeoutMs } from "./http.ts";

/** How long a silent receiver may delay the exit. */
const EXIT_PATIENCE_MS = 1300;
/** The time that every wait gets, however long the receiver has been silent. */
const MIN_PATIENCE_MS = 250;
/** An attempt that fails sooner was turned away; it did not meet silence. */
const QUICK_FAILURE_MS = 1000;
/** How long spans are kept for a receiver that keeps failing. */
const MAX_OUTAGE_MS = 30_000;

/** Judges, by how a receiver has answered so far, whether it is worth waiting for. */
export class Patience {
  /** Undefined until the receiver has answered. */
  #latencyMs: number | undefined;
  #askedAt = 0;
  #succeededAt = 0;
  #spentAt = -Infinity;
  #silentSince: number | undefined;
  #failingSince: number | undefined;

  /** A request has gone out. */
  asked(): void {
    this.#askedAt = performance.now();
    this.#silentSince ??= this.#askedAt;
  }

  /** The receiver has taken something, or refused it for good. With `more`, the same attempt goes on. */
  succeeded(more = false): void {
    this.#succeededAt = performance.now();
    this.#latencyMs = this.#succeededAt - this.#askedAt;
    this.#silentSince = this.#failingSince = undefined;
    this.#spentAt = -Infinity;
    if (more) this.asked();
  }

  /** An attempt has failed. Tells whether the outage has lasted too long to keep spans for. */
  failed(): boolean {
    const now = performance.now();
    if (now - this.#askedAt < QUICK_FAILURE_MS) this.#silentSince = undefined;
    if (now - (this.#failingSince ??= now) < MAX_OUTAGE_MS) return false;
    this.#failingSince = undefined;
    return true;
  }

  /** Whether a wait that began at `started` should end. A receiver known to be slow gets longer. */
  isSpent(started: number, exiting: boolean): boolean {
    const now = performance.now();
    const since = Math.min(this.#silentSince ?? now, Math.max(started, this.#succeededAt));
    const earned = this.#latencyMs === undefined
      ? 0
      : Math.min(exiting ? 2 * this.#latencyMs : Infinity, answerTimeoutMs());
    // A flush that gave up is often followed by the exit, which need not find the same out again.
    const justSpent = started - this.#spentAt < EXIT_PATIENCE_MS;
    if (now - started < MIN_PATIENCE_MS) return false;
    if (!justSpent && now - since < Math.max(EXIT_PATIENCE_MS, earned)) return false;
    this.#spentAt = now;
    return true;
  }
}
