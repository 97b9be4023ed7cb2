import process from "node:process";
import { clearInterval, setInterval } from "node:timers";

const CHECK_EVERY_MS = 250;

/** Sends this process SIGTERM once `parent` is no longer its parent. */
export function stopWithParent(parent: number): void {
  const timer = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(timer);
    process.kill(process.pid, "SIGTERM");
  }, CHECK_EVERY_MS).unref();
}
