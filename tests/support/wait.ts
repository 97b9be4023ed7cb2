import { setTimeout as delay } from "node:timers/promises";

/** Tries until the check stops throwing, and after a while lets its error through. */
export async function eventually<T>(check: () => T | Promise<T>, ms = 60_000): Promise<T> {
  for (const deadline = Date.now() + ms;; await delay(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
