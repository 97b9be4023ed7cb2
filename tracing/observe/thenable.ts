// A query builder, such as Prisma's or Knex's, runs its query each time `then` is called. Tracing must
// not call it, so it wraps the handlers that the caller passes when it awaits the builder.
import { type Context, context } from "@opentelemetry/api";
import type { SettlementListener } from "./stored_promise.ts";

/** Gets the outcome of a thenable, or hears that the caller has not awaited it. */
export interface ThenableListener extends SettlementListener {
  /** The context that the thenable's work runs in. */
  context: Context;
  notAwaited(): void;
}

type Handler = ((outcome: unknown) => unknown) | null | undefined;

/** A thenable can pass through several traced calls on its way to the one who awaits it. */
const watched = new WeakMap<object, ThenableListener[]>();

/** Whether a value can be awaited. A proxy that throws for unknown fields cannot. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  try {
    return typeof value === "object" && typeof (value as PromiseLike<unknown>)?.then === "function";
  } catch {
    return false;
  }
}

/** Tells `listener` how `thenable` settles, if the caller awaits it at once. */
export function followThenable(thenable: PromiseLike<unknown>, listener: ThenableListener): void {
  const others = watched.get(thenable);
  if (others) return void others.push(listener);
  const listeners = [listener];
  const { then } = thenable;
  const own = Object.getOwnPropertyDescriptor(thenable, "then");
  /** Puts the original back, and returns the listeners that have not been told anything. */
  const restore = (): ThenableListener[] => {
    if (watched.get(thenable) !== listeners) return [];
    watched.delete(thenable);
    if (own) Reflect.defineProperty(thenable, "then", own);
    else Reflect.deleteProperty(thenable, "then");
    return listeners;
  };
  function value(this: unknown, onFulfilled: Handler, onRejected: Handler): unknown {
    const waiting = restore();
    const fulfilled = (result: unknown): unknown => {
      for (const listener of waiting) listener.fulfilled(result);
      return onFulfilled ? onFulfilled(result) : result;
    };
    const rejected = (error: unknown): unknown => {
      for (const listener of waiting) listener.rejected(error);
      if (onRejected) return onRejected(error);
      throw error;
    };
    try {
      return context.with(listener.context, () => Reflect.apply(then, this, [fulfilled, rejected]));
    } catch (error) {
      for (const listener of waiting) listener.rejected(error);
      throw error;
    }
  }
  if (!Reflect.defineProperty(thenable, "then", { configurable: true, writable: true, value })) {
    return listener.notAwaited();
  }
  watched.set(thenable, listeners);
  // `await` calls `then` in a microtask, which runs between these two.
  queueMicrotask(() =>
    queueMicrotask(() => restore().forEach((listener) => listener.notAwaited()))
  );
}
