import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { deno } from "../env.ts";
import { RecentMap } from "../recent_map.ts";
import { guarded } from "../warn.ts";
import { beforeSigterm } from "./sigterm.ts";

/** Something that holds spans which have not been delivered. */
export interface Unsent {
  /** Waits for delivery, as long as the receiver seems alive. */
  flush(): Promise<void>;
  /** Flushes, and gives up on what is left. At exit it waits less long for a silent receiver. */
  finish(options: { isAtExit: boolean }): Promise<void>;
  /** Delivers what it can without the event loop. */
  finishNow(): void;
}

/** How a process ends: as it meant to, by a signal, or by an error or an exit code that tells of one. */
export type Ending = "done" | "stopped" | "failed";

/** Bounds what is kept of work that never ends. */
const MAX_OPEN_SPANS = 10_000;

/** Only queues that hold spans are listed, so that an idle provider can be collected. */
const unsent = new Set<Unsent>();
const open = new RecentMap<object, (ending: Ending) => void>(MAX_OPEN_SPANS);
let listening = false;
let stopSignal: (() => void) | undefined;

/** Has `queue` flushed when the process exits. */
export function holdUntilSent(queue: Unsent): void {
  unsent.add(queue);
  listen();
}

/** Notes that `queue` is empty. */
export function markSent(queue: Unsent): void {
  unsent.delete(queue);
}

/** Has `end` called if the process ends before `span` does, which would leave it running for ever. */
export function endAtExit(span: object, end: (ending: Ending) => void): void {
  open.set(span, end);
  listen();
}

/** Notes that `span` has ended. */
export function markEnded(span: object): void {
  open.delete(span);
}

/** Flushes every queue. */
export async function flushAll(): Promise<void> {
  await Promise.all(Array.from(unsent, (queue) => queue.flush()));
  await releaseSignal();
}

/** Stops listening for SIGTERM if there is nothing to send: Deno's tests count a listener as a leak. */
export async function releaseSignal(): Promise<void> {
  if (!deno || !stopSignal) return;
  // A signal that has arrived must be heard first, or it would be swallowed.
  await delay(1);
  if (unsent.size + open.size > 0) return;
  stopSignal?.();
  stopSignal = undefined;
}

function listen(): void {
  stopSignal ??= beforeSigterm(() => finishNow("stopped"));
  if (listening) return;
  listening = true;
  process.on("beforeExit", () => {
    endOpenSpans("done");
    unsent.forEach((queue) => void queue.finish({ isAtExit: true }));
  });
  const exit = (): void => finishNow((deno ?? process).exitCode ? "failed" : "done");
  process.on("exit", exit);
  // Deno emits no "exit" after `Deno.exit()` or an uncaught error.
  globalThis.addEventListener?.("unload", exit);
  process.on("uncaughtExceptionMonitor", () => {
    if (process.listenerCount("uncaughtException") === 0) finishNow("failed");
  });
}

function finishNow(ending: Ending): void {
  endOpenSpans(ending);
  unsent.forEach((queue) => queue.finishNow());
}

function endOpenSpans(ending: Ending): void {
  for (const end of open.values()) guarded("end a span", () => end(ending));
  open.clear();
}
