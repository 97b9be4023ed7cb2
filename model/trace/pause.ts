// What a paused trace waits for.
import { chosenNodes, routerLabel } from "../conventions/lang_graph.ts";
import { suspendedCall, workflowStepName } from "../conventions/mastra.ts";
import { type Interrupt, isResuming, neverReturned, NODESTEP } from "../conventions/nodestep.ts";
import { OUTPUT_VALUE } from "../conventions/open_inference.ts";
import { jsonAt, textAt } from "../conventions/values.ts";
import type { ToolCallPart } from "../messages/message_parts.ts";
import { formatToolCall, type Message, readMessages } from "../messages/messages.ts";
import { callName, superstep } from "../reading/call_identity.ts";
import { spanHalt } from "../reading/fields.ts";
import { approvalOf, type Keyed, questionsOf } from "../reading/interrupts.ts";
import { messagesIn } from "../reading/question.ts";
import { spanInterrupts } from "../reading/read_span.ts";
import { outputMessages } from "../reading/span_messages.ts";
import { END, nodeLabel, readEdges, START } from "../text/diagram.ts";
import type { Span } from "../span/span.ts";
import type { TreeRow } from "../span/tree.ts";
import type { SpanOf, SpanOutline } from "./outline.ts";

type Row = TreeRow<SpanOutline>;

export interface Pause {
  text: string;
  spanId: string;
  /** Empty when the run paused without asking, and `text` then says where. */
  questions: Keyed[];
}

/** `outer` is the trace's outermost run or agent. */
export function findPause(rows: readonly Row[], outer: Row | undefined, spanOf: SpanOf): Pause {
  const asked = interrupted(rows, outer, spanOf);
  if (asked) return asked;
  const { spanId, kind } = (outer ?? rows[0]).span;
  const inferred = kind === "chain" && outer && inferredBreakpoint(rows, outer.span, spanOf);
  if (inferred) return { text: inferred, spanId, questions: [] };
  const approvals = outer && kind !== "run" ? awaitedApprovals(rows, outer, spanOf) : [];
  if (approvals.length > 0) {
    return { text: listed(approvals), spanId, questions: [{ key: null, texts: approvals }] };
  }
  const place = kind === "run" ? breakpoint(rows, spanOf) : suspension(rows, spanOf);
  return { text: place ?? "The run did not record what it waits for.", spanId, questions: [] };
}

/** Several questions are numbered, because a preview shows them on one line. */
function listed(texts: readonly string[]): string {
  return texts.length === 1 ? texts[0] : texts.map((text, at) => `(${at + 1}) ${text}`).join("\n");
}

/** A run's span has all of its interrupts. Without them, each is on the node that raised it. */
function interrupted(rows: readonly Row[], outer: Row | undefined, spanOf: SpanOf): Pause | null {
  const withInterrupts = (outlines: SpanOutline[]): Span[] =>
    outlines.map((outline) => spanOf(outline)).filter((span) => spanInterrupts(span).length > 0);
  let spans = withInterrupts(outer ? [outer.span] : []);
  if (spans.length === 0 || outer?.span.kind !== "run") {
    spans = withInterrupts(
      rows.flatMap(({ span }) => span.isInterrupted || span.kind === "node" ? span : []),
    );
  }
  if (spans.length === 0) return null;
  // An interrupt is recorded again on each span that it passes through.
  const copies = Map.groupBy(spans.flatMap(spanInterrupts), identityOf);
  const interrupts = [...copies.values()].map(([outermost]) => outermost);
  const questions = interrupts.map(questionsOf);
  const texts = questions.flatMap(({ key, texts }, at) => {
    if (questions.length === 1) return texts;
    const { node } = interrupts[at];
    return texts.map((text) => `${node ? `${node}: ` : ""}${text}${key ? ` [${key}]` : ""}`);
  });
  return { text: listed(texts), spanId: spans[0].spanId, questions };
}

function identityOf({ key, id, payload }: Interrupt): string {
  return `${key?.split("/").at(-1) ?? id} ${payload}`;
}

function awaitedApprovals(rows: readonly Row[], outer: Row, spanOf: SpanOf): string[] {
  const agent = spanOf(outer.span);
  const suspended = suspendedCall(agent, rows.values().map(({ span }) => spanOf(span)));
  if (suspended) return suspended.needsApproval ? [approvalOf(suspended.name, suspended.args)] : [];
  return pendingCalls(outputMessages(agent)).map((call) => approvalOf(call.name, call.arguments));
}

/** The tool calls of the model's latest turn that have no result. */
function pendingCalls(messages: readonly Message[]): ToolCallPart[] {
  const latest = messages.findLastIndex(({ role }) => role !== "tool");
  const parts = messages.slice(latest).flatMap((message) => message.parts);
  const answered = new Set(parts.flatMap((part) => part.type === "tool_result" ? part.id : []));
  return parts.flatMap((part) => part.type === "tool_call" && !answered.has(part.id) ? part : []);
}

