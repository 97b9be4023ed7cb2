import { type Context, context } from "@opentelemetry/api";
import { types } from "node:util";
import { whenAsked } from "./lazy_promise.ts";
import { guarded } from "./warn.ts";

/** Hears how a call went. Either `returned` or `threw` is called, once. */
export interface Observer {
  /** The context that the call, and each step of a generator, runs in. */
  context: Context;
  /** Whether the call may keep the promise that it returns, to hand out again or to handle. */
  mayShareResult?: boolean;
  /** A generator's item. */
  yielded?(item: unknown): void;
  returned(value: unknown): void;
  threw(error: unknown): void;
}

type Step = (...args: unknown[]) => unknown;

/** Ends the span of a generator that was dropped before its end. */
const abandoned = new FinalizationRegistry<Observer>((observer) => returned(observer, undefined));

/**
 * Runs `call` in the observer's context and hands back what it gives: a value stays synchronous,
 * and a promise or a generator is followed to its end.
 */
export function observe<T>(observer: Observer, call: () => T): T {
  let result: T;
  try {
    result = context.with(observer.context, call);
  } catch (error) {
    threw(observer, error);
    throw error;
  }
  if (!types.isPromise(result)) {
    // Any other thenable may start work each time it is asked, as a query builder does.
    resolved(observer, result);
  } else if (result.constructor !== Promise) {
    followLazy(observer, result);
  } else {
    const followed = result.then((value) => {
      resolved(observer, value);
      return value;
    }, (error) => {
      threw(observer, error);
      throw error;
    });
    // A rejection that nobody awaits stays unhandled only on a new promise.
    if (!observer.mayShareResult && Object.keys(result).length === 0) return followed as T;
    // This one may have been handled already, or carries more than its value, such as `cancel()`.
    followed.catch(() => {});
  }
  return result;
}

function resolved(observer: Observer, value: unknown): void {
  if (!types.isGeneratorObject(value)) return returned(observer, value);
  followGenerator(observer, value as unknown as Record<string, Step>);
}

function followLazy(observer: Observer, promise: Promise<unknown>): void {
  whenAsked(promise, (asked) => {
    if (!asked) return returned(observer, promise);
    const follow = (): unknown =>
      promise.then((value) => resolved(observer, value), (error) => threw(observer, error));
    guarded("follow a promise", () => context.with(observer.context, follow));
  });
}

function followGenerator(observer: Observer, generator: Record<string, Step>): void {
  let done = false;
  const finish = (): void => {
    done = true;
    abandoned.unregister(observer);
  };
  const step: Observer = {
    context: observer.context,
    returned(result): void {
      const { done: last, value } = result as IteratorResult<unknown>;
      if (done) return;
      if (!last) return observer.yielded?.(value);
      finish();
      observer.returned(value);
    },
    threw(error): void {
      if (done) return;
      finish();
      observer.threw(error);
    },
  };
  for (const name of ["next", "return", "throw"]) {
    const advance = generator[name];
    Reflect.defineProperty(generator, name, {
      configurable: true,
      writable: true,
      value: (...args: unknown[]) => observe(step, () => advance.apply(generator, args)),
    });
  }
  abandoned.register(generator, observer, observer);
}

function returned(observer: Observer, value: unknown): void {
  guarded("record a result", () => observer.returned(value));
}

function threw(observer: Observer, error: unknown): void {
  guarded("record an error", () => observer.threw(error));
}

/** Runs `call` under the observer that `start` gives, or untraced if it gives none or fails. */
export function traceCall<T>(start: () => Observer | undefined, call: () => T): T {
  const observer = guarded("start a span", start);
  return observer ? observe(observer, call) : call();
}
