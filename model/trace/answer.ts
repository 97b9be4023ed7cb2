// What a completed trace produced.
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import { fieldText, readField } from "../reading/fields.ts";
import { messagesIn } from "../reading/question.ts";
import { inputMessages, outputMessages } from "../reading/span_messages.ts";
import type { Span } from "../span/span.ts";
import { byEnd, type TreeRow, walk } from "../span/tree.ts";
import { spacedJson } from "../text/format.ts";
import { asRecord, asString, isCutOff, isRecord, parseIfJson } from "../text/json.ts";
import type { SpanOf, SpanOutline } from "./outline.ts";
import { type Product, productOf } from "./product.ts";

type Row = TreeRow<SpanOutline>;

export interface Answer {
  text: string;
  spanId: string;
}

/**
 * Fields of a state that hold the answer. The first kind wins over the last message, and the second
 * kind is used only without one.
 */
const ANSWER_FIELDS = ["final_output", "structuredResponse", "final_text", "answer", "output"];
const TEXT_FIELDS = ["text", "content", "response", "reply"];

/**
 * What the outermost agent or graph returned. The last model call is used only if that was not
 * recorded, because it may have been a moderator's or a judge's.
 */
export function findAnswer(rows: readonly Row[], spanOf: SpanOf): Answer | null {
  // A trace may be all inside a tool, as that of an MCP server is.
  const top = rows.filter(({ span, parent }) =>
    parent ? !parent.parent && parent.span.kind === "tool" : span.kind !== "tool"
  );
  return answerAmong(top, spanOf);
}

function answerAmong(rows: readonly Row[], spanOf: SpanOf): Answer | null {
  const isAgent = (row: Row): boolean => row.span.kind === "agent" || isGraph(row);
  const candidates = outermost(rows, (row) => {
    const { kind, parentSpanId } = row.span;
    return isAgent(row) || kind === "chain" || kind === "model" ||
      (kind === "other" && parentSpanId === null);
  });
  // A chain may be internal to an SDK, so its output counts only if no model call ends after it.
  const source = candidates.find(isAgent) ?? candidates.at(0);
  if (!source || source.span.kind === "model") return lastModelAnswer(rows, spanOf);
  if (isGraph(source)) return graphAnswer(source, spanOf);

  const graphs = outermost(source.children, isGraph);
  const text = returnedBy(spanOf(source.span), graphs.length > 0);
  if (text) return { text, spanId: source.span.spanId };
  if (source.span.kind === "other") return answerAmong(source.children, spanOf);
  if (graphs.length > 0) return graphAnswer(graphs[0], spanOf);
  return lastModelAnswer(source.span.kind === "agent" ? source.children : rows, spanOf);
}

function isGraph({ span, children }: Row): boolean {
  if (span.kind === "chain") return span.isGraph === true;
  return span.kind === "run" || (span.kind === "other" && children.some(isNode));
}

function isNode({ span }: Row): boolean {
  return span.kind === "node";
}

/** The outermost rows that pass a test, the last to end first. Spans inside tools are left out. */
function outermost(rows: readonly Row[], test: (row: Row) => boolean): Row[] {
  const found: Row[] = [];
  walk(rows, (row) => {
    if (!test(row)) return row.span.kind !== "tool";
    found.push(row);
    return false;
  });
  return found.sort((a, b) => byEnd(b.span, a.span));
}

/**
 * The answer in an agent's output. If that is the state of a graph inside it, `graphAnswer` is
 * better at telling what is new.
 */
function returnedBy(span: Span, hasGraph: boolean): string | undefined {
  const stated = readField(span, "answer");
  if (stated !== undefined) return asString(stated);
  const output = parseIfJson(fieldText(span, "output") ?? "");
  if (hasGraph && isRecord(output) && "messages" in output) return undefined;
  const messages = outputMessages(span);
  const said = finalText(messages.at(-1));
  if (said || isCutOff(output)) return said;
  if (typeof output === "string") return output === "null" ? undefined : output;
  const last = messages.at(-1) ?? readMessage(messagesIn(output).at(-1)) ?? undefined;
  const product = { state: asRecord(output), wrote: () => true };
  if (last) return named(product, ANSWER_FIELDS) ?? finalText(last);
  return isRecord(output) ? textOfProduct(product) : spacedJson(output);
}

function graphAnswer(run: Row, spanOf: SpanOf): Answer | null {
  const span = spanOf(run.span);
  const nodes = run.children.filter(({ span }) => span.kind === "node" || span.node);
  const product = productOf(span, nodes.map(({ span }) => () => spanOf(span)));
  if (product) {
    const text = textOfProduct(product);
    return text ? { text, spanId: span.spanId } : null;
  }
  // If the state was cut off, the last model call gives the answer only if the state had messages.
  const output = fieldText(span, "output");
  return output && !output.includes('"messages"') ? null : lastModelAnswer(run.children, spanOf);
}

function textOfProduct(product: Product): string | undefined {
  const { state, wrote, message } = product;
  const said = named(product, ANSWER_FIELDS) ?? finalText(message) ?? resultText(message) ??
    named(product, TEXT_FIELDS.filter((key) => asString(state[key])));
  if (said) return said;
  const fields = Object.entries(state).filter(([key]) => wrote(key));
  if (fields.length === 0) return undefined;
  // A sentence can stand alone, but a word such as "SAFE" needs the name of its field.
  const only = fields.length === 1 && asString(fields[0][1]);
  return only && /\S\s+\S/.test(only) ? only : spacedJson(Object.fromEntries(fields));
}

function named({ state, wrote }: Product, keys: readonly string[]): string | undefined {
  const key = keys.find((key) => (state[key] ?? "") !== "" && wrote(key));
  return key && (asString(state[key]) ?? spacedJson(state[key]));
}

/** What the assistant said after its last use of a tool. */
function finalText(last: Message | undefined): string | undefined {
  if (last?.role !== "assistant") return undefined;
  const parts = last.parts.slice(last.parts.findLastIndex((part) => "id" in part) + 1);
  return messageText({ ...last, parts }) || undefined;
}

/** A graph may end on a tool's result, or on the refusal to run one. */
function resultText(last: Message | undefined): string | undefined {
  const parts = last?.role === "tool" ? last.parts : [];
  return parts.flatMap((part) => part.type === "tool_result" ? part.result : []).join("\n") ||
    undefined;
}

/** What the model call that ended last said, leaving out those without messages. */
function lastModelAnswer(rows: readonly Row[], spanOf: SpanOf): Answer | null {
  const calls = outermost(rows, ({ span }) => span.kind === "model");
  for (const row of calls) {
    const span = spanOf(row.span);
    const output = outputMessages(span, {
      parent: row.parent ? spanOf(row.parent.span) : undefined,
    });
    if (output.length === 0 && row !== calls.at(-1) && inputMessages(span).length === 0) continue;
    const text = finalText(output.at(-1));
    return text ? { text, spanId: span.spanId } : null;
  }
  return null;
}
