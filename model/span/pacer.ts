import { nextTick } from "node:process";
import { clearTimeout, setTimeout } from "node:timers";

const TURN_MS = 15;
/** The thread is idle for about 2 ms after this many turns, so fewer would slow long work down. */
const TURNS_AT_ONCE = 2;
/** Without this limit, a stream of new loops could keep the resting ones from ever going on. */
const MAX_RESTARTS = 32;
const STEPS_PER_CLOCK_READ = 256;
/** Work on this many bytes takes about a turn, and a rest within it would only slow it down. */
export const QUICK_BYTES = 2 * 1024 * 1024;

/** The loops that are resting, the longest first. */
const resting: (() => void)[] = [];
let timer: ReturnType<typeof setTimeout> | undefined;
let restarts = 0;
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
    await new Promise<void>((resume) => {
      resting.push(resume);
      pause();
    });
    this.#turnStart = beginTurn();
    this.signal?.throwIfAborted();
  }
}

function beginTurn(): number {
  // The turn ends when the pending promise callbacks have all run.
  nextTick(() => {
    turnStart = undefined;
    if (resting.length > 0) pause();
  });
  return turnStart = performance.now();
}

/**
 * Deno reads its sockets when it is idle, and otherwise only once in 61 turns of its event loop. A
 * timer that ran out during another loop's turn would leave it no idle moment, so all loops share
 * one timer, and each rest and each end of a turn restarts it.
 */
function pause(): void {
  if (restarts++ > MAX_RESTARTS) return;
  clearTimeout(timer);
  timer = setTimeout(() => {
    restarts = 0;
    for (const resume of resting.splice(0, TURNS_AT_ONCE)) resume();
  });
}

/** Rests if earlier work has used up the present turn. Call it between two slow steps. */
export async function restIfDue(): Promise<void> {
  const pacer = new Pacer();
  if (pacer.isDue(true)) await pacer.rest();
}
