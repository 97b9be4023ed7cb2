import { setTimeout as delay } from "node:timers/promises";

/** How long the database may take before a request is answered with 503. */
export const DATABASE_TIMEOUT_MS = 5000;

/**
 * Retries an operation while another process has the file locked. This is safe, because SQLite
 * refuses such an operation before it has done anything.
 */
export async function whenUnlocked<T>(operation: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + DATABASE_TIMEOUT_MS;; await delay(Math.random() * 8)) {
    try {
      return await operation();
    } catch (error) {
      if (!/database is locked/.test(String(error)) || Date.now() > deadline) throw error;
    }
  }
}
