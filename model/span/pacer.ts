import { setTimeout } from "node:timers/promises";

const TURN_MS = 10;
const STEPS_PER_LOOK = 256;

/** Lets a long loop share the thread with ingest and other requests, and be cancelled. */
export class Pacer {
  #steps = 0;
  #turnStart = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  /** Cheap enough to ask on every step. A step that may take long says so. */
  isDue(isLong = false): boolean {
    return (isLong || ++this.#steps % STEPS_PER_LOOK === 0) &&
      performance.now() - this.#turnStart > TURN_MS;
  }

  async rest(): Promise<void> {
    // After setImmediate, Deno looks at its sockets only once in 61 turns.
    await setTimeout(0);
    this.signal?.throwIfAborted();
    this.#turnStart = performance.now();
  }
}
