import type { Attributes } from "@opentelemetry/api";

/**
 * The parts of a span that are already masked, and that the export must not redact a second time.
 */
export interface Cleaned {
  attributes: Attributes;
  /** The masked texts of its events and its status. */
  texts?: Set<string>;
}

/** What is already masked on each span that this library has written to. */
export const cleanedParts: WeakMap<object, Cleaned> = new WeakMap();
