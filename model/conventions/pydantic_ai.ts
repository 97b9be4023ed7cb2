import { type Message, messageText } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { asArray, asRecord } from "../text/json.ts";
import { type Convention, sentBy } from "./convention.ts";
import { jsonAt, messageList } from "./values.ts";

const ALL_MESSAGES = "pydantic_ai.all_messages";
/** The first format has a list of events on a model call, and another on the agent. */
const EVENTS = "events";
const ALL_EVENTS = "all_messages_events";

/** Where pydantic-ai differs from GenAI. */
export const pydanticAi: Convention = {
  recognises: sentBy(/^(pydantic-ai|logfire)/, "logfire.msg", ALL_MESSAGES, "operation.cost"),
  keys: {
    inputTokens: ["gen_ai.aggregated_usage.input_tokens"],
    outputTokens: ["gen_ai.aggregated_usage.output_tokens"],
    cachedTokens: [
      "gen_ai.usage.details.cache_read_tokens",
      "gen_ai.usage.details.cache_read_input_tokens",
      "gen_ai.usage.details.cached_tokens",
      "gen_ai.usage.details.cached_content_tokens",
      "gen_ai.aggregated_usage.cache_read.input_tokens",
    ],
    cacheWriteTokens: [
      "gen_ai.usage.details.cache_write_tokens",
      "gen_ai.usage.details.cache_creation_input_tokens",
    ],
    reasoningTokens: [
      "gen_ai.usage.details.reasoning_tokens",
      "gen_ai.aggregated_usage.details.reasoning_tokens",
    ],
    cost: ["operation.cost"],
    tags: ["logfire.tags"],
    agentName: ["agent_name"],
    input: ["tool_arguments"],
    output: ["final_result", "tool_response"],
  },
  kind({ name, attributes }) {
    if (attributes.has(ALL_MESSAGES) || attributes.has(ALL_EVENTS)) return "agent";
    return name === "running tool" ? "tool" : undefined;
  },
  // Logfire gives a span the level of a log record, and 17 is that of an error.
  failure: ({ attributes }) => Number(attributes.get("logfire.level_num")) >= 17 ? "" : undefined,
  inputMessages: (span) => splitAtQuestion(span)?.[0] ?? eventMessages(span, EVENTS, false),
  outputMessages: (span) => splitAtQuestion(span)?.[1] ?? eventMessages(span, EVENTS, true),
};

/** The messages that a list of events has in its choices, or those in its other events. */
function eventMessages(
  { attributes }: Span,
  key: string,
  inChoices: boolean,
): Message[] | undefined {
  const items = asArray(jsonAt(attributes, key)).map(asRecord)
    .filter((event) => ("message" in event) === inChoices)
    .map((event) => event.message ?? { tool_call_id: event.id, ...event });
  return items.length > 0 ? messageList(items, "user") : undefined;
}

/**
 * An agent's span has the history, the question and the agent's own messages in one list. This
 * splits it after the question.
 */
function splitAtQuestion(span: Span): [Message[], Message[]] | undefined {
  const messages = messageList(jsonAt(span.attributes, ALL_MESSAGES), "user") ??
    eventMessages(span, ALL_EVENTS, false);
  if (!messages) return undefined;
  const end = messages.findLastIndex((item) => item.role === "user" && messageText(item)) + 1;
  return [messages.slice(0, end), messages.slice(end)];
}
