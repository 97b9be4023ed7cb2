import type { Span } from "../span/span.ts";
import { asArray, asRecord } from "../text/json.ts";
import { jsonAt } from "./values.ts";

/** Whether a LangGraph node was reached by a Send, so that its input is a payload and no state. */
export function wasSent({ attributes }: Span): boolean {
  const triggers = asRecord(jsonAt(attributes, "metadata")).langgraph_triggers;
  return asArray(triggers).includes("__pregel_push");
}
