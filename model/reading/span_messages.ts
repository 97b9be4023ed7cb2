import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { SpanContext } from "../conventions/convention.ts";
import { CONVENTIONS, spanKind } from "./fields.ts";
import { SYSTEM_INSTRUCTIONS } from "../conventions/gen_ai.ts";
import { spanFinishReason } from "./read_span.ts";
import { jsonAt, withSystem } from "../conventions/values.ts";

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

export function inputMessages(span: Span): Message[] {
  const system = jsonAt(span.attributes, SYSTEM_INSTRUCTIONS);
  for (const convention of CONVENTIONS) {
    const messages = convention.inputMessages?.(span);
    if (messages?.length) return withSystem(system, messages);
  }
  return withSystem(system, []);
}

export function outputMessages(span: Span, context: SpanContext = {}): Message[] {
  for (const convention of CONVENTIONS) {
    const messages = convention.outputMessages?.(span, context);
    if (!messages?.length) continue;
    const reason = spanKind(span) === "model" && spanFinishReason(span);
    if (reason) messages[messages.length - 1].finishReason ??= reason;
    return messages;
  }
  return [];
}
