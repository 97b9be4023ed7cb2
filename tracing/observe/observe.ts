import { type Context, context } from "@opentelemetry/api";
import { types } from "node:util";
import { onFirstAwait } from "./lazy_promise.ts";
import { activeScope } from "../scope.ts";
import type { Interceptor } from "../rerun_hooks.ts";
import { isWatched, watchPromise } from "./stored_promise.ts";
import { followStream, isStream, type StreamListener } from "./streams.ts";
import { followThenable, isThenable } from "./thenable.ts";
import { guarded } from "../warn.ts";

/** Gets the outcome of a call. Either `returned` or `threw` is called, once. */
export interface Observer {
  /** The context that the call, and each step of a stream, runs in. */
  context: Context;
  /**
   * Whether the called code may keep the promise that it returns, so that it must not be replaced.
   */
  mayShareResult?: boolean;
  /** Whether a result that can be iterated asynchronously is a stream, whatever its class. */
  expectsStream?: boolean;
  /** During a rerun, this is called in place of the real call. */
  intercept?: Interceptor;
  /**
   * Gets each item of a stream. Without this method, the only streams that are followed are
   * generators.
   */
  yielded?(item: unknown): void;
  /** `stopped` is true if the result was a stream that its reader left or aborted. */
  returned(value: unknown, stopped?: boolean): void;
  threw(error: unknown): void;
}

/**
 * Runs `call` in the observer's context and returns its result. A plain value is reported at once,
 * and a promise or a stream when it ends.
 */
export function observe<T>(observer: Observer, call: () => T): T {
  let result: T;
  try {
    const { intercept } = observer;
    result = context.with(observer.context, intercept ? () => intercept(call) as T : call);
  } catch (error) {
    threw(observer, error);
    throw error;
  }
  if (!types.isPromise(result)) {
    if (!isThenable(result) || isStreamFor(observer, result)) resolved(observer, result);
    else {
      guarded("follow a thenable", () =>
        followThenable(result, {
          context: observer.context,
          fulfilled: (value) => resolved(observer, value),
          rejected: (error) => threw(observer, error),
          notAwaited: () => resolved(observer, result),
        }));
    }
  } else if (!isWatched(result) && result.constructor !== Promise) {
    followLazy(observer, result);
  } else if (isWatched(result) || observer.mayShareResult || Object.keys(result).length > 0) {
    // The caller needs this very promise: others hold it too, or it has fields such as `cancel()`.
    watchPromise(result, {
      fulfilled: (value) => resolved(observer, value),
      rejected: (error) => threw(observer, error),
    });
  } else {
    // The new promise rejects too, so a rejection that nobody awaits is still reported.
    return result.then((value) => {
      resolved(observer, value);
      return value;
    }, (error) => {
      threw(observer, error);
      throw error;
    }) as T;
  }
  return result;
}

function resolved(observer: Observer, value: unknown): void {
  const isFollowed = typeof value === "object" && guarded("follow a stream", () => {
    if (!isStreamFor(observer, value)) return false;
    followStream(value as object, listenerFor(observer));
    return true;
  });
  if (!isFollowed) returned(observer, value);
}

function isStreamFor({ yielded, expectsStream }: Observer, value: unknown): boolean {
  if (!yielded || types.isProxy(value)) return types.isGeneratorObject(value);
  return isStream(value) || (expectsStream === true && Symbol.asyncIterator in Object(value));
}

function listenerFor(observer: Observer): StreamListener {
  return {
    context: observer.context,
    item: (item) => guarded("record a stream's item", () => observer.yielded?.(item)),
    end: (value, stopped) => returned(observer, value, stopped),
    error: (error) => threw(observer, error),
  };
}

function followLazy(observer: Observer, promise: Promise<unknown>): void {
  onFirstAwait(promise, (asked) => {
    if (!asked) return returned(observer, promise);
    const follow = (): unknown =>
      promise.then((value) => resolved(observer, value), (error) => threw(observer, error));
    guarded("follow a promise", () => context.with(observer.context, follow));
  });
}

function returned(observer: Observer, value: unknown, stopped = false): void {
  guarded("record a result", () => observer.returned(value, stopped));
}

function threw(observer: Observer, error: unknown): void {
  guarded("record an error", () => observer.threw(error));
}

/** Runs `call` under the observer that `start` gives, or untraced if it gives none or fails. */
export function traceCall<T>(start: () => Observer | undefined, call: () => T): T {
  const observer = startSpan(start);
  return observer ? observe(observer, call) : call();
}

/**
 * If `start` throws, the call runs untraced. In a rerun the error is thrown instead, since an
 * untraced call would be made for real.
 */
export function startSpan<T>(start: () => T): T | undefined {
  return activeScope()?.rerun ? start() : guarded("start a span", start);
}

/**
 * Runs `call` in the context `active`. If it returns a generator, each step of that runs there too.
 */
export function runIn<T>(active: Context, call: () => T): T {
  const result = context.with(active, call);
  if (types.isGeneratorObject(result)) {
    resolved({ context: active, returned() {}, threw() {} }, result);
  }
  return result;
}
