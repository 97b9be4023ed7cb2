import type { Span } from "../span/span.ts";
import { textAt } from "./values.ts";

/** On a rerun's outermost span or on its resource: the id of the trace that it ran again. */
export const RERUN_OF = "nodeartifact.rerun_of";

/** How a `withSpan` callback delivered its result. The result's JSON does not show that. */
export const RESULT_FORM = "nodeartifact.result_form";

/**
 * Marks a model call that a rerun knew only from its HTTP request, and recorded in another
 * provider's format.
 */
export const FROM_WIRE = "nodeartifact.from_wire";

/** The trace that a span's own trace is a rerun of. */
export function rerunOf({ attributes, resource }: Span): string | undefined {
  const id = textAt(attributes, RERUN_OF) ?? textAt(resource.attributes, RERUN_OF);
  return /^[\da-f]{32}$/.test(id ?? "") ? id : undefined;
}
