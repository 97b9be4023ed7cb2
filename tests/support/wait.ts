import { setTimeout as delay } from "node:timers/promises";

const LONGEST_PAUSE_MS = 50;

/** Repeats the check until it stops throwing. After `timeoutMs` its last error is thrown. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  // A timer, because the test may have shifted `Date.now`.
  const timeout = AbortSignal.timeout(timeoutMs);
  for (let pauseMs = 5;; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await check();
    } catch (error) {
      if (timeout.aborted) throw error;
    }
    await delay(pauseMs);
  }
}
