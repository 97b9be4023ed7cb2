import { CALL_FIELD, MESSAGE_FIELD } from "../attributes.ts";
import { asMessage, roleOf } from "../langchain/gen_ai.ts";
import type { Recording } from "../recording.ts";
import { encodeJson } from "../values/encode.ts";
import { MappedList, Tuple } from "../values/plain.ts";

interface ChatMessage {
  role?: unknown;
  content?: unknown;
  tool_call_id?: unknown;
  tool_calls?: { id?: unknown; name?: unknown; arguments?: unknown }[];
}

/** Leaves room for the rest under the SDK's default limit of 128 attributes a span. */
const FOREIGN_ATTRIBUTE_BUDGET = 48;

/** Records messages under `key`, flattened as OpenInference has them. The oldest go first. */
export function recordLlmMessages(
  recording: Recording,
  key: string,
  messages: readonly unknown[],
): void {
  if (!recording.capturing) return;
  const { capture, ownProvider } = recording.scope;
  const { text, partial } = encodeJson(new MappedList(messages, chatMessage), key, capture);
  const all = (JSON.parse(text) as unknown[]).map((message) => fieldsOf(Object(message)));
  let first = ownProvider ? 0 : Math.max(0, all.length - 1);
  let room = FOREIGN_ATTRIBUTE_BUDGET - (all[first]?.length ?? 0);
  while (first > 0 && (room -= all[first - 1].length) >= 0) first--;
  if (partial || first > 0) recording.markTruncated(key);
  all.slice(first).forEach((fields, index) => {
    for (const [field, value] of fields) {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      recording.setEncoded(`${key}.${index}.message.${field}`, { text, partial: false });
    }
  });
}

function fieldsOf({ role, content, tool_call_id, tool_calls }: ChatMessage): [string, unknown][] {
  const fields: [string, unknown][] = [
    [MESSAGE_FIELD.role, role],
    [MESSAGE_FIELD.content, content],
    [MESSAGE_FIELD.toolCallId, tool_call_id],
  ];
  (Array.isArray(tool_calls) ? tool_calls : []).forEach((call, index) => {
    for (const field of ["id", "name", "arguments"] as const) {
      fields.push([`tool_calls.${index}.tool_call.${CALL_FIELD[field]}`, call[field]]);
    }
  });
  return fields.filter(([, value]) => value != null && value !== "");
}

/** A LangChain, OpenAI or Anthropic message, reduced to what OpenInference records. */
function chatMessage(given: unknown): unknown {
  const message = asMessage(given);
  const { content, tool_call_id } = message;
  const blocks = Array.isArray(content) ? content.map((block) => Object(block)) : [];
  const calls = [...message.tool_calls ?? [], ...blocks.filter(({ type }) => type === "tool_use")];
  const rest = blocks.filter(({ type }) => type !== "tool_use" && type !== "tool_call");
  const isText = Array.isArray(content) && rest.every(({ text }) => typeof text === "string");
  // LangChain lists Anthropic's calls twice: as calls, and as content blocks.
  const distinct = new Map(calls.map((call) => [call.id ?? call, call]));
  return {
    role: roleOf(message),
    content: isText ? rest.map(({ text }) => text).join("") : content,
    tool_call_id,
    tool_calls: new Tuple(Array.from(distinct.values(), (call) => ({
      id: call.id,
      name: call.function?.name ?? call.name,
      arguments: call.function?.arguments ?? call.args ?? call.input,
    }))),
  };
}
