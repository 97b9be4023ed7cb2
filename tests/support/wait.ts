import { setTimeout as delay } from "node:timers/promises";

/** Tries until the check stops throwing, and after a minute lets its error through. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 60_000;; await delay(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
