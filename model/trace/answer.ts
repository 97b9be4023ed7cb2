import { errorText, spanError } from "../conventions/open_telemetry.ts";
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import { fieldText } from "../reading/fields.ts";
import { messagesIn } from "../reading/question.ts";
import { spanInterrupts } from "../reading/read_span.ts";
import { inputMessages, outputMessages } from "../reading/span_messages.ts";
import type { Span } from "../span/span.ts";
import { type TreeRow, walk } from "../span/tree.ts";
import { compare } from "../text/compact.ts";
import { respaceJson, spacedJson } from "../text/format.ts";
import { asRecord, asString, parseIfJson, stringifyJson } from "../text/json.ts";
import { findCause } from "./failures.ts";
import type { SpanOf, SpanOutline } from "./outline.ts";
import type { Status } from "./summary.ts";

type Row = TreeRow<SpanOutline>;

/** How a trace came out, and the span that says so. */
export interface Answer {
  /** A `pause` gives what the run is asking, as JSON. */
  kind: "answer" | "failure" | "pause";
  text: string;
  spanId: string;
}

/**
 * The final answer of a completed trace, the cause of a failed one or the question of a paused
 * one. `null` for a trace that is running or stopped, or that recorded no answer.
 */
export function findAnswer(
  rows: readonly Row[],
  outerRow: Row | undefined,
  status: Status,
  spanOf: SpanOf,
): Answer | null {
  if (status === "running" || status === "stopped") return null;
  if (status === "failed") {
    const cause = findCause(rows, outerRow, spanOf)?.span;
    if (!cause) return null;
    return { kind: "failure", text: errorText(spanError(spanOf(cause))!), spanId: cause.spanId };
  }
  const outer = outerRow && spanOf(outerRow.span);
  if (status === "paused") return pause(rows, spanOf) ?? (outer ? pendingCall(outer) : null);

  const stated = outer && statedAnswer(outer);
  if (stated) return { kind: "answer", text: stated, spanId: outer.spanId };
  const said = lastSaid(outerRow?.children ?? rows.filter((row) => !row.parent), spanOf);
  if (said) return said;
  const value = outer && fieldText(outer, "output");
  if (!value || typeof parseIfJson(value) === "string") return null;
  return { kind: "answer", text: respaceJson(value), spanId: outer.spanId };
}

function pause(rows: readonly Row[], spanOf: SpanOf): Answer | null {
  const span = rows.values().map((row) => spanOf(row.span))
    .find((span) => spanInterrupts(span).length > 0);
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

/** What the model call that ended last said, leaving out those of tools and those without messages. */
function lastSaid(rows: readonly Row[], spanOf: SpanOf): Answer | null {
  const calls: Row[] = [];
  walk(rows, (row) => {
    if (row.span.kind === "model") calls.push(row);
    return row.span.kind !== "tool" && row.span.kind !== "model";
  });
  for (const row of calls.sort((a, b) => compare(a.span.end, b.span.end)).reverse()) {
    const span = spanOf(row.span);
    const output = outputMessages(span, {
      parent: row.parent ? spanOf(row.parent.span) : undefined,
    });
    if (output.length === 0 && inputMessages(span).length === 0) continue;
    const text = finalText(output);
    return text ? { kind: "answer", text, spanId: span.spanId } : null;
  }
  return null;
}
