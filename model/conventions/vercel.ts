import { asArray, asRecord } from "../json.ts";
import { type Convention, threadKeys } from "./convention.ts";
import { jsonAt, messageList, textAt, withSystem } from "./values.ts";

const PROMPT = "ai.prompt";
const TEXT = "ai.response.text";
const OBJECT = "ai.response.object";

/** The `ai.*` attributes of Vercel's AI SDK 5 and 6, and of version 7's legacy integration. */
export const vercel: Convention = {
  keys: {
    model: ["ai.response.model", "ai.model.id"],
    provider: ["ai.model.provider"],
    inputTokens: ["ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"],
    outputTokens: ["ai.usage.outputTokens", "ai.usage.completionTokens"],
    cachedTokens: ["ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheReadTokens"],
    cacheWriteTokens: ["ai.usage.inputTokenDetails.cacheWriteTokens"],
    reasoningTokens: ["ai.usage.reasoningTokens", "ai.usage.outputTokenDetails.reasoningTokens"],
    finishReason: ["ai.response.finishReason"],
    conversation: [...threadKeys("ai.telemetry.metadata."), ...threadKeys("ai.settings.context.")],
    agentName: ["ai.telemetry.functionId"],
    toolName: ["ai.toolCall.name"],
    toolCallId: ["ai.toolCall.id"],
    input: ["ai.toolCall.args", PROMPT],
    output: ["ai.toolCall.result", TEXT, OBJECT],
  },
  kind({ attributes }) {
    const operation = attributes.get("ai.operationId");
    if (typeof operation !== "string") return undefined;
    if (operation === "ai.toolCall") return "tool";
    if (operation.includes(".do")) return "model";
    return /^ai\.(generate|stream)/.test(operation) ? "agent" : "other";
  },
  inputMessages({ attributes }) {
    const sent = messageList(jsonAt(attributes, "ai.prompt.messages"), "user");
    if (sent || !attributes.has(PROMPT)) return sent;
    const { system, instructions, prompt, messages } = asRecord(jsonAt(attributes, PROMPT));
    return withSystem(system ?? instructions, messageList(messages ?? prompt, "user"));
  },
  outputMessages({ attributes }) {
    const content = textAt(attributes, TEXT) ?? textAt(attributes, OBJECT);
    const reasoning = textAt(attributes, "ai.response.reasoning");
    const toolCalls = asArray(jsonAt(attributes, "ai.response.toolCalls"));
    if (!content && !reasoning && toolCalls.length === 0) return undefined;
    return messageList({ role: "assistant", content, reasoning, toolCalls }, "assistant");
  },
};
