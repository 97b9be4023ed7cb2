import { asRecord, isRecord, type JsonRecord, parseIfJson, stringifyJson } from "../text/json.ts";
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import type { Content } from "./content.ts";

/** Below this depth a value is compared as its text, which bounds the recursion. */
const MAX_DEPTH = 32;
/** A state may keep the pending tool calls apart from its messages. */
export const ARGUMENT_KEYS = ["arguments", "args"];

/**
 * A value in the form in which it is compared: keys in order, messages in one shape and without
 * their ids and usage.
 */
export function plainForm(
  content: Content,
  inArguments: boolean,
): unknown {
  function plain(value: unknown, depth: number, isArguments: boolean): unknown {
    // Tools often return JSON as text, inside a value that is JSON too.
    if (typeof value === "string" && /^\s*[[{]/.test(value)) value = parseIfJson(value);
    if (typeof value !== "object" || value === null) return value;
    if (depth >= MAX_DEPTH) return stringifyJson(value);
    if (!isRecord(value)) {
      return Array.from(value as unknown[], (item) => plain(item, depth + 1, isArguments));
    }
    const message = !isArguments && readMessage(value);
    const forms = message && isOnlyMessage(value) ? plainMessage(message, depth) : [];
    // LangChain keeps beside a tool's message the data that the model is not shown.
    const artifact = asRecord(value.kwargs).artifact ?? value.artifact;
    if (forms.length === 1 && artifact) {
      return { ...asRecord(forms[0]), artifact: plain(artifact, depth + 1, false) };
    }
    if (forms.length > 0) return forms.length === 1 ? forms[0] : forms;
    const isCall = !isArguments && "name" in value && ARGUMENT_KEYS.some((key) => key in value);
    const keys = Object.keys(value).filter((key) => key !== "id" || !(message || isCall));
    return Object.fromEntries(
      keys.sort().map((key) => {
        const holdsArguments = isArguments || (isCall && ARGUMENT_KEYS.includes(key));
        return [key, plain(value[key], depth + 1, holdsArguments)];
      }),
    );
  }

  /** SDKs differ in whether the results of parallel tools share a message, so each gets its own. */
  function plainMessage(message: Message, depth: number): unknown[] {
    const inner = (text: string, isArguments = false): unknown =>
      plain(parseIfJson(text), depth + 1, isArguments);
    const results: JsonRecord[] = [];
    const lists: Record<string, unknown[]> = {};
    for (const part of message.parts) {
      if (part.type === "tool_result") {
        const status = part.failed ? { status: "error" } : {};
        results.push({ role: "tool", content: inner(part.result), ...status });
      } else if (part.type === "tool_call") {
        (lists.tool_calls ??= []).push({ name: part.name, arguments: inner(part.arguments, true) });
      } else if ("url" in part) (lists.files ??= []).push(inner(part.url ?? part.name ?? ""));
      else if (part.type === "reasoning") (lists.reasoning ??= []).push(inner(part.text));
    }
    const text = messageText(message);
    if (message.role === "omitted") return [text];
    const hasOnlyResults = results.length > 0 && text === "" && Object.keys(lists).length === 0;
    return hasOnlyResults ? results : [...results, { role: message.role, content: text, ...lists }];
  }

  return content.messages?.flatMap((message) => plainMessage(message, 0)) ??
    plain(content.value, 0, inArguments);
}

const MESSAGE_KEYS = new Set(
  ("role type id name content parts lc kwargs data status refusal reasoning reasoning_content " +
    "tool_calls toolCalls invalid_tool_calls tool_call_chunks tool_call_id function_call " +
    "arguments additional_kwargs response_metadata usage usage_metadata finish_reason example " +
    "annotations artifact metadata providerOptions providerMetadata timestamp created_at createdAt")
    .split(" "),
);

/** A record of the application's may look like a message, and its other fields must not be lost. */
function isOnlyMessage(record: JsonRecord): boolean {
  return Object.keys(record).every((key) => MESSAGE_KEYS.has(key));
}
