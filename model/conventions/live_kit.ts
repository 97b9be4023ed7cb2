import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { type Convention, sentBy, type SpanKind } from "./convention.ts";
import { jsonAt, messageList, textAt } from "./values.ts";

/** Later versions put `pii.` in the keys of attributes that may hold personal data. */
const keysFor = (...names: string[]): string[] =>
  names.flatMap((name) => [`lk.pii.${name}`, `lk.${name}`]);

const TOOL_NAME = "lk.function_tool.name";
const TOOL_OUTPUT = keysFor("function_tool.output");
const MESSAGE = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const CHOICE = /^gen_ai\.choice$/;

const KINDS = new Map<string, SpanKind>([
  ["agent_session", "agent"],
  ["agent_turn", "agent"],
  ["assistant_turn", "agent"],
  ["llm_request", "model"],
  ["function_tool", "tool"],
]);

/** LiveKit Agents. A trace is a whole session, with a span for each turn. */
export const liveKit: Convention = {
  recognises: sentBy(/^livekit/, TOOL_NAME),
  keys: {
    cachedTokens: ["gen_ai.usage.input_cached_tokens"],
    audioInputTokens: ["gen_ai.usage.input_audio_tokens"],
    audioOutputTokens: ["gen_ai.usage.output_audio_tokens"],
    conversation: ["room_id", ...keysFor("room_name")],
    user: keysFor("participant_identity"),
    agentName: ["lk.agent_label"],
    toolName: [TOOL_NAME],
    toolCallId: ["lk.function_tool.id"],
    input: keysFor("function_tool.arguments", "user_input", "input_text"),
    output: [...TOOL_OUTPUT, ...keysFor("response.text", "user_transcript")],
  },
  notProviders: ["livekit", "unknown"],
  kind: ({ name }) => KINDS.get(name),
  failure: ({ attributes }) =>
    attributes.get("lk.function_tool.is_error") === true
      ? TOOL_OUTPUT.map((key) => textAt(attributes, key)).find(Boolean) ?? ""
      : undefined,
  inputMessages: (span) => eventMessages(span, MESSAGE),
  outputMessages: (span) => eventMessages(span, CHOICE),
};

/** Each event is a flat message, whose tool calls are a list of JSON texts. */
function eventMessages({ events }: Span, names: RegExp): Message[] | undefined {
  const items = events.flatMap(({ name, attributes, isLog }) => {
    const match = !isLog && names.exec(name);
    return !match ? [] : {
      role: match[1] ?? "assistant",
      content: attributes.get("content") ?? "",
      name: attributes.get("name"),
      tool_calls: jsonAt(attributes, "tool_calls"),
      tool_call_id: attributes.get("id"),
    };
  });
  return messageList(items, "user");
}
