import { compare } from "../text/compact.ts";
import { fieldText, spanKind } from "../reading/fields.ts";
import { errorText, hasFailed, spanError } from "../conventions/open_telemetry.ts";
import { spanInterrupts } from "../reading/read_span.ts";
import { outputMessages, spanMessages } from "../reading/span_messages.ts";
import { byFailure, collectFacts, type TraceFacts, witnessOf } from "./facts.ts";
import { respaceJson, spacedJson } from "../text/format.ts";
import { asRecord, asString, parseIfJson, stringifyJson } from "../text/json.ts";
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import { messagesIn } from "../reading/question.ts";
import type { Span } from "../span/span.ts";
import { statusOf } from "./summary.ts";
import { spanTree, type TreeRow, walk } from "../span/tree.ts";

/** How a trace came out, and the span that says so. */
export interface Answer {
  /** A `pause` gives what the run is asking, as JSON. */
  kind: "answer" | "failure" | "pause";
  text: string;
  spanId: string;
}

/**
 * The final answer of a completed trace, the cause of a failed one or the question of a paused
 * one. `null` for a trace that is running or stopped, or that recorded no answer. The `stored` facts of
 * these spans save reading them all again.
 *
 * @example
 * traceAnswer(spans); // { kind: "answer", text: "Order A-1001 has shipped.", spanId }
 */
export function traceAnswer(spans: readonly Span[], stored?: TraceFacts): Answer | null {
  if (spans.length === 0) return null;
  const facts = stored ?? collectFacts(spans);
  const status = statusOf(facts);
  if (status === "running" || status === "stopped") return null;
  const rows = spanTree(spans);
  const outerId = (witnessOf(facts, "run") ?? witnessOf(facts, "agent"))?.id;
  const outer = rows.find(({ span }) => span.spanId === outerId);
  if (status === "failed") return failure(rows, outer);
  if (status === "paused") return pause(rows) ?? (outer ? pendingCall(outer.span) : null);

  const stated = outer && statedAnswer(outer.span);
  if (stated) return { kind: "answer", text: stated, spanId: outer.span.spanId };
  const call = lastCall(outer?.children ?? rows.filter((row) => !row.parent));
  const said = call && finalText(outputMessages(call.span, { parent: call.parent?.span }));
  if (said) return { kind: "answer", text: said, spanId: call.span.spanId };
  const value = outer && fieldText(outer.span, "output");
  if (!value || typeof parseIfJson(value) === "string") return null;
  return { kind: "answer", text: respaceJson(value), spanId: outer.span.spanId };
}

function pause(rows: readonly TreeRow[]): Answer | null {
  const span = rows.find((row) => spanInterrupts(row.span).length > 0)?.span;
  if (!span) return null;
  const text = spanInterrupts(span).flatMap(({ payload }) => payload ?? []).join("\n");
  return { kind: "pause", text, spanId: span.spanId };
}

/** The tool call for which an agent waits to be given approval. */
function pendingCall(span: Span): Answer | null {
  const parts = outputMessages(span).flatMap((message) => message.parts);
  const answered = new Set(parts.flatMap((part) => part.type === "tool_result" ? part.id : []));
  const call = parts.findLast((part) => part.type === "tool_call" && !answered.has(part.id));
  // Mastra names the tool in the agent's output instead.
  const text = call?.type === "tool_call"
    ? stringifyJson({ tool: call.name, arguments: parseIfJson(call.arguments) })
    : fieldText(span, "output");
  return text ? { kind: "pause", text, spanId: span.spanId } : null;
}

/** The answer in the output of a run or agent span. */
function statedAnswer(span: Span): string | undefined {
  const said = finalText(outputMessages(span));
  if (said) return said;
  const text = fieldText(span, "output") ?? "";
  const output = parseIfJson(text);
  // A cut value is no answer, and the last model call may still have all of it.
  if (typeof output === "string") return /^(\{"|\[\{")/.test(output) ? undefined : output;
  const { final_text, final_output, structuredResponse, answer, output: inner } = asRecord(output);
  const structured = final_output ?? structuredResponse;
  if (structured) return asString(structured) ?? spacedJson(structured);
  const last = readMessage(messagesIn(output).at(-1));
  return asString(final_text ?? answer ?? inner) ?? finalText(last ? [last] : []);
}

/** What the assistant said after its last use of a tool. */
function finalText(messages: readonly Message[]): string | undefined {
  const last = messages.at(-1);
  if (last?.role !== "assistant") return undefined;
  const parts = last.parts.slice(last.parts.findLastIndex((part) => "id" in part) + 1);
  return messageText({ ...last, parts }) || undefined;
}

/** The model call that ended last, leaving out those of tools and those without messages. */
function lastCall(rows: readonly TreeRow[]): TreeRow | undefined {
  const calls: TreeRow[] = [];
  walk(rows, (row) => {
    const kind = spanKind(row.span);
    if (kind === "model") calls.push(row);
    return kind !== "tool" && kind !== "model";
  });
  return calls.sort((a, b) => compare(a.span.end, b.span.end)).findLast(({ span, parent }) => {
    const { input, output } = spanMessages(span, { parent: parent?.span });
    return input.length + output.length > 0;
  });
}

function failure(rows: readonly TreeRow[], outer: TreeRow | undefined): Answer | null {
  const failed = rows.filter(({ span }) => hasFailed(span));
  let row = outer && hasFailed(outer.span) ? outer : failed.find((row) => !row.parent) ??
    failed.findLast((row) => !(row.parent && hasFailed(row.parent.span)));
  if (!row) return null;
  for (let cause = causeIn(row); cause; cause = causeIn(row)) row = cause;
  return { kind: "failure", text: errorText(spanError(row.span)!), spanId: row.span.spanId };
}

/** The failed span below a failed one that brought it down, rather than one it recovered from. */
function causeIn(row: TreeRow): TreeRow | undefined {
  const failed: TreeRow[] = [];
  let lastStart = 0n;
  walk(row.children, (inner) => {
    if (hasFailed(inner.span)) failed.push(inner);
    if (inner.span.start > lastStart) lastStart = inner.span.start;
    return !hasFailed(inner.span);
  });
  failed.sort((a, b) => byFailure(a.span, b.span));
  const { message } = spanError(row.span)!;
  const same = failed.filter(({ span }) => {
    const inner = spanError(span)!.message;
    return inner !== "" && message.includes(inner);
  });
  const isFinal = ({ span }: TreeRow) => span.end >= lastStart;
  return same.find(isFinal) ?? same.at(-1) ?? failed.find(isFinal);
}
