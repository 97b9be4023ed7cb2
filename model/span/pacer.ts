import { setTimeout } from "node:timers/promises";

const TURN_MS = 10;
const STEPS_PER_CLOCK_READ = 256;

/** Lets a long loop share the thread with ingest and other requests, and be cancelled. */
export class Pacer {
  #steps = 0;
  #turnStart = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  /**
   * Whether it is time to call `rest`. It reads the clock only every few hundred steps, so it is
   * cheap to call on each. Pass `isLong` for a step that may be slow, to read the clock now.
   */
  isDue(isLong = false): boolean {
    return (isLong || ++this.#steps % STEPS_PER_CLOCK_READ === 0) &&
      performance.now() - this.#turnStart > TURN_MS;
  }

  async rest(): Promise<void> {
    // This is a timer, because with `setImmediate` Deno polls its sockets only once in 61 turns.
    await setTimeout(0);
    this.signal?.throwIfAborted();
    this.#turnStart = performance.now();
  }
}
