import type { SpanContext } from "../conventions/convention.ts";
import { NODESTEP, shortenedKeys } from "../conventions/nodestep.ts";
import { lostLatestMessages } from "../conventions/open_inference.ts";
import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { stringifyJson } from "../text/json.ts";
import { spanType } from "./fields.ts";
import { fieldValue, readSpan, type Value, valueAt } from "./read_span.ts";
import { inputMessages, outputMessages } from "./span_messages.ts";

export interface Conversation {
  messages: Message[];
  /** The sender left part of it out. */
  shortened: boolean;
}

/** A span's input or output: messages where a model or an agent has them, and else a value. */
export type SpanContent = Conversation | Value;

/** Messages may be spread over several attributes, whose names tell which way they went. */
const INPUT_KEY = /input|system_instructions/;
const OUTPUT_KEY = /output/;

/** What a span was given: a prompt, a tool's arguments, the state that a node read, or an input. */
export function spanInput(span: Span): SpanContent | null {
  const type = spanType(span);
  if (type === "tool") return toolValue(span, "arguments");
  const messages = type === "model" || type === "agent" ? inputMessages(span) : [];
  if (messages.length > 0) {
    return { messages, shortened: hasShortened(span, INPUT_KEY) || lostLatestMessages(span) };
  }
  return (type === "node" ? valueAt(span, NODESTEP.before) : null) ?? fieldValue(span, "input");
}

/** What a span gave back: an answer, a tool's result, a node's update, or an output. */
export function spanOutput(span: Span, context?: SpanContext): SpanContent | null {
  const type = spanType(span);
  if (type === "tool") return toolValue(span, "result");
  const messages = type === "model" || type === "agent" ? outputMessages(span, context) : [];
  return messages.length > 0
    ? { messages, shortened: hasShortened(span, OUTPUT_KEY) }
    : fieldValue(span, "output");
}

/** Content as a value, in which messages are JSON. */
export function asValue(content: SpanContent | null): Value | null {
  if (!content || "text" in content) return content;
  return { text: stringifyJson(content.messages), shortened: content.shortened };
}

function hasShortened({ attributes }: Span, pattern: RegExp): boolean {
  return shortenedKeys(attributes).some((key) => pattern.test(key));
}

function toolValue(span: Span, part: "arguments" | "result"): Value | null {
  const { tool, input, output } = readSpan(span);
  const text = tool![part];
  const shortened = (part === "result" ? output : input)?.shortened ?? false;
  return text === null ? null : { text, shortened };
}
