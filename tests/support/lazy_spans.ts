import { type LazyValue, NotLoadedError } from "../../model/span/value_reader.ts";
import type { Span } from "../../model/span/span.ts";

/** Wraps spans to behave like stored ones: a text of over 40 characters must be loaded first. */
export function lazySpans(spans: readonly Span[]) {
  const usage = { loads: 0, loadedBytes: 0, peakBytes: 0 };
  const lazy = spans.map((span): Span => {
    const leases = new Map<string, number>();
    const lazyValue = (label: string, byteLength: number): LazyValue => ({
      label,
      byteLength,
      similar: () => [],
      load() {
        const count = (step: number) => {
          leases.set(label, (leases.get(label) ?? 0) + step);
          usage.peakBytes = Math.max(usage.peakBytes, usage.loadedBytes += step * byteLength);
        };
        usage.loads++;
        count(1);
        return Promise.resolve({ [Symbol.dispose]: () => count(-1) });
      },
    });
    const own = span.attributes;
    const attributes = {
      size: own.size,
      has: (key: string) => own.has(key),
      keys: () => own.keys(),
      get(key: string) {
        const value = own.get(key);
        if (typeof value !== "string" || value.length <= 40 || leases.get(key)) return value;
        throw new NotLoadedError(lazyValue(key, value.length));
      },
    };
    return new Proxy(span, {
      get: (target, name) => name === "attributes" ? attributes : Reflect.get(target, name),
    });
  });
  return { spans: lazy, usage };
}
