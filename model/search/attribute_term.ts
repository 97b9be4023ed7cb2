// The filter `attr.KEY:`. A trace's row cannot answer it, so its spans have to be read.
import type { Attributes, AttributeValue, Span } from "../span/span.ts";
import type { Test } from "./comparisons.ts";
import { foldContent } from "./span_text.ts";

export interface AttributeTerm {
  key: string;
  test: Test<string | number | boolean>;
}

/**
 * Returns a folded text that occurs in the stored bytes of every span that has the attribute with
 * this value. The text index uses it to skip the blocks that cannot match.
 */
export function requiredTextOf(key: string, value: string): string {
  const pieces = value.startsWith("=") ? [value.slice(1)] : value.split("*");
  const [longest] = pieces.map(foldContent).sort((a, b) => b.length - a.length);
  // Numbers and booleans are not stored as text.
  const mayBeTyped = /^[<>=\d.e+-]*$/.test(longest) || "true false -infinity nan".includes(longest);
  return mayBeTyped || longest.length < 4 ? foldContent(key) : longest;
}

/** Whether a span, one of its events, or its resource has the attribute. Any item of a list counts. */
export function hasAttribute(span: Span, { key, test }: AttributeTerm): boolean {
  const passes = (value: AttributeValue | undefined): boolean => {
    if (value === undefined) return false;
    if (Array.isArray(value) && value.length > 0) return value.some(passes);
    if (typeof value === "bigint") return test(String(value));
    // An object, bytes or null has no text, so only * matches it.
    return test(typeof value === "object" ? "" : value);
  };
  const isIn = ({ attributes }: { attributes: Attributes }): boolean => passes(attributes.get(key));
  return isIn(span.resource) || isIn(span) || span.events.some(isIn);
}
