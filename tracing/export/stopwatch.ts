import { clearInterval, setInterval } from "node:timers";
import type { Timer } from "./background.ts";

const TICK_MS = 50;

/**
 * Measures only the time in which the event loop was turning. While the program is busy, no answer
 * can be read, so that time must not count against a receiver.
 */
export class Stopwatch {
  elapsedMs = 0;
  #tickedAt = performance.now();
  readonly #timer: Timer;

  /** Calls `onTick` often until it is stopped. */
  constructor(onTick: () => void, options: { holdsProcess: boolean }) {
    this.#timer = setInterval(() => {
      const now = performance.now();
      this.elapsedMs += Math.min(now - this.#tickedAt, 2 * TICK_MS);
      this.#tickedAt = now;
      onTick();
    }, TICK_MS);
    if (!options.holdsProcess) this.#timer.unref();
  }

  /** Counts from zero again. */
  reset(): void {
    this.elapsedMs = 0;
    this.#tickedAt = performance.now();
  }

  /** Ends the ticks. */
  stop(): void {
    clearInterval(this.#timer);
  }
}
