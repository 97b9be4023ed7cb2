// Ends the open spans and sends the queued ones, in whichever way the process ends.
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { deno } from "../../env.ts";
import { RecentMap } from "../../recent_map.ts";
import { pollWatchedPromises } from "../../observe/stored_promise.ts";
import { guarded } from "../../warn.ts";
import { SignalWatcher } from "./signals.ts";

/** A queue of spans that have not been delivered. */
export interface PendingQueue {
  /** Waits for delivery, as long as the receiver seems alive. */
  flush(): Promise<void>;
  /** Flushes, and gives up on what is left. At exit it waits less long for a silent receiver. */
  finish(options: { isAtExit: boolean }): Promise<void>;
  /** Delivers what it can without the event loop. */
  finishNow(): void;
}

/** A process ends normally, is stopped by a signal, or fails with an error or an exit code. */
export type Ending = "done" | "stopped" | "failed";

/** Bounds the memory for spans that never end. */
const MAX_OPEN_SPANS = 10_000;
/** By convention, a handler of SIGINT or SIGTERM exits with 128 plus the signal's number. */
const SIGNAL_EXIT_CODES = [130, 143];

/** Only queues that hold spans are listed, so that an idle provider can be collected. */
const pendingQueues = new Set<PendingQueue>();
const openSpans = new RecentMap<object, (ending: Ending) => void>(MAX_OPEN_SPANS);
const signals = new SignalWatcher(() => finishNow("stopped"));
let isListening = false;

/** Registers `queue` to be flushed when the process exits. */
export function flushAtExit(queue: PendingQueue): void {
  pendingQueues.add(queue);
  listenForExit();
}

/** Notes that `queue` is empty. */
export function markSent(queue: PendingQueue): void {
  pendingQueues.delete(queue);
}

/** Calls `end` if the process ends before `span` does. The span would otherwise never be sent. */
export function endAtExit(span: object, end: (ending: Ending) => void): void {
  openSpans.set(span, end);
}

/** Notes that `span` has ended. */
export function markEnded(span: object): void {
  openSpans.delete(span);
}

/** Flushes every queue. */
export async function flushAll(): Promise<void> {
  // Without a settled promise to wait for, the queues begin to send before this function returns.
  const polling = pollWatchedPromises();
  if (polling) await polling;
  await Promise.all(Array.from(pendingQueues, (queue) => queue.flush()));
  await releaseSignal();
}

/** Stops listening for SIGTERM if nothing is left to send, since Deno's tests call that a leak. */
export async function releaseSignal(): Promise<void> {
  if (!deno || !isListening) return;
  // A signal that has already arrived must be handled first, or it would be swallowed.
  await delay(1);
  if (pendingQueues.size + openSpans.size === 0) signals.stopWatchingSigterm();
}

/** Listens for every way in which the process can end. Call it before {@link endAtExit}. */
export function listenForExit(): void {
  signals.start();
  if (isListening) return;
  isListening = true;
  process.on("beforeExit", () => {
    // The spans of promises that have settled end in a moment, and this event then comes again.
    if (pollWatchedPromises()) return;
    endOpenSpans("done");
    pendingQueues.forEach((queue) => void queue.finish({ isAtExit: true }));
  });
  const onExit = (): void => {
    const code = Number((deno ?? process).exitCode ?? 0);
    signals.dieIfInterrupted();
    finishNow(code === 0 ? "done" : SIGNAL_EXIT_CODES.includes(code) ? "stopped" : "failed");
  };
  process.on("exit", onExit);
  // Deno emits no "exit" after `Deno.exit()` or an uncaught error.
  globalThis.addEventListener?.("unload", onExit);
  process.on("uncaughtExceptionMonitor", () => {
    signals.dieIfInterrupted();
    if (process.listenerCount("uncaughtException") === 0) finishNow("failed");
  });
}

function finishNow(ending: Ending): void {
  endOpenSpans(ending);
  pendingQueues.forEach((queue) => queue.finishNow());
}

function endOpenSpans(ending: Ending): void {
  for (const end of openSpans.values()) guarded("end a span", () => end(ending));
  openSpans.clear();
}
