// Reads LangGraph runs that other instrumentations recorded.
import { asArray, asRecord, asString, parseJson, stringifyJson } from "../text/json.ts";
import { parsePython } from "../text/python.ts";
import type { Span } from "../span/span.ts";
import { PROMPT } from "./gen_ai_legacy.ts";
import { RUN_TYPE } from "./lang_smith.ts";
import type { Interrupt } from "./nodestep.ts";
import { INPUT_VALUE, OUTPUT_VALUE, SPAN_KIND } from "./open_inference.ts";
import { statedMetadata } from "./registry.ts";
import { inEvent, textAt, toCount } from "./values.ts";

const GRAPHS: readonly unknown[] = ["langgraph", "langchain_create_agent"];
const SIGNAL = /^(?:langgraph\.errors\.)?(GraphInterrupt|NodeInterrupt|ParentCommand)\b/m;
/**
 * What a graph throws when its caller aborts it. In JavaScript that is an error of LangGraph's own,
 * or one that LangChain makes of the abort's reason. In Python it is a cancelled task, a closed
 * stream or Ctrl+C.
 */
const RUN_ABORTED =
  /^(Abort(ed)?\n\nError: Abort|.*\n\nError: .*\n +at getAbortSignalError |(asyncio\.(exceptions\.)?)?CancelledError\b|GeneratorExit\b|KeyboardInterrupt\b)/;
/** What the nodes and model calls inside a graph throw when the graph's signal aborts them. */
const WORK_ABORTED = /^.*\n\n\w*AbortError\b/;
const END = "__end__";
const END_LABEL = /(^|_)(end|done|exit|stop|finish(ed)?|false)(_|$)/i;
const ROUTE = /^(\{"output":\[?)?\{"lg_name":"(Command|Send)"/;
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

/**
 * LangGraph throws in order to pause, to hand over to a parent graph and to abort. Instrumentations
 * record each of these as an error, though none is a failure.
 */
export function thrownSignal(span: Span): "pause" | "handover" | "abort" | undefined {
  if (!span.statusMessage && span.events.length === 0) return undefined;
  if (!span.attributes.has(SPAN_KIND) && !span.attributes.has(RUN_TYPE)) return undefined;
  const text = span.statusMessage || `${thrown(span, "type")}\n${thrown(span, "message")}`;
  const name = SIGNAL.exec(text)?.[1];
  if (name !== undefined) return name === "ParentCommand" ? "handover" : "pause";
  return isAbort(span, span.statusMessage || thrown(span, "message") || text) ? "abort" : undefined;
}

function isAbort(span: Span, error: string): boolean {
  const isRunAborted = RUN_ABORTED.test(error);
  if (!isRunAborted && !WORK_ABORTED.test(error)) return false;
  const place = langGraphPlace(span);
  if (!place) return false;
  // An `AbortError` that leaves a tool or the graph itself may come from a timeout in the
  // application's own code, and that is a failure.
  return isRunAborted || (place.node !== undefined && span.attributes.get(SPAN_KIND) !== "TOOL");
}

/**
 * The nodes that a node or its router chose to run next with a `Command` or a `Send`. A label that
 * a router returns is not among them, because the graph may map that label to its end.
 */
export function chosenNodes({ attributes }: Span): string[] {
  const output = textAt(attributes, OUTPUT_VALUE) ?? "";
  if (!ROUTE.test(output)) return [];
  const json = parseJson(output);
  const targets = [asRecord(json).output ?? json].flat().flatMap((item) =>
    asRecord(item).lg_name === "Command" ? asRecord(item).goto ?? [] : item
  );
  return targets.flatMap((target) => asString(asRecord(target).node ?? target) ?? [])
    .filter((name) => name !== END);
}

/** The label that a conditional edge's router returned, unless it stands for the graph's end. */
export function routerLabel({ attributes }: Span): string | undefined {
  const label = textAt(attributes, OUTPUT_VALUE) ?? "";
  return /^[\w.:-]{1,100}$/.test(label) && !END_LABEL.test(label) ? label : undefined;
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

/**
 * The JSON of the answer that a graph was resumed with. It is empty if the input was `null`, which
 * resumes without an answer.
 */
export function resumeCommand(span: Span): string | undefined {
  if (statedMetadata(span).size === 0) return undefined;
  const text = textAt(span.attributes, INPUT_VALUE) ?? textAt(span.attributes, PROMPT) ?? "";
  if (text === '{"input":null}' && langGraphPlace(span)) return "";
  const input = asRecord(COMMAND.test(text) && parseJson(text));
  const { resume } = asRecord(input.input ?? input);
  return resume === undefined || resume === null ? undefined : stringifyJson(resume);
}
