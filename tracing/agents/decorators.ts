import { types } from "node:util";
import { startZeroConfig } from "../enable_tracing.ts";
import { guarded } from "../warn.ts";
import { hasPrivateStatics } from "./class_source.ts";
import { type Callable, traceFunction, traceMethods, untraced } from "./methods.ts";

/**
 * The options of every decorated method. It is one object, so that its wrappers can be recognised.
 */
const DECORATED = {};

/** Any class. */
export type AnyClass = abstract new (...args: never[]) => object;

/**
 * On a class, traces every method call of its instances as `method.{name}`. On a method, traces
 * that one, which is the way to trace a `#private` or a static method. The first traced object
 * looks for the viewer, unless tracing is already set up.
 *
 * @example
 * ```ts
 * @traced
 * class SupportAgent {
 *   async answer(question: string): Promise<string> {
 *     return `You asked: ${question}`;
 *   }
 * }
 * ```
 */
export function traced<C extends AnyClass>(target: C, context?: ClassDecoratorContext): C;
/** Traces one method. */
export function traced<F extends Callable>(method: F, context: { name: string | symbol }): F;
/** Traces one method, under TypeScript's `experimentalDecorators`. */
export function traced(target: object, key: string | symbol, descriptor: PropertyDescriptor): void;
export function traced(
  target: unknown,
  context?: unknown,
  descriptor?: PropertyDescriptor,
): unknown {
  if (descriptor) {
    descriptor.value = traceFunction(descriptor.value, context as string, DECORATED);
    return descriptor;
  }
  const { kind = "class", name = "" } = Object(context) as Partial<DecoratorContext>;
  if (typeof target === "function" && kind === "method") {
    return untraced.has(target) ? target : traceFunction(target as Callable, name, DECORATED);
  }
  if (typeof target !== "function" || kind !== "class") {
    const given = kind === "class" ? typeof target : kind;
    throw new TypeError(`Cannot apply @traced: it takes a class or a method, not this ${given}`);
  }
  if (typeof context === "object" && context && !("kind" in context)) {
    throw new TypeError(
      "Cannot apply traced(): it takes no options. Use instrument(object, options)",
    );
  }
  if (!isClass(target)) {
    throw new TypeError(
      "Cannot apply traced() to a plain function: call withSpan() in it, or instrument() an " +
        "object that holds it",
    );
  }
  return traceClass(target as AnyClass);
}

/**
 * A class may have been compiled to a plain function. Its prototype then has methods or a parent.
 */
function isClass(target: object): boolean {
  const { value, writable } = Object.getOwnPropertyDescriptor(target, "prototype") ?? {};
  if (!value || types.isGeneratorFunction(target)) return false;
  return !writable || Reflect.ownKeys(value).length > 1 ||
    Object.getPrototypeOf(value) !== Object.prototype;
}

function traceClass(Class: AnyClass): AnyClass {
  // The prototype is changed in place, because code inside the class, such as a static factory,
  // refers to the original class and not to the proxy.
  guarded("trace a class", () => traceMethods(Class.prototype, DECORATED));
  if (hasPrivateStatics(Class)) return Class;
  // Arrow-function fields and a subclass's methods exist only once there is an instance.
  const proxy = new Proxy(Class, {
    construct(_, args, newTarget): object {
      const instance = Reflect.construct(Class, args, newTarget);
      guarded("trace an object", () => {
        startZeroConfig();
        traceMethods(instance, DECORATED);
      });
      return instance;
    },
  });
  Reflect.defineProperty(Class.prototype, "constructor", { value: proxy });
  return proxy;
}

/**
 * Keeps a method, or a field that holds a function, out of the trace. What it calls is still
 * traced. Without decorator syntax, pass it the function.
 *
 * @example
 * ```ts
 * @traced
 * class SupportAgent {
 *   @noTrace
 *   format(text: string): string {
 *     return text.trim();
 *   }
 * }
 * ```
 */
export function noTrace<F extends Callable>(method: F, context?: object): F;
/** Keeps a field's function out of the trace. */
export function noTrace(field: undefined, context: object): <F>(value: F) => F;
/** Keeps a method out of the trace, under TypeScript's `experimentalDecorators`. */
export function noTrace(target: object, key: string | symbol, descriptor: PropertyDescriptor): void;
export function noTrace(target: unknown, _?: unknown, descriptor?: PropertyDescriptor): unknown {
  if (target === undefined) return markUntraced;
  markUntraced(descriptor ? descriptor.value : target);
  return descriptor ?? target;
}

function markUntraced<F>(value: F): F {
  if (typeof value === "function") untraced.add(value);
  return value;
}
