// One timer for all the bodies that are arriving. A timer for each would cost 20 µs a request.

/** A body that has not grown from one check to the next has stopped arriving. */
export const SILENCE_MS = 15_000;

const checks = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

/** Calls `check` once in each interval until disposal. The first call may come at once. */
export function watch(check: () => void): Disposable {
  checks.add(check);
  if (timer === undefined) Deno.unrefTimer(timer = setInterval(runChecks, SILENCE_MS));
  return { [Symbol.dispose]: () => checks.delete(check) };
}

function runChecks(): void {
  for (const check of checks) check();
}
