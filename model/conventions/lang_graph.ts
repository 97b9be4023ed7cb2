import { asArray, asRecord, asString, parseJson, stringifyJson } from "../text/json.ts";
import type { Span } from "../span/span.ts";
import type { Convention } from "./convention.ts";
import type { Interrupt } from "./nodestep.ts";
import { INPUT_VALUE, METADATA, SPAN_KIND } from "./open_inference.ts";
import { jsonAt, textAt, toCount } from "./values.ts";

const SIGNAL = /^(?:langgraph\.errors\.)?(GraphInterrupt|NodeInterrupt|ParentCommand)\b/m;

/** What LangChain and LangGraph add to a run, whichever instrumentation records it. */
export const langGraph: Convention = {
  keys: {},
  ownNames:
    /^(langgraph_|ls_|lc_|checkpoint_(ns|id|map)$|__|(seq|graph):step:|map:key:|langsmith:)/,
};

/** Where in a LangGraph run a span was made. Children inherit it from their node. */
export interface LangGraphPlace {
  /** Absent on the span of the graph itself. */
  node: string | undefined;
  step: number | null;
}

export function langGraphPlace(span: Span): LangGraphPlace | undefined {
  const metadata = asRecord(jsonAt(span.attributes, METADATA));
  const node = asString(metadata.langgraph_node);
  if (node === undefined && metadata.ls_integration !== "langgraph") return undefined;
  return { node, step: toCount(metadata.langgraph_step) };
}

/** Whether a node was reached by a Send, so that its input is a payload and no state. */
export function wasSent({ attributes }: Span): boolean {
  const triggers = asRecord(jsonAt(attributes, METADATA)).langgraph_triggers;
  return asArray(triggers).includes("__pregel_push");
}

/** LangGraph pauses and hands over by throwing, which OpenInference records as an error. */
export function thrownSignal(span: Span): "pause" | "handover" | undefined {
  if (!span.statusMessage || !span.attributes.has(SPAN_KIND)) return undefined;
  const name = SIGNAL.exec(span.statusMessage)?.[1];
  return name === undefined ? undefined : name === "ParentCommand" ? "handover" : "pause";
}

export function thrownInterrupts(span: Span): Interrupt[] {
  if (thrownSignal(span) !== "pause") return [];
  const [message] = span.statusMessage.split("\n\n", 1);
  const listed = asArray(parseJson(message)).map(asRecord);
  return (listed.length > 0 ? listed : [{ value: message }]).map(({ id, value }) => ({
    key: null,
    id: asString(id) ?? null,
    node: langGraphPlace(span)?.node ?? null,
    taskId: null,
    payload: stringifyJson(value),
    shortened: false,
  }));
}

/** The answer, as JSON, when a graph's input is a command to resume. Empty for the input `null`. */
export function resumeCommand(span: Span): string | undefined {
  const input = span.attributes.has(METADATA) && textAt(span.attributes, INPUT_VALUE);
  if (input === '{"input":null}' && langGraphPlace(span)) return "";
  if (!input || !input.startsWith('{"lg_name":"Command"')) return undefined;
  const { resume } = asRecord(parseJson(input));
  return resume === undefined ? undefined : stringifyJson(resume);
}