/**
 * Describes a breakpoint. The spans do not tell `interruptBefore` from `interruptAfter`, so the
 * text fits both.
 */
function breakpoint(rows: readonly Row[], spanOf: SpanOf): string | undefined {
  const run = rows.findLast(({ span }) => span.outcome === "paused");
  if (!run?.span.hasDiagram) return undefined;
  const span = spanOf(run.span);
  const nodes = run.children.filter(({ span }) => span.kind === "node").map((row) =>
    spanOf(row.span)
  );
  return breakpointText(placeIn(span, nodes), callsPendingIn(span, NODESTEP.after));
}

/**
 * Describes the breakpoint at which a LangGraph run paused, if its spans show one. OpenInference
 * records a breakpoint like the graph's end, but the last node may show that more was to come.
 */
export function inferredBreakpoint(
  rows: readonly Row[],
  graph: SpanOutline,
  spanOf: SpanOf,
): string | undefined {
  // A breakpoint needs a checkpointer, and a checkpointer needs a thread.
  if ((graph.conversation ?? graph.session) === undefined) return undefined;
  // Quick nodes may start in the same millisecond, so the order comes from their supersteps.
  const last = rows.find(({ span }) => span === graph)?.children.filter(({ span }) => span.node)
    .sort((a, b) => (a.span.node!.superstep ?? 0) - (b.span.node!.superstep ?? 0)).at(-1);
  if (!last) return undefined;
  const router = last.children.findLast(({ span }) => span.kind === "chain");
  return breakpointAfter(
    spanOf(last.span),
    router && spanOf(router.span),
    () => spanOf(graph),
  );
}

/**
 * The same, given the spans of a run's last node and of the last chain inside that node, which is
 * its router if it has a conditional edge.
 */
export function breakpointAfter(
  node: Span,
  router: Span | undefined,
  graph: () => Span,
): string | undefined {
  const next = new Set([...chosenNodes(node), ...router ? chosenNodes(router) : []]);
  if (next.size === 0 && !(router && routerLabel(router))) return undefined;
  const calls = callsPendingIn(graph(), OUTPUT_VALUE);
  // A label alone may stand for the graph's end, so it counts only if tool calls are waiting.
  if (next.size === 0 && calls.length === 0) return undefined;
  const before = next.size > 0 ? `, before ${[...next].join(" and ")}` : "";
  return breakpointText(`after ${node.name}${before}`, calls);
}

/** The tool calls without a result in the state that an attribute of a run holds. */
function callsPendingIn({ attributes }: Span, key: string): string[] {
  const messages = readMessages(messagesIn(jsonAt(attributes, key))) ?? [];
  return pendingCalls(messages).map((call) => formatToolCall(call));
}

function breakpointText(place: string, calls: readonly string[]): string {
  const waiting = calls.length > 0 ? ` Not yet run: ${calls.join(", ")}` : "";
  return `${`At a breakpoint ${place}`.trim()}.${waiting}`;
}

/** Where a run is after these nodes. The next node is named only where no other can follow. */
function placeIn(run: Span, nodes: readonly Span[]): string {
  const stepOf = (node: Span): number | null => superstep(node, "node");
  const last = nodes.filter((node) => stepOf(node) === stepOf(nodes.at(-1)!));
  const names = (spans: Span[]): string =>
    [...new Set(spans.map((span) => callName(span, "node")))].join(" and ");
  if (last.some(neverReturned)) return `inside ${names(last.filter(neverReturned))}`;

  const sources = nodes.length === 0 && !isResuming(run)
    ? [START]
    : last.map(({ attributes }) => textAt(attributes, NODESTEP.mermaidId));
  const diagram = textAt(run.attributes, NODESTEP.diagram) ?? "";
  const [next, other] = new Set(
    readEdges(diagram).flatMap(({ from, to }) => sources.includes(from) ? to : []),
  );
  return [
    last.length > 0 && `after ${names(last)}`,
    next && !other && next !== END && `before ${nodeLabel(diagram, next)}`,
  ].filter(Boolean).join(", ");
}

/** Mastra records where a run was suspended, but not with what. */
function suspension(rows: readonly Row[], spanOf: SpanOf): string | undefined {
  const places = rows.flatMap(({ span: outline }) => {
    if (outline.kind !== "chain" && outline.kind !== "agent") return [];
    const span = spanOf(outline);
    if (spanHalt(span) !== "paused") return [];
    return workflowStepName(span) ?? suspendedCall(span, [])?.name ?? [];
  });
  return places.length > 0 ? `Suspended in ${places.join(" and ")}.` : undefined;
}
