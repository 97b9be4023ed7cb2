import { context, ROOT_CONTEXT } from "@opentelemetry/api";
import { suppressTracing } from "@opentelemetry/core";
import { setTimeout } from "node:timers";

/** A pending timer. */
export type Timer = ReturnType<typeof setTimeout>;

const UNTRACED = suppressTracing(ROOT_CONTEXT);

/** Runs export work outside the user's trace, where its own requests make no spans. */
export function untraced<T>(work: () => T): T {
  return context.with(UNTRACED, work);
}

/** Runs export work after a delay, unless the process has ended by then. */
export function setBackgroundTimeout(delayMs: number, work: () => void): Timer {
  const timer = untraced(() => setTimeout(work, delayMs));
  timer.unref();
  return timer;
}
