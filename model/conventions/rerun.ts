import type { Span } from "../span/span.ts";
import { textAt } from "./values.ts";

/** On a rerun's outermost span or on its resource: the id of the trace that it ran again. */
export const RERUN_OF = "nodeartifact.rerun_of";

/** How the work of a `withSpan` gave its result, which the result's JSON does not tell. */
export const RESULT_FORM = "nodeartifact.result_form";

/** On a model call that a rerun saw only as a request, and wrote in another provider's shape. */
export const FROM_WIRE = "nodeartifact.from_wire";

/** The trace that a span's own trace is a rerun of. */
export function rerunOf({ attributes, resource }: Span): string | undefined {
  const id = textAt(attributes, RERUN_OF) ?? textAt(resource.attributes, RERUN_OF);
  return /^[\da-f]{32}$/.test(id ?? "") ? id : undefined;
}
