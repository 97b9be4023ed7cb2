import type { Attributes } from "@opentelemetry/api";

/** What a span holds that is already masked. A second pass on export would redact it twice. */
export interface Cleaned {
  attributes: Attributes;
  /** Those of its events and its status. */
  texts?: Set<string>;
}

/** What is already masked on each span that this library has written to. */
export const cleanedParts: WeakMap<object, Cleaned> = new WeakMap();
