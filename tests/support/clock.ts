// Lets a test skip time in its own process, so that it need not sleep.
import { setImmediate } from "node:timers";

/** Replaces a method until the end of the `using` block. Unlike `mock.method`, it takes globals. */
export function replaceMethod(object: object, name: string, fake: (...args: never[]) => unknown) {
  const real = Reflect.get(object, name);
  Reflect.set(object, name, fake);
  return { [Symbol.dispose]: () => void Reflect.set(object, name, real) };
}

/**
 * Until the end of the `using` block, `advance` moves `Date.now` and `performance.now` forward, or
 * back for a negative time. Both keep running in between, and timers are not affected.
 */
export function shiftableClock() {
  let offsetMs = 0;
  const fakes = [Date, performance].map((clock) => {
    const now = clock.now.bind(clock);
    return replaceMethod(clock, "now", () => now() + offsetMs);
  });
  return {
    advance: (ms: number) => void (offsetMs += ms),
    [Symbol.dispose]: () => fakes.forEach((fake) => fake[Symbol.dispose]()),
  };
}

/**
 * Until the end of the `using` block, a global `setTimeout` or `setInterval` of `minMs` or longer
 * fires only when `advance` reaches it. Shorter timers run as usual, so a server keeps working.
 */
export function manualTimers(minMs: number) {
  const pending = new Map<unknown, { dueMs: number; everyMs?: number; run: () => void }>();
  let nowMs = 0;
  const fakes = (["Timeout", "Interval"] as const).flatMap((kind) => {
    const [set, clear] = [globalThis[`set${kind}`], globalThis[`clear${kind}`]];
    return [
      replaceMethod(globalThis, `set${kind}`, (callback, ms = 0, ...args) => {
        if (ms < minMs) return set(callback, ms, ...args);
        // A real timer that never fires serves as the handle, so that it can be unreferenced.
        const handle = set(() => {}, 2 ** 31 - 1);
        const everyMs = kind === "Interval" ? ms : undefined;
        pending.set(handle, { dueMs: nowMs + ms, everyMs, run: () => callback(...args) });
        return handle;
      }),
      replaceMethod(globalThis, `clear${kind}`, (handle) => {
        pending.delete(handle);
        clear(handle);
      }),
    ];
  });
  return {
    advance(ms: number) {
      nowMs += ms;
      for (const [handle, timer] of [...pending]) {
        while (pending.has(handle) && timer.dueMs <= nowMs) {
          if (timer.everyMs) timer.dueMs += timer.everyMs;
          else clearTimeout(handle);
          timer.run();
        }
      }
    },
    [Symbol.dispose]() {
      for (const handle of pending.keys()) clearTimeout(handle);
      for (const fake of fakes) fake[Symbol.dispose]();
    },
  };
}

/**
 * Until the end of the `using` block, `performance.now` moves only by `spend`. `turns` counts the
 * ticks of the event loop in which time was spent.
 */
export function turnClock() {
  let [now, isInTurn] = [performance.now(), false];
  const clock = {
    ...replaceMethod(performance, "now", () => now),
    turns: 0,
    spend(ms: number) {
      now += ms;
      if (isInTurn) return;
      isInTurn = true;
      clock.turns++;
      setImmediate(() => isInTurn = false);
    },
  };
  return clock;
}
