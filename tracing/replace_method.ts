/**
 * Wraps a method of this one object. `around` gets the original, bound to the object, and the
 * arguments of the call. Does nothing if the object has no such method.
 */
export function replaceMethod(
  target: object,
  name: PropertyKey,
  around: (original: (...args: unknown[]) => unknown, args: unknown[]) => unknown,
): void {
  const method = Reflect.get(target, name);
  if (typeof method !== "function") return;
  const original = method.bind(target);
  const value = (...args: unknown[]): unknown => around(original, args);
  Reflect.defineProperty(target, name, { configurable: true, writable: true, value });
}
