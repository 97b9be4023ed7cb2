// What a paused trace waits for.
import { suspendedCall, workflowStepName } from "../conventions/mastra.ts";
import { type Interrupt, isResuming, neverReturned, NODESTEP } from "../conventions/nodestep.ts";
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
  const approvals = outer && kind !== "run" ? awaitedApprovals(rows, outer, spanOf) : [];
  if (approvals.length > 0) {
    return { text: listed(approvals), spanId, questions: [{ key: null, texts: approvals }] };
  }
  const place = kind === "run" ? breakpoint(rows, spanOf) : suspension(rows, spanOf);
  return { text: place ?? "The run did not record what it waits for.", spanId, questions: [] };
}

/** Several are numbered, because a preview has them on one line. */
function listed(texts: readonly string[]): string {
  return texts.length === 1 ? texts[0] : texts.map((text, at) => `(${at + 1}) ${text}`).join("\n");
}

/** A run's span has all of its interrupts. Without them, each is on the node that raised it. */
function interrupted(rows: readonly Row[], outer: Row | undefined, spanOf: SpanOf): Pause | null {
  const raisers = (outlines: SpanOutline[]): Span[] =>
    outlines.map((outline) => spanOf(outline)).filter((span) => spanInterrupts(span).length > 0);
  let spans = raisers(outer ? [outer.span] : []);
  if (spans.length === 0 || outer?.span.kind !== "run") {
    spans = raisers(
      rows.flatMap(({ span }) => span.isInterrupted || span.kind === "node" ? span : []),
    );
  }
  if (spans.length === 0) return null;
  // An interrupt is recorded again on each span that it passes through.
  const copies = Map.groupBy(spans.flatMap(spanInterrupts), nameOf);
  const interrupts = [...copies.values()].map(([outermost]) => outermost);
  const questions = interrupts.map(questionsOf);
  const texts = questions.flatMap(({ key, texts }, at) => {
    if (questions.length === 1) return texts;
    const { node } = interrupts[at];
    return texts.map((text) => `${node ? `${node}: ` : ""}${text}${key ? ` [${key}]` : ""}`);
  });
  return { text: listed(texts), spanId: spans[0].spanId, questions };
}

function nameOf({ key, id, payload }: Interrupt): string {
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

/** The spans do not tell `interruptBefore` from `interruptAfter`, so this is true of both. */
function breakpoint(rows: readonly Row[], spanOf: SpanOf): string | undefined {
  const run = rows.findLast(({ span }) => span.outcome === "paused");
  if (!run?.span.hasDiagram) return undefined;
  const span = spanOf(run.span);
  const nodes = run.children.filter(({ span }) => span.kind === "node").map((row) =>
    spanOf(row.span)
  );
  const state = jsonAt(span.attributes, NODESTEP.after);
  const calls = pendingCalls(readMessages(messagesIn(state)) ?? []).map((call) =>
    formatToolCall(call)
  );
  const waiting = calls.length > 0 ? ` Not yet run: ${calls.join(", ")}` : "";
  return `${["At a breakpoint", placeIn(span, nodes)].join(" ").trim()}.${waiting}`;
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
