import process from "node:process";

/** Something that holds spans which have not been delivered. */
export interface Unsent {
  /** Waits for delivery, as long as the receiver seems alive. */
  flush(): Promise<void>;
  /** Flushes with less patience, and gives up on what is left. */
  finish(): Promise<void>;
  /** Delivers what it can without the event loop. */
  finishNow(): void;
}

/** Only queues that hold spans are listed, so that an idle provider can be collected. */
const unsent = new Set<Unsent>();
let listening = false;

/** Has `queue` flushed when the process exits. */
export function holdUntilSent(queue: Unsent): void {
  unsent.add(queue);
  if (listening) return;
  listening = true;
  process.on("beforeExit", () => unsent.forEach((queue) => void queue.finish()));
  const finishNow = (): void => unsent.forEach((queue) => queue.finishNow());
  process.on("exit", finishNow);
  // Deno emits no "exit" after `Deno.exit()` or an uncaught error.
  globalThis.addEventListener?.("unload", finishNow);
  process.on("uncaughtExceptionMonitor", () => {
    if (process.listenerCount("uncaughtException") === 0) finishNow();
  });
}

/** Notes that `queue` is empty. */
export function markSent(queue: Unsent): void {
  unsent.delete(queue);
}

/** Flushes every queue. */
export async function flushAll(): Promise<void> {
  await Promise.all(Array.from(unsent, (queue) => queue.flush()));
}
