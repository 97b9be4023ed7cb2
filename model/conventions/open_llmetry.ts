import { asString, parseIfJson } from "../text/json.ts";
import { type Message, messageText, readMessages } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { withCachedInput } from "./anthropic.ts";
import type { Convention, SpanKind } from "./convention.ts";
import { genAi } from "./gen_ai.ts";
import { indexed, messageList, readContent } from "./values.ts";

const ENTITY_NAME = "traceloop.entity.name";

const KINDS = new Map<unknown, SpanKind>([
  ["workflow", "agent"],
  ["agent", "agent"],
  ["task", "chain"],
  ["tool", "tool"],
]);

/** Traceloop's OpenLLMetry, with the flattened messages of its versions before GenAI's. */
export const openLlmetry: Convention = {
  keys: {
    inputTokens: ["gen_ai.usage.prompt_tokens"],
    outputTokens: ["gen_ai.usage.completion_tokens"],
    agentName: [ENTITY_NAME],
    toolName: [ENTITY_NAME],
    input: ["traceloop.entity.input"],
    output: ["traceloop.entity.output"],
  },
  metadataPrefixes: ["traceloop.association.properties."],
  kind: ({ attributes }) =>
    attributes.has("llm.request.type") ? "model" : KINDS.get(attributes.get("traceloop.span.kind")),
  amendUsage: { "@traceloop/instrumentation-anthropic": withCachedInput },
  inputMessages: (span) =>
    flattened(span, "gen_ai.prompt.", "user") ??
      (span.scope.name.includes("traceloop") ? unpacked(span) : undefined),
  outputMessages: (span) => flattened(span, "gen_ai.completion.", "assistant"),
};

function flattened(span: Span, prefix: string, role: "user" | "assistant"): Message[] | undefined {
  const items = indexed(span.attributes, prefix).map((item) => ({
    ...item,
    content: readContent(asString(item.content) ?? ""),
    tool_calls: indexed(item, "tool_calls."),
  }));
  return items.length > 0 ? messageList(items, role) : undefined;
}

/** The input list of OpenAI's Responses API arrives as JSON in one user message. */
function unpacked(span: Span): Message[] | undefined {
  const messages = genAi.inputMessages?.(span);
  const last = messages?.at(-1);
  if (!messages || last?.role !== "user") return messages;
  const inner = readMessages(parseIfJson(messageText(last)));
  return inner ? [...messages.slice(0, -1), ...inner] : messages;
}
