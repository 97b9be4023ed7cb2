import { toolResultParts } from "../messages/message_parts.ts";
import type { Span } from "../span/span.ts";
import { asArray, asRecord, type JsonRecord, parseIfJson } from "../text/json.ts";
import { type Convention, sentBy } from "./convention.ts";
import { genAi, INPUT_MESSAGES, OUTPUT_MESSAGES, TOOL_RESULT } from "./gen_ai.ts";
import { toolEventText } from "./gen_ai_events.ts";
import { jsonAt, textAt } from "./values.ts";

/** Where Strands Agents differs from GenAI. */
export const strands: Convention = {
  recognises: sentBy(/strands/),
  keys: { tags: ["tags", "langfuse.tags"] },
  readers: { input: (span) => toolPart(span, INPUT_MESSAGES).arguments, output: toolResult },
  notProviders: ["strands-agents"],
  failure: ({ attributes }) => attributes.get("gen_ai.tool.status") === "error" ? "" : undefined,
};

/** In the latest conventions, a tool's events have its call and its result as messages. */
function toolPart(span: Span, key: string): JsonRecord {
  if (genAi.kind?.(span) !== "tool") return {};
  const event = span.events.find(({ attributes }) => attributes.has(key));
  const [message] = asArray(event && jsonAt(event.attributes, key));
  return asRecord(asArray(asRecord(message).parts)[0]);
}

/** A result is a list of Bedrock's content blocks, most often of one text. */
function toolResult(span: Span): string | undefined {
  if (genAi.kind?.(span) !== "tool") return undefined;
  const text = textAt(span.attributes, TOOL_RESULT) ?? toolEventText(span, "output");
  const content = text === undefined ? toolPart(span, OUTPUT_MESSAGES).response : parseIfJson(text);
  if (content === undefined) return undefined;
  const [part, ...media] = toolResultParts({ toolUseId: null, content });
  return media.length === 0 && "result" in part ? part.result : undefined;
}
