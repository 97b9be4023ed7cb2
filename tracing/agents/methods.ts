import { EventEmitter } from "node:events";
import { traceClassOf } from "../langchain/discovery.ts";
import { traceCall } from "../observe/observe.ts";
import type { InstrumentOptions } from "../scope.ts";
import { warnOnce } from "../warn.ts";
import { classSource } from "./class_source.ts";
import { methodSource } from "./method_source.ts";
import { MethodSpan } from "./method_span.ts";
import { workScope } from "./work.ts";

/** Any function. */
export type Callable = (...args: never[]) => unknown;

/** The functions that `@noTrace` has marked. */
export const untraced: WeakSet<object> = new WeakSet();

/** The original of each wrapper, so that a method that is instrumented twice is traced once. */
const wrapped = new WeakMap<object, { method: Callable; options: InstrumentOptions }>();

/** A traced call takes several frames, so a deep recursion would overflow the stack. */
const MAX_STACKED_CALLS = 200;
let stackedCalls = 0;

/** The runtime calls these on its own, as it prints or awaits an object. */
const PROTOCOL_METHODS = new Set<PropertyKey>([
  "constructor",
  "toJSON",
  "toString",
  "valueOf",
  "then",
]);
const TRACED_SYMBOLS = new Set<PropertyKey>([Symbol.asyncIterator, Symbol.asyncDispose]);

/**
 * Traces each method of `target`, in place: a copy or a proxy could not reach `#private` fields,
 * or would miss the calls that the object makes of itself.
 */
export function traceMethods(target: object, options: InstrumentOptions): void {
  const chain: object[] = [];
  for (let at = target; isUserCode(at, target); at = Object.getPrototypeOf(at)) chain.push(at);
  const classes = chain.flatMap((at) => classSource(at) ?? []);
  // A class's own methods are wrapped before any instance can hand them out.
  const isInstance = !classSource(target);
  const seen = new Set<PropertyKey>();
  for (const at of chain) {
    for (const key of Reflect.ownKeys(at)) {
      if (seen.has(key)) continue;
      seen.add(key);
      const { value } = Object.getOwnPropertyDescriptor(at, key)!;
      traceClassOf(value);
      if (!isTraceable(key, value)) continue;
      const declared = boundMethod(at, key, value) ?? value;
      if (untraced.has(declared) || wrapped.get(declared)?.options === options) continue;
      if (isInstance && classes.some(({ listeners }) => listeners.has(key as string))) continue;
      const docstring = classes.find(({ docstrings }) => docstrings.has(key as string))
        ?.docstrings.get(key as string);
      const defined = Reflect.defineProperty(target, key, {
        value: traceFunction(value, key, options, { owner: target, declared, docstring }),
        ...at !== target && { configurable: true, writable: true, enumerable: false },
      });
      if (defined) continue;
      warnOnce("frozen", `cannot trace ${nameOf(target)}.${String(key)}: the object is frozen`);
    }
  }
}

/** Where a method comes from. */
interface Origin {
  owner?: object;
  /** The function whose source is read. A bound function has no source of its own. */
  declared?: Callable;
  docstring?: string;
}

/** A function that behaves like `given`, and records each call as `method.{name}`. */
export function traceFunction<F extends Callable>(
  given: F,
  key: PropertyKey,
  options: InstrumentOptions,
  { owner, declared = given, docstring }: Origin = {},
): F {
  const method = unwrap(given);
  const name = typeof key === "symbol" ? `[${key.description}]` : String(key);
  const start = (self: unknown, args: unknown[]): MethodSpan | undefined => {
    const scope = untraced.has(wrapper) ? undefined : workScope(options);
    if (!scope) return undefined;
    const source = methodSource(unwrap(declared));
    return new MethodSpan(scope, { agent: nameOf(self ?? owner), name, source, docstring, args });
  };
  const call = (self: unknown, args: unknown[]): unknown => {
    stackedCalls++;
    try {
      return traceCall(() => start(self, args), () => Reflect.apply(method, self, args));
    } finally {
      stackedCalls--;
    }
  };
  // A proxy keeps the function's name, length and properties.
  const wrapper: Callable = new Proxy(method, {
    apply(_, self, args): unknown {
      if (stackedCalls < MAX_STACKED_CALLS) return call(self, args);
      warnOnce("depth", `calls nested over ${MAX_STACKED_CALLS} deep in ${name} are not traced`);
      return Reflect.apply(method, self, args);
    },
  });
  wrapped.set(wrapper, { method, options });
  return wrapper as F;
}

function unwrap(method: Callable): Callable {
  return wrapped.get(method)?.method ?? method;
}

/** Returns the prototype's method if `value` was made by `this.name = this.name.bind(this)`. */
function boundMethod(instance: object, key: PropertyKey, value: Callable): Callable | undefined {
  return value.name === `bound ${String(key)}` ? Object.getPrototypeOf(instance)?.[key] : undefined;
}

function isTraceable(key: PropertyKey, value: unknown): value is Callable {
  if (typeof value !== "function" || untraced.has(value) || PROTOCOL_METHODS.has(key)) return false;
  if (typeof key === "symbol" && !TRACED_SYMBOLS.has(key)) return false;
  // A class, which a field may hold, has a `prototype` that cannot be replaced.
  return Object.getOwnPropertyDescriptor(value, "prototype")?.writable !== false;
}

/** Whether a prototype is the application's, and not a built-in one such as that of `Map`. */
function isUserCode(prototype: object | null, target: object): boolean {
  if (prototype === target) return true;
  if (prototype === null || prototype === EventEmitter.prototype) return false;
  const { constructor } = prototype;
  return !(Object.hasOwn(prototype, "constructor") &&
    Reflect.get(globalThis, constructor.name) === constructor);
}

function nameOf(self: unknown): string {
  return (typeof self === "function" ? self.name : Object(self).constructor?.name) || "Object";
}
