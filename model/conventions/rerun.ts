import type { Span } from "../span/span.ts";
import { RESPONSE_ID } from "./gen_ai.ts";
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

/**
 * Whether a recording answered a model call: "yes", "no" or "maybe". On a resource, it applies to
 * every call of the program.
 */
export const REPLAYED = "nodeartifact.replayed";
export type Replayed = "yes" | "no" | "maybe";

/** `nodeartifact rerun` appends this to a recorded response's id, if other calls may be live. */
export const REPLAYED_ID_SUFFIX = "_rerun";
/** The ids that are made up for a recording without any, such as `chatcmpl-rerun`, match too. */
export const REPLAYED_ID = /[-_]rerun$/;
/** Any other id may be one that the SDK made up, which says nothing about who answered. */
const PROVIDER_ID = /^(chatcmpl-|resp_|msg_)/;

/** Whether a recording answered a model call. Outside a rerun, this is `undefined`. */
export function replayedOf({ attributes, resource }: Span): Replayed | undefined {
  const own = attributes.get(REPLAYED);
  const stated = own ?? resource.attributes.get(REPLAYED);
  if (stated !== "yes" && stated !== "no" && stated !== "maybe") return undefined;
  if (stated !== "maybe" || own) return stated;
  const id = textAt(attributes, RESPONSE_ID) ?? "";
  if (REPLAYED_ID.test(id)) return "yes";
  return PROVIDER_ID.test(id) ? "no" : "maybe";
}

/** The trace that a span's own trace is a rerun of. */
export function rerunOf({ attributes, resource }: Span): string | undefined {
  const id = textAt(attributes, RERUN_OF) ?? textAt(resource.attributes, RERUN_OF);
  return id && /^[\da-f]{32}$/.test(id) ? id : undefined;
}
