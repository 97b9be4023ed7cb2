import {
  type Context,
  context,
  createContextKey,
  isSpanContextValid,
  trace,
  TraceFlags,
} from "@opentelemetry/api";
import { RecentMap } from "../recent_map.ts";
import { describeError, warnOnce } from "../warn.ts";
import { traceUrl } from "./viewer_url.ts";

/** Where to find a trace. */
export interface TraceInfo {
  /** 32 hexadecimal digits. */
  traceId: string;
  /** Its page in the viewer. Undefined if its spans go to no viewer. */
  url: string | undefined;
}

/** Is called once for each trace, when its first span starts. */
export type TraceListener = (trace: TraceInfo) => unknown;

const LISTENERS = createContextKey("nodeartifact trace listeners");
const REMEMBERED_TRACES = 10_000;

/** The traces that each listener has already been called for. */
const reportedTraces = new WeakMap<TraceListener, Map<string, true>>();

/**
 * The trace that the calling code is part of. Undefined outside traced code, and in a trace that
 * is not recorded.
 *
 * @example
 * ```ts
 * withSpan("request", () => console.log(`See ${currentTrace()?.url}`));
 * ```
 */
export function currentTrace(): TraceInfo | undefined {
  const span = trace.getSpanContext(context.active());
  if (!span || !isSpanContextValid(span) || !(span.traceFlags & TraceFlags.SAMPLED)) return;
  return { traceId: span.traceId, url: traceUrl(span.traceId) };
}

/** Returns a context that has `listener` in addition to its other listeners. */
export function withTraceListener(active: Context, listener: TraceListener | undefined): Context {
  const listeners = listenersIn(active);
  if (!listener || listeners.includes(listener)) return active;
  return active.setValue(LISTENERS, [...listeners, listener]);
}

/**
 * Calls the listeners of `active` whose span has just started, unless they know its trace already.
 */
export function announceTrace(active: Context): void {
  for (const listener of listenersIn(active)) {
    const { traceId } = trace.getSpanContext(active)!;
    if (!reportedTraces.has(listener)) {
      reportedTraces.set(listener, new RecentMap(REMEMBERED_TRACES));
    }
    if (reportedTraces.get(listener)!.has(traceId)) continue;
    reportedTraces.get(listener)!.set(traceId, true);
    // The listener runs synchronously. The promise catches both a throw and a rejection.
    new Promise((resolve) => resolve(context.with(active, () => listener(currentTrace()!))))
      .catch((error) => warnOnce("onTrace", `onTrace failed: ${describeError(error).text}`));
  }
}

/** Throws unless `onTrace` is a function or missing. */
export function checkTraceListener(listener: unknown): void {
  if (listener === undefined || typeof listener === "function") return;
  throw new TypeError(`Cannot trace: onTrace must be a function, not ${typeof listener}`);
}

function listenersIn(active: Context): TraceListener[] {
  return active.getValue(LISTENERS) as TraceListener[] | undefined ?? [];
}
