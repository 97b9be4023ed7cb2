import { type Convention, sentBy, type SpanKind } from "./convention.ts";
import { PROVIDERS } from "./gen_ai.ts";
import { withCachedInput } from "./usage.ts";
import { jsonAt, textAt, withSystem } from "./values.ts";
import { requestMessages } from "./payloads.ts";

const INPUT = "input";
/** The providers whose input count leaves out the cached tokens. */
const NET_INPUT = /^(anthropic|aws)/;

const KINDS = new Map<string, SpanKind>([
  ["conversation", "agent"],
  ["llm", "model"],
  ["llm_response", "model"],
  ["llm_tool_call", "tool"],
]);

/** Pipecat. A trace is a whole conversation, with a span for each turn. */
export const pipecat: Convention = {
  recognises: sentBy(/^pipecat/, "metrics.ttfb", "conversation.type"),
  keys: {
    inputTokens: ["tokens.prompt"],
    outputTokens: ["tokens.completion"],
    conversation: ["conversation.id"],
    toolName: ["tool.function_name"],
    toolCallId: ["tool.call_id"],
    input: [INPUT, "tool.arguments", "text"],
    output: ["output", "text_output", "transcript"],
    tools: ["tools", "tools.definitions"],
  },
  kind: ({ name }) => KINDS.get(name),
  amendUsage: (usage, { attributes }) =>
    PROVIDERS.some((key) => NET_INPUT.test(textAt(attributes, key) ?? ""))
      ? withCachedInput(usage)
      : undefined,
  failure: ({ attributes }) => attributes.get("error.type") === "tool_error" ? "" : undefined,
  inputMessages({ attributes }) {
    // Older versions have the instructions here.
    const system = textAt(attributes, "system");
    return system ? withSystem(system, requestMessages(jsonAt(attributes, INPUT))) : undefined;
  },
};
