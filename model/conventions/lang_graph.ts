// A LangGraph run, as instrumentations other than ours record it.
import { asArray, asRecord, asString, parseJson, stringifyJson } from "../text/json.ts";
import { parsePython } from "../text/python.ts";
import type { Span } from "../span/span.ts";
import { PROMPT } from "./gen_ai_legacy.ts";
import { RUN_TYPE } from "./lang_smith.ts";
import type { Interrupt } from "./nodestep.ts";
import { INPUT_VALUE, SPAN_KIND } from "./open_inference.ts";
import { statedMetadata } from "./registry.ts";
import { inEvent, textAt, toCount } from "./values.ts";

const GRAPHS: readonly unknown[] = ["langgraph", "langchain_create_agent"];
const SIGNAL = /^(?:langgraph\.errors\.)?(GraphInterrupt|NodeInterrupt|ParentCommand)\b/m;
const PYTHON_INTERRUPTS = /^(\w+\()?[([]Interrupt\(/;
const COMMAND = /^\{("input": ?\{)?("lg_name":"Command"|"graph": ?null)/;

/** Where in a LangGraph run a span was made. Children inherit it from their node. */
export interface LangGraphPlace {
  /** Absent on the span of the graph itself. */
  node: string | undefined;
  step: number | null;
}

export function langGraphPlace(span: Span): LangGraphPlace | undefined {
  const metadata = statedMetadata(span);
  const node = asString(metadata.get("langgraph_node"));
  if (node === undefined && !GRAPHS.includes(metadata.get("ls_integration"))) return undefined;
  return { node, step: toCount(metadata.get("langgraph_step")) };
}

/** Whether a node was reached by a Send, so that its input is a payload and no state. */
export function wasSent(span: Span): boolean {
  return String(statedMetadata(span).get("langgraph_triggers")).includes("__pregel_push");
}

/** LangGraph pauses and hands over by throwing, which is recorded like an error. */
export function thrownSignal(span: Span): "pause" | "handover" | undefined {
  if (!span.attributes.has(SPAN_KIND) && !span.attributes.has(RUN_TYPE)) return undefined;
  if (!span.statusMessage && span.events.length === 0) return undefined;
  const text = span.statusMessage || `${thrown(span, "type")}\n${thrown(span, "message")}`;
  const name = SIGNAL.exec(text)?.[1];
  return name === undefined ? undefined : name === "ParentCommand" ? "handover" : "pause";
}

function thrown(span: Span, part: "type" | "message"): string {
  return inEvent(span, "exception", `exception.${part}`) ?? "";
}

export function thrownInterrupts(span: Span): Interrupt[] {
  if (thrownSignal(span) !== "pause") return [];
  const text = span.statusMessage || thrown(span, "message");
  const [message] = text.split("\n\n", 1);
  const parsed = PYTHON_INTERRUPTS.test(text) ? parsePython(text) : parseJson(message);
  const listed = asArray(parsed).flat().map(asRecord);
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
  if (statedMetadata(span).size === 0) return undefined;
  const text = textAt(span.attributes, INPUT_VALUE) ?? textAt(span.attributes, PROMPT) ?? "";
  if (text === '{"input":null}' && langGraphPlace(span)) return "";
  const input = asRecord(COMMAND.test(text) && parseJson(text));
  const { resume } = asRecord(input.input ?? input);
  return resume === undefined || resume === null ? undefined : stringifyJson(resume);
}
