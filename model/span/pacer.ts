import { afterTurn, letOthersIn } from "./event_loop.ts";

const TURN_MS = 20, SHORT_REST_MS = 2;
const STEPS_PER_CLOCK_READ = 256;
/** Work on this many bytes takes less than a turn, and a rest within it would only slow it down. */
export const QUICK_BYTES = 2 * 1024 * 1024;

/** A rest begins when the one before it has ended, so other requests get in after every turn. */
let latestRest = Promise.resolve();
/** When the running code first paced itself, or came back from a rest. */
let turnStart: number | undefined;

/** Lets a long loop share the thread with ingest and other requests, and be cancelled. */
export class Pacer {
  #steps = 0;
  /** A loop that follows other long work continues that work's turn. */
  #turnStart = turnStart ?? beginTurn();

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
    // Under full load a rest is short, or long work would crawl. After an overlong turn it is longer.
    const overrunMs = turnStart === undefined ? 0 : performance.now() - turnStart - TURN_MS;
    await (latestRest = latestRest.then(() => letOthersIn(Math.max(SHORT_REST_MS, overrunMs))));
    this.signal?.throwIfAborted();
    this.#turnStart = beginTurn();
  }
}

function beginTurn(): number {
  afterTurn(() => turnStart = undefined);
  return turnStart = performance.now();
}

/** Rests if earlier work has used up the present turn. Call it between two slow steps. */
export async function restIfDue(): Promise<void> {
  const pacer = new Pacer();
  if (pacer.isDue(true)) await pacer.rest();
}
