import { type Message, messageText, systemPrompt } from "../messages/messages.ts";
import { parseIfJson } from "../text/json.ts";
import { parseEnds } from "../text/json_ends.ts";
import type { Convention, SpanKind } from "./convention.ts";
import { jsonAt, messageList, withSystem } from "./values.ts";

export const OPERATION = "gen_ai.operation.name";
export const INPUT_MESSAGES = "gen_ai.input.messages";
export const OUTPUT_MESSAGES = "gen_ai.output.messages";
export const REQUEST_MODEL = "gen_ai.request.model";
export const PROVIDERS = ["gen_ai.provider.name", "gen_ai.system"];
export const INPUT_TOKENS = "gen_ai.usage.input_tokens";
export const FINISH_REASONS = "gen_ai.response.finish_reasons";
export const RESPONSE_ID = "gen_ai.response.id";
export const SYSTEM_INSTRUCTIONS = "gen_ai.system_instructions";
export const TOOL_DEFINITIONS = "gen_ai.tool.definitions";
export const TOOL_RESULT = "gen_ai.tool.call.result";
export const FIRST_CHUNK_SECONDS = "gen_ai.response.time_to_first_chunk";
const RETRIEVAL_QUERY = "gen_ai.retrieval.query.text";
const RETRIEVAL_DOCUMENTS = "gen_ai.retrieval.documents";
/** The prefix of the attributes that hold a call's settings. */
export const REQUEST_PREFIX = "gen_ai.request.";

const KINDS = new Map<unknown, SpanKind>([
  ["chat", "model"],
  ["text_completion", "model"],
  ["generate_content", "model"],
  ["embeddings", "model"],
  // The spellings of the standard's drafts.
  ["chat.completions", "model"],
  ["chat.streaming_completions", "model"],
  ["text.completions", "model"],
  ["text.streaming_completions", "model"],
  ["embedding", "model"],
  ["execute_tool", "tool"],
  ["invoke_agent", "agent"],
  ["invoke_workflow", "agent"],
  ["retrieval", "other"],
  ["create_agent", "other"],
  ["agent_step", "other"],
]);

/** OpenTelemetry's GenAI conventions, which most of the others build on. */
export const genAi: Convention = {
  keys: {
    model: ["gen_ai.response.model", REQUEST_MODEL],
    provider: PROVIDERS,
    inputTokens: [INPUT_TOKENS],
    outputTokens: ["gen_ai.usage.output_tokens"],
    cachedTokens: ["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"],
    cacheWriteTokens: [
      "gen_ai.usage.cache_creation.input_tokens",
      "gen_ai.usage.cache_creation_input_tokens",
      "gen_ai.usage.cache_write.input_tokens",
      "gen_ai.usage.cache_write_input_tokens",
    ],
    reasoningTokens: ["gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens"],
    totalTokens: ["gen_ai.usage.total_tokens"],
    audioInputTokens: ["gen_ai.usage.audio.input_tokens"],
    audioCachedTokens: ["gen_ai.usage.audio.cache_read.input_tokens"],
    audioOutputTokens: ["gen_ai.usage.audio.output_tokens"],
    cost: ["gen_ai.usage.cost"],
    finishReason: [FINISH_REASONS, "gen_ai.response.finish_reason"],
    responseId: [RESPONSE_ID],
    conversation: ["gen_ai.conversation.id", "gen_ai.thread.id", "gen_ai.session.id"],
    user: ["user.id", "enduser.id", "gen_ai.user.id", "gen_ai.request.user"],
    agentName: ["gen_ai.agent.name", "gen_ai.workflow.name"],
    toolName: ["gen_ai.tool.name"],
    toolCallId: ["gen_ai.tool.call.id"],
    input: ["gen_ai.tool.call.arguments", RETRIEVAL_QUERY],
    output: [TOOL_RESULT, RETRIEVAL_DOCUMENTS],
    tools: [TOOL_DEFINITIONS],
  },
  kind: ({ attributes }) => KINDS.get(attributes.get(OPERATION)),
  isSearch: ({ attributes }) =>
    attributes.has(RETRIEVAL_QUERY) || attributes.has(RETRIEVAL_DOCUMENTS),
  inputMessages({ attributes }, mayAbridge) {
    const messages = readHistory(attributes.get(INPUT_MESSAGES), mayAbridge);
    if (!messages?.some(({ role }) => role === "system")) return messages;
    // A call may have instructions beside system messages. Some senders record one text as both.
    const systemText = systemPrompt(messages);
    return withSystem(jsonAt(attributes, SYSTEM_INSTRUCTIONS))
      .filter((instructions) => !systemText.includes(messageText(instructions))).concat(messages);
  },
  outputMessages: ({ attributes }) => messageList(jsonAt(attributes, OUTPUT_MESSAGES), "assistant"),
};

function readHistory(value: unknown, mayAbridge = false): Message[] | undefined {
  if (typeof value !== "string") return messageList(value, "user");
  const ends = mayAbridge ? abridged(value) : undefined;
  return ends ?? messageList(parseIfJson(value), "user");
}

/** The ends of a long history, if they have all of its system prompt and the user's last message. */
function abridged(history: string): Message[] | undefined {
  const [head, tail] = parseEnds(history)?.map((items) => messageList(items, "user")!) ?? [];
  const isEnough = head?.some(({ role }) => role !== "system") &&
    tail.some((message) => message.role === "user" && messageText(message).trim());
  return isEnough ? [...head, ...tail] : undefined;
}
