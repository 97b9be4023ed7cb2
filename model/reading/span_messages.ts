import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { SpanContext } from "../conventions/convention.ts";
import { requestMessages, responseMessages } from "../conventions/payloads.ts";
import { firstAnswer } from "../conventions/registry.ts";
import { isCutOff, parseIfJson } from "../text/json.ts";
import { fieldText, isEmbedding, spanKind } from "./fields.ts";
import { SYSTEM_INSTRUCTIONS } from "../conventions/gen_ai.ts";
import { spanFinishReason } from "./read_span.ts";
import { jsonAt, messageList, withSystem } from "../conventions/values.ts";

export interface SpanMessages {
  /** With the system prompt first. */
  input: Message[];
  output: Message[];
}

/**
 * The conversation that a span took in and what it added. Mastra records a model call's answer
 * on the parent span, so pass the parent where it is at hand.
 *
 * @example
 * const { input, output } = spanMessages(span, { parent });
 */
export function spanMessages(span: Span, context: SpanContext = {}): SpanMessages {
  return { input: inputMessages(span), output: outputMessages(span, context) };
}

/** See `Convention.inputMessages` for `mayAbridge`. */
export function inputMessages(span: Span, { mayAbridge = false } = {}): Message[] {
  // The short value comes first. If it has yet to be loaded, the long one is not parsed in vain.
  const system = jsonAt(span.attributes, SYSTEM_INSTRUCTIONS);
  const messages = firstAnswer(
    span,
    (convention) => some(convention.inputMessages?.(span, mayAbridge)),
  );
  return withSystem(system, messages ?? messagesInValue(span, "input"));
}

export function outputMessages(span: Span, context: SpanContext = {}): Message[] {
  const messages =
    firstAnswer(span, (convention) => some(convention.outputMessages?.(span, context))) ??
      some(messagesInValue(span, "output"));
  if (!messages) return [];
  const reason = spanKind(span) === "model" && spanFinishReason(span);
  if (reason) messages[messages.length - 1].finishReason ??= reason;
  return messages;
}

function some(messages: Message[] | undefined): Message[] | undefined {
  return messages?.length ? messages : undefined;
}

/** A sender that has no attribute for messages records the request and the response, or bare text. */
function messagesInValue(span: Span, side: "input" | "output"): Message[] | undefined {
  const kind = spanKind(span);
  if (kind !== "model" && kind !== "agent" && kind !== "chain") return undefined;
  const text = fieldText(span, side);
  if (text === undefined) return undefined;
  const value = parseIfJson(text);
  const messages = (side === "input" ? requestMessages : responseMessages)(value);
  if (messages || kind !== "model" || isEmbedding(span, fieldText(span, "model"))) {
    return messages;
  }
  const isText = [value].flat().every((item) => typeof item === "string" && !isCutOff(item));
  return isText ? messageList(value, side === "input" ? "user" : "assistant") : undefined;
}
