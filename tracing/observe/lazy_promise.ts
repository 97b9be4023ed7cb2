// An SDK's subclass of `Promise` may start its request, or read the response, only when it is
// awaited. Tracing must not trigger that, so it waits until the caller does.

/** Is called once, with whether the caller has awaited the promise. */
type Listener = (asked: boolean) => void;

const AWAITING_METHODS = ["then", "catch", "finally"] as const;

/** A promise can pass through several traced calls on its way to the one who awaits it. */
const watched = new WeakMap<object, Listener[]>();

/** Tells `listener` whether the caller awaits `promise` at once. The promise is left as it was. */
export function onFirstAwait(promise: Promise<unknown>, listener: Listener): void {
  const others = watched.get(promise);
  if (others) return void others.push(listener);
  if (!Object.isExtensible(promise)) return listener(false);
  const listeners = [listener];
  const names = AWAITING_METHODS.filter((name) => !Object.hasOwn(promise, name));
  const tell = (asked: boolean): void => {
    if (watched.get(promise) !== listeners) return;
    watched.delete(promise);
    for (const name of names) Reflect.deleteProperty(promise, name);
    for (const listener of listeners) listener(asked);
  };
  watched.set(promise, listeners);
  for (const name of names) {
    const ask = promise[name];
    const value = (...args: unknown[]): unknown => {
      tell(true);
      return Reflect.apply(ask, promise, args);
    };
    Object.defineProperty(promise, name, { configurable: true, writable: true, value });
  }
  // `await` calls `then` in a microtask, which runs between these two.
  queueMicrotask(() => queueMicrotask(() => tell(false)));
}
