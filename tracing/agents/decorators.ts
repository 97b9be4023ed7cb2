import { startZeroConfig } from "../enable_tracing.ts";
import { guarded } from "../warn.ts";
import { type Callable, traceFunction, traceMethods, untraced } from "./methods.ts";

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
    descriptor.value = traceFunction(descriptor.value, context as string, {});
    return descriptor;
  }
  const { kind = "class", name = "" } = Object(context) as Partial<DecoratorContext>;
  if (typeof target === "function" && kind === "method") {
    return untraced.has(target) ? target : traceFunction(target as Callable, name, {});
  }
  if (typeof target !== "function" || kind !== "class") {
    const given = kind === "class" ? typeof target : kind;
    throw new TypeError(`Cannot apply @traced: it takes a class or a method, not this ${given}`);
  }
  const Base = target as new (...args: unknown[]) => object;
  // A subclass, so that arrow-function fields exist by the time the instance is wrapped.
  class Traced extends Base {
    constructor(...args: unknown[]) {
      super(...args);
      guarded("trace an object", () => {
        startZeroConfig();
        traceMethods(this, {});
      });
    }
  }
  return Object.defineProperty(Traced, "name", { value: Base.name });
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
