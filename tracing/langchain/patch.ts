import { warnOnce } from "../warn.ts";

/** Any method. */
export type Method = (this: unknown, ...args: unknown[]) => unknown;

const patches = new WeakSet<object>();

/** The prototype furthest up the chain of `value` that defines `name`. */
export function ownerOf(value: object, name: string): object | undefined {
  let owner: object | undefined;
  for (let at = value; at; at = Object.getPrototypeOf(at)) if (Object.hasOwn(at, name)) owner = at;
  return owner;
}

/** The prototype of `value`, or `value` itself, whose `name` a call reaches first. */
export function nearestOwnerOf(value: object, name: string): object | undefined {
  for (let at = value; at; at = Object.getPrototypeOf(at)) if (Object.hasOwn(at, name)) return at;
}

/** Wraps a method that `owner` itself defines, unless it is wrapped already or missing. */
export function patch<Self>(
  owner: object | undefined,
  name: string,
  around: (self: Self, args: unknown[], original: Method) => unknown,
): void {
  const original = owner && Object.getOwnPropertyDescriptor(owner, name)?.value;
  if (typeof original !== "function" || patches.has(original)) return;
  const patched = function (this: Self, ...args: unknown[]): unknown {
    return around(this, args, original);
  };
  patches.add(patched);
  Object.defineProperty(owner, name, { value: patched });
}

/** Marks a method that already calls a patched one, so that {@link patch} skips it. */
export function markPatched(method: Method): void {
  patches.add(method);
}

/** Warns once that an internal of LangGraph is missing, and says what is not traced as a result. */
export function warnUnexpected(lost: string): void {
  warnOnce("langgraph", `this version of LangGraph is not one we know, so ${lost} are not traced`);
}
