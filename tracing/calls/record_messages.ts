import type { Attributes } from "@opentelemetry/api";
import { ATTR, CALL_FIELD, MESSAGE_FIELD } from "../attributes.ts";
import type { Fields } from "../fields.ts";
import type { SpanRecorder } from "../span_recorder.ts";
import { encodeJson } from "../values/encode.ts";
import type { MappedList } from "../values/plain.ts";

/**
 * The most attributes for a call's input, and for its output, under a provider that is not ours.
 * OpenTelemetry's SDK keeps only 128 by default.
 */
const FOREIGN_ATTRIBUTE_BUDGET = 40;

/**
 * Records a list of GenAI messages as one attribute. With `flatten`, it writes one OpenInference
 * attribute for each field instead, if that loses nothing.
 */
export function recordMessages<T>(
  recorder: SpanRecorder,
  side: "input" | "output",
  messages: MappedList<T>,
  flatten: boolean,
): void {
  if (!recorder.capturing) return;
  const { capture, ownProvider } = recorder.scope;
  const key = `gen_ai.${side}.messages`;
  const encoded = encodeJson(messages, key, capture);
  const fields = flatten && !encoded.partial &&
    flattened(ATTR[`${side}Messages`], JSON.parse(encoded.text));
  if (!fields || (!ownProvider && Object.keys(fields).length > FOREIGN_ATTRIBUTE_BUDGET)) {
    return recorder.setEncoded(key, encoded);
  }
  for (const [name, value] of Object.entries(fields)) {
    if (value == null) continue;
    const text = typeof value === "string" ? value : JSON.stringify(value);
    recorder.setEncoded(name, { text, partial: false });
  }
}

/** Returns `undefined` unless each message has at most one text or tool result, plus tool calls. */
function flattened(list: string, messages: Fields[]): Attributes | undefined {
  const fields: Attributes = {};
  for (const [index, { role, parts, name }] of messages.entries()) {
    if (!parts) return undefined;
    const prefix = `${list}.${index}.message.`;
    fields[prefix + MESSAGE_FIELD.role] = role;
    if (name) fields[`${prefix}name`] = name;
    let calls = 0;
    for (const [position, part] of (parts as Fields[]).entries()) {
      const { type, content, response, id, name, arguments: args, ...rest } = part;
      if (Object.keys(rest).length > 0) return undefined;
      if (type === "tool_call") {
        const call = `${prefix}tool_calls.${calls++}.tool_call.`;
        fields[call + CALL_FIELD.id] = id;
        fields[call + CALL_FIELD.name] = name;
        fields[call + CALL_FIELD.arguments] = args;
      } else if (position === 0 && (type === "text" || typeof response === "string")) {
        fields[prefix + MESSAGE_FIELD.content] = content ?? response;
        if (id) fields[prefix + MESSAGE_FIELD.toolCallId] = id;
      } else return undefined;
    }
  }
  return fields;
}
