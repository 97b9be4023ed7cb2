import { nextTick } from "node:process";
import { setTimeout } from "node:timers/promises";

const TURN_MS = 10;
const STEPS_PER_CLOCK_READ = 256;
/** Work on this many bytes takes about a turn, and a rest within it would only slow it down. */
export const QUICK_BYTES = 2 * 1024 * 1024;

/**
 * A new rest begins when the oldest of these has ended. So at most three loops take a turn before
 * sockets are read again. With one at a time, the thread would be idle for a fifth of the time.
 */
const latestRests = Array<Promise<unknown>>(3).fill(Promise.resolve());
/** When the running code came back from a rest, if it did. */
let resumedAt: number | undefined;

/** Lets a long loop share the thread with ingest and other requests, and be cancelled. */
export class Pacer {
  #steps = 0;
  /** A loop that follows other long work continues that work's turn. */
  #turnStart = resumedAt ?? performance.now();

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
    const rest = latestRests.shift()!.then(() => setTimeout(0));
    latestRests.push(rest);
    await rest;
    this.signal?.throwIfAborted();
    this.#turnStart = resumedAt = performance.now();
    // The turn ends when the pending promise callbacks have all run.
    nextTick(() => resumedAt = undefined);
  }
}

/** Rests if earlier work has used up the present turn. Call it between two slow steps. */
export async function restIfDue(): Promise<void> {
  const pacer = new Pacer();
  if (pacer.isDue(true)) await pacer.rest();
}
