import { type Message, messageText } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { Convention } from "./convention.ts";
import { jsonAt, messageList } from "./values.ts";

const ALL_MESSAGES = "pydantic_ai.all_messages";

/** Where pydantic-ai differs from GenAI. */
export const pydanticAi: Convention = {
  keys: {
    inputTokens: ["gen_ai.aggregated_usage.input_tokens"],
    outputTokens: ["gen_ai.aggregated_usage.output_tokens"],
    cachedTokens: [
      "gen_ai.usage.details.cache_read_tokens",
      "gen_ai.aggregated_usage.cache_read.input_tokens",
    ],
    cacheWriteTokens: ["gen_ai.usage.details.cache_write_tokens"],
    reasoningTokens: [
      "gen_ai.usage.details.reasoning_tokens",
      "gen_ai.aggregated_usage.details.reasoning_tokens",
    ],
    cost: ["operation.cost"],
    agentName: ["agent_name"],
    input: ["tool_arguments"],
    output: ["final_result", "tool_response"],
  },
  kind: ({ attributes }) => attributes.has(ALL_MESSAGES) ? "agent" : undefined,
  inputMessages: (span) => splitAtQuestion(span)?.[0],
  outputMessages: (span) => splitAtQuestion(span)?.[1],
};

/** An agent span holds one list: the history, the question and all that the agent added. */
function splitAtQuestion(span: Span): [Message[], Message[]] | undefined {
  const messages = messageList(jsonAt(span.attributes, ALL_MESSAGES), "user");
  if (!messages) return undefined;
  const end = messages.findLastIndex((item) => item.role === "user" && messageText(item)) + 1;
  return [messages.slice(0, end), messages.slice(end)];
}
