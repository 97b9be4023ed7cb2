import { nextTick } from "node:process";
import { setTimeout } from "node:timers/promises";

const TURN_MS = 10;
const STEPS_PER_CLOCK_READ = 256;
/** Work on this many bytes takes about a turn, and a rest within it would only slow it down. */
export const QUICK_BYTES = 2 * 1024 * 1024;

/**
 * The last three rests. Each waits for the third before it, so sockets are read after three turns
 * however many loops are waiting. With only one, the thread would be idle for a fifth of the time.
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
    // This runs once no promise has anything left to do.
    nextTick(() => resumedAt = undefined);
  }
}

/** Between two slow steps that are no loop: rests if long work has used up the present turn. */
export async function restIfDue(): Promise<void> {
  const pacer = new Pacer();
  if (pacer.isDue(true)) await pacer.rest();
}
