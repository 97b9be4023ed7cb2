import { withoutImages } from "../text/embedded_images.ts";
import { clip, spacedJson } from "../text/format.ts";
import { asArray, asRecord, asString, isRecord, type JsonRecord, parseJson } from "../text/json.ts";
import { itemsLeftOut } from "../text/list_mark.ts";
import {
  type Part,
  readParts,
  textPart,
  type ToolCallPart,
  toolCallPart,
  toolResultParts,
} from "./message_parts.ts";

/** `omitted` is not a speaker. It marks the messages that the sender left out of a long list. */
export type Role = "system" | "user" | "assistant" | "tool" | "omitted";

/** A chat message, the same whichever SDK recorded it. */
export interface Message {
  role: Role;
  parts: Part[];
  id?: string;
  /** In one spelling: `stop`, `tool_calls`, `length`, `content_filter` and so on. */
  finishReason?: string;
}

const ROLES = new Map<unknown, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["tool-call", "assistant"],
  ["tool-response", "tool"],
]);

/** Items of OpenAI's Responses API and Agents SDK that stand in a conversation without a role. */
const BARE_ITEM = /^(reasoning|\w+_call(_output|_result)?)$/;
const ITEM_KEYS = ["call_id", "callId", "summary", "status", "providerData", "server_label"];

const FINISH_REASONS = new Map([
  ["tool_call", "tool_calls"],
  ["tool_use", "tool_calls"],
  ["function_call", "tool_calls"],
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["max_tokens", "length"],
  ["max_output_tokens", "length"],
  ["refusal", "content_filter"],
]);

/**
 * Reads a parsed JSON array of chat messages in any known shape: nodestep, GenAI, OpenAI,
 * Anthropic, Gemini, LangChain or the AI SDK. Anything else gives `null`.
 *
 * @example
 * readMessages([{ type: "human", content: "Hi" }]);
 * // [{ role: "user", parts: [{ type: "text", text: "Hi" }] }]
 */
export function readMessages(json: unknown): Message[] | null {
  if (!Array.isArray(json) || json.length === 0) return null;
  const messages: Message[] = [];
  for (const item of json) {
    const message = readMessage(item);
    if (!message) return null;
    messages.push(message);
  }
  return messages.every(({ role }) => role === "omitted") ? null : nameToolResults(messages);
}

/** One message of {@link readMessages}, or `null` when the value is not a message. */
export function readMessage(json: unknown): Message | null {
  if (itemsLeftOut(json) !== null) return { role: "omitted", parts: textPart("text", `${json}`) };
  const fields = messageFields(json);
  const type = asString(fields.type);
  if (type && BARE_ITEM.test(type) && ITEM_KEYS.some((key) => key in fields)) {
    return withRole("assistant", readParts(fields));
  }
  const role = ROLES.get(asString(fields.role ?? fields.type)?.toLowerCase());
  const calls = fields.tool_calls ?? fields.toolCalls;
  if (!role || !("content" in fields || Array.isArray(fields.parts) || calls)) return null;

  const extras = isRecord(fields.additional_kwargs)
    ? { ...fields, ...fields.additional_kwargs }
    : fields;
  const parts = contentParts(role, fields);
  const reasoning = extras.reasoning_content ?? extras.reasoning;
  const refusal = extras.refusal;
  if (reasoning) parts.unshift(...textPart("reasoning", asString(reasoning)));
  if (refusal) parts.push(...textPart("text", asString(refusal)));
  // LangChain repeats in `tool_calls` the calls that Anthropic puts in the content.
  if (!parts.some((part) => part.type === "tool_call")) {
    const listed = asArray(calls ?? extras.tool_calls).concat(asArray(fields.invalid_tool_calls));
    if (listed.length === 0 && isRecord(extras.function_call)) listed.push(extras.function_call);
    for (const call of listed) parts.push(toolCallPart(call));
  }
  const message = withRole(role, parts);
  if (typeof fields.id === "string") message.id = fields.id;
  const reason = fields.finish_reason ?? asRecord(fields.response_metadata).finish_reason;
  if (typeof reason === "string") message.finishReason = finishReason(reason);
  return message;
}

