// The parts of what a span says to which a text search can be limited.
import type { Message } from "../messages/messages.ts";
import { fieldText, spanKind } from "../reading/fields.ts";
import { inputMessages, outputMessages } from "../reading/span_messages.ts";
import type { Span } from "../span/span.ts";
import type { TextPart } from "./filter.ts";

/**
 * Returns the texts as they were recorded, so some may be JSON. Messages in a tool's or a node's
 * span are only data, and count as neither prompts nor answers.
 */
export function textsOf(span: Span, part: TextPart): string[] {
  const kind = spanKind(span);
  const stated = (field: "input" | "output"): string[] => [fieldText(span, field) ?? ""];
  if (kind === "tool") return part === "result" ? [...stated("output"), span.statusMessage] : [];
  if (kind !== "model" && kind !== "agent" && kind !== "other") return [];
  if (part === "result") return resultsIn([...inputMessages(span), ...outputMessages(span)]);

  const isPrompt = part === "prompt";
  const messages = isPrompt ? inputMessages(span) : outputMessages(span);
  if (messages.length === 0) return kind === "model" ? stated(isPrompt ? "input" : "output") : [];
  return messages
    .filter(({ role }) => isPrompt ? role === "system" || role === "user" : role === "assistant")
    .flatMap(({ parts }) =>
      parts.flatMap((content) => content.type === "text" ? content.text : [])
    );
}

/** Where tools are not traced, their results show only in the next call's messages. */
function resultsIn(messages: readonly Message[]): string[] {
  return messages.flatMap(({ parts }) =>
    parts.flatMap((content) => content.type === "tool_result" ? content.result : [])
  );
}
