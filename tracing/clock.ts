import type { HrTime } from "@opentelemetry/api";
import { millisToHrTime } from "@opentelemetry/core";

const MAX_DRIFT_MS = 250;
const TICK_MS = 0.001;

let origin = performance.timeOrigin;
let latest = 0;

/**
 * Returns the current time, which strictly increases. The SDK's own clock starts spans on whole
 * milliseconds, which would leave the order of quick steps to chance.
 */
export function now(): HrTime {
  const elapsed = performance.now();
  const wall = Date.now();
  // The monotonic clock stands still while the machine sleeps.
  if (Math.abs(origin + elapsed - wall) > MAX_DRIFT_MS) {
    origin = wall - elapsed;
    latest = 0;
  }
  latest = Math.max(origin + elapsed, latest + TICK_MS);
  return millisToHrTime(latest);
}
