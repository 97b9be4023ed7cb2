// Follows a promise that a method keeps as well as returns. The caller must get that same promise,
// and a handler of ours would keep the runtime from reporting its rejection as unhandled. So the
// handlers are added only when the program adds one too, or after the promise has settled.
import process from "node:process";
import { clearTimeout, setTimeout } from "node:timers";
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { inspect } from "node:util";

/** Gets the outcome of a promise. Neither method throws. */
export interface SettlementListener {
  fulfilled(value: unknown): void;
  rejected(error: unknown): void;
}

/** The delay between polls grows by a tenth each time, from 1 ms up to this. */
const MAX_POLL_DELAY_MS = 1000;
/** A promise that nobody awaits and that never settles must not be kept and polled for ever. */
const MAX_WATCHED = 1000;

const watched = new Map<Promise<unknown>, SettlementListener[]>();
let timer: ReturnType<typeof setTimeout> | undefined;
let delayMs = 1;
let isInspecting = false;
let isMonitoring = false;

/** `await`, `then`, `catch` and `Promise.all` all read `constructor` before they add a handler. */
const WATCHED_PROTOTYPE = Object.create(Promise.prototype, {
  constructor: {
    get(this: Promise<unknown>): PromiseConstructor {
      if (!isInspecting) addHandlers(this);
      return Promise;
    },
  },
});

/** Tells `listener` how a native promise settles, without marking its rejection as handled. */
export function watchPromise(promise: Promise<unknown>, listener: SettlementListener): void {
  watched.set(promise, [...watched.get(promise) ?? [], listener]);
  Reflect.setPrototypeOf(promise, WATCHED_PROTOTYPE);
  if (watched.size > MAX_WATCHED) addHandlers(watched.keys().next().value!);
  if (!isMonitoring) process.prependListener("uncaughtExceptionMonitor", reportFatalRejection);
  isMonitoring = true;
  if (timer && delayMs === 1) return;
  delayMs = 1;
  schedulePoll();
}

/** Whether {@link watchPromise} is waiting for the program to add a handler to `promise`. */
export function isWatched(promise: Promise<unknown>): boolean {
  return watched.has(promise);
}

/**
 * Adds handlers to the watched promises that have settled. Returns `undefined` if none has, and else
 * a promise that resolves when their listeners have been told.
 */
export function pollWatchedPromises(): Promise<void> | undefined {
  const settled = [...watched.keys()].filter((promise) => stateOf(promise) !== "pending");
  if (settled.length === 0) return undefined;
  // The runtime reports unhandled rejections before it next runs timers.
  return delay(1).then(async () => {
    // Node warns of a handler that comes after the report, unless this event has a listener.
    const ignore = (): void => {};
    process.on("rejectionHandled", ignore);
    settled.forEach(addHandlers);
    await nextTurn();
    process.off("rejectionHandled", ignore);
  });
}

function schedulePoll(): void {
  clearTimeout(timer);
  timer = setTimeout(async () => {
    timer = undefined;
    await pollWatchedPromises();
    delayMs = Math.min(delayMs * 1.1, MAX_POLL_DELAY_MS);
    if (watched.size > 0) schedulePoll();
  }, delayMs).unref();
}

function addHandlers(promise: Promise<unknown>): void {
  for (const { fulfilled, rejected } of stopWatching(promise)) promise.then(fulfilled, rejected);
}

function stopWatching(promise: Promise<unknown>): SettlementListener[] {
  const listeners = watched.get(promise);
  if (!listeners) return [];
  watched.delete(promise);
  Reflect.setPrototypeOf(promise, Promise.prototype);
  if (watched.size === 0) {
    clearTimeout(timer);
    timer = undefined;
  }
  return listeners;
}

/** An unhandled rejection ends the process before a handler could run, so its error is passed on. */
function reportFatalRejection(error: Error, origin: string): void {
  if (origin !== "unhandledRejection") return;
  const summary = String(error?.message).split("\n")[0];
  for (const promise of [...watched.keys()]) {
    if (stateOf(promise) !== "rejected" || !describe(promise).includes(summary)) continue;
    for (const { rejected } of stopWatching(promise)) rejected(error);
  }
}

function stateOf(promise: Promise<unknown>): string {
  return /^[^{]*\{\s*<(pending|rejected)>/.exec(describe(promise))?.[1] ?? "fulfilled";
}

/** Inspecting a promise is the only way to read its state without adding a handler. */
function describe(promise: Promise<unknown>): string {
  isInspecting = true;
  try {
    return inspect(promise, { depth: 0, maxStringLength: 0, customInspect: false, colors: false });
  } finally {
    isInspecting = false;
  }
}
