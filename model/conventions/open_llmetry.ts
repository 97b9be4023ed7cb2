import { asString, parseIfJson } from "../text/json.ts";
import { type Message, messageText, readMessages } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { Convention, SpanKind } from "./convention.ts";
import { genAi } from "./gen_ai.ts";
import { withCachedInput } from "./usage.ts";
import { indexed, messageList, readContent, under } from "./values.ts";

const ENTITY_NAME = "traceloop.entity.name";

/** The instrumentations whose input count leaves out the cached tokens, as the provider's does. */
const NET_INPUT =
  /^(@traceloop\/instrumentation-(anthropic|bedrock)|opentelemetry\.instrumentation\.bedrock)$/;

const KINDS = new Map<unknown, SpanKind>([
  ["workflow", "agent"],
  ["agent", "agent"],
  ["task", "chain"],
  ["tool", "tool"],
]);

/** Traceloop's OpenLLMetry, with the flattened messages of its versions before GenAI's. */
export const openLlmetry: Convention = {
  keys: {
    reasoningTokens: ["llm.usage.reasoning_tokens"],
    totalTokens: ["llm.usage.total_tokens"],
    user: ["llm.user"],
    agentName: [ENTITY_NAME],
    toolName: [ENTITY_NAME],
    input: ["traceloop.entity.input"],
    output: ["traceloop.entity.output"],
  },
  metadata: ({ attributes }) => under(attributes, "traceloop.association.properties."),
  kind: ({ attributes }) =>
    attributes.has("llm.request.type") ? "model" : KINDS.get(attributes.get("traceloop.span.kind")),
  amendUsage: (usage, { scope }) => NET_INPUT.test(scope.name) ? withCachedInput(usage) : undefined,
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
