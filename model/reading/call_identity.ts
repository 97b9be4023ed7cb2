import type { SpanType } from "../conventions/convention.ts";
import { fieldText, toolName } from "./fields.ts";
import { langGraphPlace } from "../conventions/lang_graph.ts";
import { workflowStepName } from "../conventions/mastra.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { methodName } from "../conventions/nooa.ts";
import { textAt, toCount } from "../conventions/values.ts";
import type { Span } from "../span/span.ts";

/** Node's start times are cut to milliseconds, so spans in sequence seem to overlap this much. */
export const CLOCK_TICK = 1_000_000n;

/** The graph's superstep, for a node. */
export function superstep(span: Span, type: SpanType | undefined): number | null {
  if (type !== "node") return null;
  return toCount(span.attributes.get(NODESTEP.step)) ?? langGraphPlace(span)?.step ?? null;
}

/** The name of the tool, model, node, graph or agent that a span is a call of. */
export function callName(span: Span, type: SpanType): string {
  if (type === "tool") return toolName(span);
  if (type === "model") return fieldText(span, "model") ?? span.name;
  if (type === "other") return span.name;
  if (type === "node") {
    return textAt(span.attributes, NODESTEP.nodeName) ?? workflowStepName(span) ?? span.name;
  }
  const graph = textAt(span.attributes, NODESTEP.graphName);
  const agent = methodName(span) ?? fieldText(span, "agentName");
  return (type === "run" ? graph ?? agent : agent ?? graph) ?? span.name;
}