/** Unwraps LangChain's serialised, stored and tuple forms. */
function messageFields(json: unknown): JsonRecord {
  if (Array.isArray(json) && json.length === 2) return { role: json[0], content: json[1] };
  const fields = asRecord(json);
  if (fields.lc === 1 && isRecord(fields.kwargs)) {
    const type = asString(asArray(fields.id).at(-1))?.replace(/Message(Chunk)?$/, "");
    return { ...fields.kwargs, type };
  }
  return isRecord(fields.data) && !("content" in fields)
    ? { ...fields.data, type: fields.type }
    : fields;
}

function contentParts(role: Role, fields: JsonRecord): Part[] {
  const content = Array.isArray(fields.parts) ? fields.parts : fields.content;
  const parts = readParts(content);
  if (fields.role === "model") return withTextsJoined(parts);
  if (role !== "tool" || parts.some((part) => part.type === "tool_result")) return parts;
  const { name, status, tool_call_id } = fields;
  const isText = content === fields.parts && parts.length === 1 && parts[0].type === "text";
  return toolResultParts({ name, status, tool_call_id, content: isText ? parts : content });
}

/** Gemini's texts are the pieces of one, cut wherever a stream's chunks ended. */
function withTextsJoined(parts: Part[]): Part[] {
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last?.type === part.type && "text" in last && "text" in part) last.text += part.text;
    else joined.push(part);
  }
  return joined;
}

/** pydantic-ai, Anthropic and Gemini send tool results as the user's. */
function withRole(role: Role, parts: Part[]): Message {
  const onlyResults = parts[0]?.type === "tool_result" &&
    parts.every((part) => part.type === "tool_result" || "url" in part);
  return { role: onlyResults ? "tool" : role, parts };
}

/** Gives each tool result that lacks a name the name of the call that it answers. */
export function nameToolResults(messages: Message[]): Message[] {
  let names: Map<string | null, string> | undefined;
  for (const { parts } of messages) {
    for (const part of parts) {
      if (part.type === "tool_call" && part.id) (names ??= new Map()).set(part.id, part.name);
      else if (part.type === "tool_result") part.name ??= names?.get(part.id) ?? null;
    }
  }
  return messages;
}

export function finishReason(spelling: string): string {
  const reason = spelling.replace(/-|(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return FINISH_REASONS.get(reason) ?? reason;
}

/** What a message says, without its reasoning, tool calls and files. */
export function messageText(message: Message, separator = "\n"): string {
  let text: string | undefined;
  for (const part of message.parts) {
    if (part.type === "text") text = text === undefined ? part.text : text + separator + part.text;
  }
  return text ?? "";
}

/** What is said in a message, after the name of who says it. */
export function withSpeaker({ role }: Message, said: string): string {
  return role === "omitted" ? said : `${role}: ${said}`;
}

/**
 * A tool call on one line.
 *
 * @example
 * formatToolCall({ name: "run_sql", arguments: '{"sql":"SELECT 1"}' }); // run_sql(sql: "SELECT 1")
 */
export function formatToolCall(
  call: Pick<ToolCallPart, "name" | "arguments">,
  limit = 240,
): string {
  const values = parseJson(call.arguments);
  const list = isRecord(values)
    ? Object.entries(values).map(([key, value]) => `${key}: ${spacedJson(value)}`).join(", ")
    : call.arguments;
  return clip(`${call.name}(${withoutImages(list)})`, limit);
}

/** The text of the leading system messages. A later one is a remark about the conversation. */
export function systemPrompt(messages: readonly Message[]): string {
  const firstOther = messages.findIndex(({ role }) => role !== "system");
  return messages.slice(0, firstOther < 0 ? undefined : firstOther)
    .map((message) => messageText(message)).join("\n");
}
