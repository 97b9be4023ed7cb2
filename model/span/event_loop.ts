// What `Pacer` needs of the runtime. A shared file has its own version, in `standalone/stand_ins/`.
import { nextTick, versions } from "node:process";
import { setImmediate } from "node:timers/promises";

/**
 * A busy Deno polls its sockets only once in 61 ticks, and a request then needs some more. A timer
 * is no substitute, since other work or the garbage collector may keep the thread busy until it
 * fires. On Deno 2.5 each immediate takes a millisecond, during which sockets are polled.
 */
const TICKS = versions.deno?.startsWith("2.5.") ? 1 : 96;

/**
 * Resolves once waiting requests have been read, which takes 0.2 ms if there are none. If other
 * work keeps the thread busy, it resolves after about `maxMs`.
 */
export async function letOthersIn(maxMs: number): Promise<void> {
  // The clock starts after the first tick, which has the turn of the loop that rested before.
  await setImmediate();
  const end = performance.now() + maxMs;
  for (let tick = 1; tick < TICKS && performance.now() < end; tick++) await setImmediate();
}

/** Calls back when the pending promise callbacks have all run. */
export const afterTurn: (callback: () => void) => void = nextTick;
