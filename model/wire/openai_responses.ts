// OpenAI's Responses API.
import { messageList, withSystem } from "../conventions/values.ts";
import type { Part } from "../messages/message_parts.ts";
import { type Message, messageText } from "../messages/messages.ts";
import { asArray, asRecord, asString, type JsonRecord } from "../text/json.ts";
import {
  callIdOf,
  type Delta,
  finishOf,
  NO_SIGNATURE,
  nonEmpty,
  partsOf,
  type Reply,
  sourcesOf,
  toChunks,
  type WireFormat,
} from "./call.ts";
import { openAiChat } from "./openai_chat.ts";
import { readSettings, readTools } from "./settings.ts";

export const openAiResponses: WireFormat = {
  name: "responses",
  title: "OpenAI Responses",
  provider: "openai",
  paths: /\/responses(?:\?|$)/,
  path: () => "/responses",
  isStreamed: openAiChat.isStreamed,
  writeError: openAiChat.writeError,

  readRequest: (body) => ({
    model: asString(body.model) ?? null,
    messages: [...withSystem(body.instructions), ...messageList(body.input, "user") ?? []],
    settings: readSettings(body),
    tools: readTools(body.tools),
  }),

  writeRequest({ model, messages, settings, tools }, isStreamed) {
    const { schema, tool_choice: choice, reasoning_effort: effort } = settings;
    const format = schema === true
      ? { type: "json_object" }
      : { type: "json_schema", name: "answer", schema, strict: false };
    return {
      model,
      input: messages.flatMap(writeItems),
      tools: nonEmpty(tools.map((tool) => ({ type: "function", ...tool, strict: false }))),
      tool_choice: typeof choice === "object" ? { type: "function", ...choice } : choice,
      parallel_tool_calls: settings.parallel_tool_calls,
      previous_response_id: settings.previous_response_id,
      text: schema && { format },
      reasoning: effort && { effort },
      temperature: settings.temperature,
      top_p: settings.top_p,
      max_output_tokens: settings.max_tokens,
      stream: isStreamed || undefined,
    };
  },

  readReply(json) {
    const { type, delta, item, response } = json;
    if (type === undefined) return [...asArray(json.output).flatMap(readItem), readEnd(json)];
    if (type === "response.output_text.delta") return [{ text: delta }];
    if (type === "response.reasoning_summary_text.delta") return [{ reasoning: delta }];
    if (type === "response.output_item.done") return readItem(item).filter(({ call }) => call);
    return response ? [readEnd(asRecord(response))] : [];
  },

  writeReply,

  writeEvents(reply) {
    const whole = writeReply(reply);
    const started = { ...whole, status: "in_progress", output: [], usage: null };
    return [
      { type: "response.created", response: started },
      { type: "response.in_progress", response: started },
      ...(whole.output as JsonRecord[]).flatMap(itemEvents),
      { type: `response.${whole.status}`, response: whole },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },

  replaceResults({ input }, textOf) {
    for (const item of asArray(input).map(asRecord)) {
      if (item.type === "function_call_output") item.output = textOf(item.call_id) ?? item.output;
    }
  },
};

function readItem(given: unknown): Delta[] {
  const { type, call_id: id, name, arguments: text, content, summary } = asRecord(given);
  if (type === "function_call") return [{ call: { key: id, id, name, arguments: text } }];
  return asArray(type === "reasoning" ? summary : content).map(asRecord)
    .map(({ text, refusal }) =>
      type === "reasoning" ? { reasoning: text } : { text: text ?? refusal }
    );
}

function readEnd({ id, model, usage, incomplete_details: details }: JsonRecord): Delta {
  const counts = asRecord(usage);
  return {
    id,
    model,
    finishReason: asRecord(details).reason,
    usage: {
      inputTokens: counts.input_tokens,
      outputTokens: counts.output_tokens,
      cachedTokens: asRecord(counts.input_tokens_details).cached_tokens,
      reasoningTokens: asRecord(counts.output_tokens_details).reasoning_tokens,
    },
  };
}

function writeReply(reply: Reply): JsonRecord {
  const { id, model, choices: [message], usage, signatures = [] } = reply;
  const stem = id?.replace(/^resp_/, "") ?? "rerun";
  const text = messageText(message, "");
  const calls = functionCalls(message);
  const finish = finishOf(message);
  const reason = finish === "length" ? "max_output_tokens" : finish === "content_filter" && finish;
  const [input, output] = [usage?.inputTokens ?? 0, usage?.outputTokens ?? 0];
  const annotations = sourcesOf(reply, text, "annotations") ?? [];
  const content = [{ type: "output_text", text, annotations, logprobs: [] }];
  return {
    id: id ?? "resp_rerun",
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: reason ? "incomplete" : "completed",
    incomplete_details: reason ? { reason } : null,
    error: null,
    output: [
      ...partsOf(message, "reasoning").map(({ text }, at) => ({
        type: "reasoning",
        id: signatures[at]?.id ?? `rs_${stem}${at}`,
        summary: [{ type: "summary_text", text }],
        encrypted_content: signatures[at]?.encrypted_content ?? NO_SIGNATURE,
      })),
      ...text || calls.length === 0
        ? [{ type: "message", id: `msg_${stem}`, role: "assistant", status: "completed", content }]
        : [],
      ...calls.map((call) => ({ ...call, id: `fc_${call.call_id}`, status: "completed" })),
    ],
    parallel_tool_calls: true,
    tool_choice: "auto",
    tools: [],
    usage: usage && {
      input_tokens: input,
      output_tokens: output,
      total_tokens: input + output,
      input_tokens_details: { cached_tokens: usage.cachedTokens ?? 0 },
      output_tokens_details: { reasoning_tokens: usage.reasoningTokens ?? 0 },
    },
  };
}

function itemEvents(item: JsonRecord, output_index: number): JsonRecord[] {
  const event = (type: string, fields: JsonRecord): JsonRecord => ({
    type: `response.${type}`,
    output_index,
    ...fields,
  });
  const around = (empty: JsonRecord, events: JsonRecord[]): JsonRecord[] => [
    event("output_item.added", { item: { ...item, ...empty } }),
    ...events.map((inner) => ({ ...inner, item_id: item.id })),
    event("output_item.done", { item }),
  ];
  if (item.type === "function_call") {
    return around({ arguments: "", status: "in_progress" }, [
      event("function_call_arguments.delta", { delta: item.arguments }),
      event("function_call_arguments.done", { arguments: item.arguments, name: item.name }),
    ]);
  }
  const [list, partName, textName] = item.type === "message"
    ? ["content", "content_part", "output_text"]
    : ["summary", "reasoning_summary_part", "reasoning_summary_text"];
  const part = asRecord(asArray(item[list])[0]);
  const at = { [`${list}_index`]: 0, logprobs: part.logprobs };
  return around({ [list]: [] }, [
    event(`${partName}.added`, { ...at, part: { ...part, text: "" } }),
    ...toChunks(`${part.text}`).map((delta) => event(`${textName}.delta`, { ...at, delta })),
    event(`${textName}.done`, { ...at, text: part.text }),
    event(`${partName}.done`, { ...at, part }),
  ]);
}

function functionCalls(message: Message): JsonRecord[] {
  return partsOf(message, "tool_call").map((call, at) => ({
    type: "function_call",
    call_id: callIdOf(call, at),
    name: call.name,
    arguments: call.arguments || "{}",
  }));
}

function writeItems(message: Message): JsonRecord[] {
  const role = message.role === "tool" ? "user" : message.role;
  const parts = message.parts.flatMap(writePart);
  const isText = role === "assistant" || parts.every(({ type }) => type === "input_text");
  return [
    ...partsOf(message, "tool_result")
      .map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
    ...parts.length > 0 ? [{ role, content: isText ? messageText(message) : parts }] : [],
    ...functionCalls(message),
  ];
}

function writePart(part: Part): JsonRecord[] {
  if (part.type === "text") return [{ type: "input_text", text: part.text }];
  if (part.type === "image") return [{ type: "input_image", image_url: part.url }];
  if (part.type !== "file") return [];
  return part.url?.startsWith("data:")
    ? [{ type: "input_file", filename: part.name ?? "file", file_data: part.url }]
    : [{ type: "input_file", file_url: part.url }];
}
