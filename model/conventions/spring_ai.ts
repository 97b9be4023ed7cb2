import type { Message } from "../messages/messages.ts";
import { asArray, asRecord, asString, type JsonRecord } from "../text/json.ts";
import { type Convention, sentBy, type SpanKind } from "./convention.ts";
import { COMPLETION, PROMPT } from "./gen_ai_legacy.ts";
import { jsonAt, messageList } from "./values.ts";

const KIND = "spring.ai.kind";
const QUERY = "db.vector.query.content";

const KINDS = new Map<unknown, SpanKind>([
  ["chat_client", "agent"],
  ["tool_call", "tool"],
  ["advisor", "other"],
  ["vector_store", "other"],
]);

/** Spring AI. The model and the tokens of its calls follow GenAI. */
export const springAi: Convention = {
  recognises: sentBy(/^(org\.springframework|io\.micrometer)/, KIND),
  keys: {
    conversation: ["spring.ai.chat.client.conversation.id"],
    toolName: ["spring.ai.tool.definition.name"],
    toolCallId: ["spring.ai.tool.call.id"],
    input: ["spring.ai.tool.call.arguments", "spring.ai.chat.client.user.text", QUERY],
    output: ["spring.ai.tool.call.result", "db.vector.query.response.documents"],
  },
  notProviders: ["spring_ai"],
  kind: ({ attributes }) => KINDS.get(attributes.get(KIND)),
  isSearch: ({ attributes }) => attributes.has(QUERY),
  inputMessages: ({ attributes }) => springMessages(jsonAt(attributes, PROMPT)),
  outputMessages: ({ attributes }) => springMessages(jsonAt(attributes, COMPLETION)),
};

/** Spring AI's own message objects, which an application's filter has written as JSON. */
function springMessages(json: unknown): Message[] | undefined {
  const items = [json].flat().map(asRecord);
  if (!items.every(({ messageType }) => asString(messageType))) return undefined;
  const plain = items.flatMap(({ messageType: role, text, toolCalls, responses }): JsonRecord[] =>
    role === "TOOL"
      ? asArray(responses).map(asRecord).map(({ id, name, responseData }) => (
        { role, name, tool_call_id: id, content: responseData }
      ))
      : [{ role, content: text, toolCalls }]
  );
  return messageList(plain, "user");
}
