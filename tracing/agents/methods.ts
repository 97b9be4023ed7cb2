import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { ATTR } from "../attributes.ts";
import { adopt } from "../langchain/discovery.ts";
import { traceCall } from "../observe.ts";
import { Recording } from "../recording.ts";
import type { InstrumentOptions } from "../scope.ts";
import { Tuple } from "../values/plain.ts";
import { isSecretField, maskText, REDACTED } from "../values/secrets.ts";
import { warnOnce } from "../warn.ts";
import { signatureOf } from "./signature.ts";
import { recordValue } from "./values.ts";
import { workScope, WorkSpan } from "./work.ts";

/** Any function. */
export type Callable = (...args: never[]) => unknown;

/** The functions that `@noTrace` has marked. */
export const untraced: WeakSet<object> = new WeakSet();

/** What is behind each wrapper, so that instrumenting twice traces once. */
const wrapped = new WeakMap<object, { method: Callable; options: InstrumentOptions }>();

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
  const seen = new Set<PropertyKey>();
  for (let at = target; isUserCode(at, target); at = Object.getPrototypeOf(at)) {
    for (const key of Reflect.ownKeys(at)) {
      if (seen.has(key)) continue;
      seen.add(key);
      const { value } = Object.getOwnPropertyDescriptor(at, key)!;
      adopt(value);
      if (!isTraceable(key, value) || wrapped.get(value)?.options === options) continue;
      const defined = Reflect.defineProperty(target, key, {
        value: traceFunction(value, key, options, target),
        ...at !== target && { configurable: true, writable: true, enumerable: false },
      });
      if (defined) continue;
      warnOnce("frozen", `cannot trace ${nameOf(target)}.${String(key)}: the object is frozen`);
    }
  }
}

/** A function that behaves like `given`, and records each call as `method.{name}`. */
export function traceFunction<F extends Callable>(
  given: F,
  key: PropertyKey,
  options: InstrumentOptions,
  owner?: object,
): F {
  const method = wrapped.get(given)?.method ?? given;
  const name = typeof key === "symbol" ? `[${key.description}]` : String(key);
  // A proxy keeps the function's name, length and properties.
  const wrapper = new Proxy(method, {
    apply: (_, self, args) =>
      traceCall(
        () =>
          untraced.has(wrapper)
            ? undefined
            : startCall(method, name, nameOf(self ?? owner), args, options),
        () => Reflect.apply(method, self, args),
      ),
  });
  wrapped.set(wrapper, { method, options });
  return wrapper as F;
}

function startCall(
  method: Callable,
  name: string,
  agent: string,
  args: unknown[],
  options: InstrumentOptions,
): WorkSpan | undefined {
  const scope = workScope(options);
  if (!scope) return undefined;
  const call = { agent, name, callId: randomUUID() };
  const { text, names } = signatureOf(method);
  const recording = new Recording({ ...scope, method: call }, `method.${name}`, {
    [ATTR.kind]: "AGENT",
    [ATTR.plugin]: "method",
    [ATTR.agent]: call.agent,
    [ATTR.method]: name,
    [ATTR.callId]: call.callId,
    "agent.parent_call_id": scope.method?.callId,
    "agent.method_signature": text === undefined ? undefined : maskText(`${name}(${text})`),
  });
  // A parameter's name gives a secret away as a property's does.
  const shown = args.map((arg, i) =>
    scope.capture.maskSecrets && isSecretField(names[i] ?? "", arg) ? REDACTED : arg
  );
  recordValue(recording, "input", { args: new Tuple(shown), kwargs: {} });
  return new WorkSpan(recording);
}

function isTraceable(key: PropertyKey, value: unknown): value is Callable {
  if (typeof value !== "function" || untraced.has(value) || PROTOCOL_METHODS.has(key)) return false;
  if (typeof key === "symbol" && !TRACED_SYMBOLS.has(key)) return false;
  // A class, which a field may hold, has a `prototype` that cannot be replaced.
  return Object.getOwnPropertyDescriptor(value, "prototype")?.writable !== false;
}

/** Stops at what the runtime provides: `Object`, `Map`, `EventTarget`, `EventEmitter` and the like. */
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
