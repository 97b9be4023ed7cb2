// OpenAI's Chat Completions, which many other providers also speak.
import type { Usage } from "../conventions/convention.ts";
import { messageList } from "../conventions/values.ts";
import type { Part } from "../messages/message_parts.ts";
import { type Message, messageText } from "../messages/messages.ts";
import { asArray, asRecord, asString, type JsonRecord } from "../text/json.ts";
import {
  callIdOf,
  type Delta,
  finishOf,
  nonEmpty,
  partsOf,
  reasoningOf,
  type Reply,
  toChunks,
  type WireFormat,
} from "./call.ts";
import { readSettings, readTools } from "./settings.ts";

export const openAiChat: WireFormat = {
  name: "chat",
  title: "OpenAI Chat",
  provider: "openai",
  paths: /\/chat\/completions(?:\?|$)/,
  path: () => "/chat/completions",
  isStreamed: ({ stream }) => stream === true,
  lastData: "[DONE]",

  readRequest: (body) => ({
    model: asString(body.model) ?? null,
    messages: messageList(body.messages, "user") ?? [],
    settings: readSettings(body),
    tools: readTools(body.tools),
  }),

  writeRequest({ model, messages, settings, tools }, isStreamed) {
    const { max_tokens, schema, tool_choice: choice, ...rest } = settings;
    const { top_k: _, thinking: __, previous_response_id: ___, ...shared } = rest;
    return {
      model,
      messages: messages.flatMap(writeMessage),
      tools: nonEmpty(tools.map((tool) => ({ type: "function", function: tool }))),
      tool_choice: typeof choice === "object" ? { type: "function", function: choice } : choice,
      response_format: schema === true
        ? { type: "json_object" }
        : schema && { type: "json_schema", json_schema: { name: "answer", schema } },
      max_completion_tokens: max_tokens,
      ...shared,
      ...isStreamed && { stream: true, stream_options: { include_usage: true } },
    };
  },

  readReply({ id, model, choices, usage }) {
    const { delta, message = delta, finish_reason } = asRecord(asArray(choices)[0]);
    const { content, refusal, reasoning_content, reasoning, tool_calls } = asRecord(message);
    const counts = asRecord(usage);
    return [
      { id, model, reasoning: reasoning_content ?? reasoning, text: content ?? refusal },
      ...asArray(tool_calls).map(asRecord).map((call, at): Delta => ({
        call: { key: call.index ?? call.id ?? at, id: call.id, ...asRecord(call.function) },
      })),
      {
        finishReason: finish_reason,
        usage: {
          inputTokens: counts.prompt_tokens,
          outputTokens: counts.completion_tokens,
          cachedTokens: asRecord(counts.prompt_tokens_details).cached_tokens,
          reasoningTokens: asRecord(counts.completion_tokens_details).reasoning_tokens,
        },
      },
    ];
  },

  writeReply: (reply) => ({
    ...headOf(reply, "chat.completion"),
    choices: reply.choices.map((message, index) => ({
      index,
      message: {
        ...assistantMessage(message),
        refusal: null,
        reasoning_content: reasoningOf(message) || undefined,
      },
      logprobs: null,
      finish_reason: finishOf(message),
    })),
    usage: reply.usage ? writeUsage(reply.usage) : undefined,
  }),

  writeEvents(reply, body) {
    const head = headOf(reply, "chat.completion.chunk");
    const chunks = reply.choices.flatMap((message, index) =>
      [
        { role: "assistant", content: "" },
        ...toChunks(reasoningOf(message)).map((reasoning_content) => ({ reasoning_content })),
        ...toChunks(messageText(message, "")).map((content) => ({ content })),
        ...toolCalls(message).flatMap((call, index) => [
          { tool_calls: [{ index, ...call, function: { ...call.function, arguments: "" } }] },
          { tool_calls: [{ index, function: { arguments: call.function.arguments } }] },
        ]),
        {},
      ].map((delta, at, { length }) => ({
        ...head,
        choices: [{ index, delta, finish_reason: at === length - 1 ? finishOf(message) : null }],
      }))
    );
    return reply.usage && asRecord(body.stream_options).include_usage
      ? [...chunks, { ...head, choices: [], usage: writeUsage(reply.usage) }]
      : chunks;
  },

  writeError: (status, message) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", code: null },
  }),

  replaceResults({ messages }, textOf) {
    for (const message of asArray(messages).map(asRecord)) {
      if (message.role === "tool") {
        message.content = textOf(message.tool_call_id) ?? message.content;
      }
    }
  },
};

function headOf({ id, model }: Reply, object: string): JsonRecord {
  return { id: id ?? "chatcmpl-rerun", object, created: Math.floor(Date.now() / 1000), model };
}

function writeUsage(usage: Usage): JsonRecord {
  const [input, output] = [usage.inputTokens ?? 0, usage.outputTokens ?? 0];
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: usage.cachedTokens ?? 0 },
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens ?? 0 },
  };
}

function toolCalls(message: Message): { id: string; type: string; function: JsonRecord }[] {
  return partsOf(message, "tool_call").map((call, at) => ({
    id: callIdOf(call, at),
    type: "function",
    function: { name: call.name, arguments: call.arguments || "{}" },
  }));
}

function assistantMessage(message: Message): JsonRecord {
  const calls = nonEmpty(toolCalls(message));
  const content = messageText(message, "") || (calls ? null : "");
  return { role: "assistant", content, tool_calls: calls };
}

function writeMessage(message: Message): JsonRecord[] {
  if (message.role === "assistant") return [assistantMessage(message)];
  const results = partsOf(message, "tool_result")
    .map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result }));
  const parts = message.parts.flatMap(writePart);
  if (parts.length === 0 && results.length > 0) return results;
  const content = parts.every(({ type }) => type === "text") ? messageText(message) : parts;
  return [...results, { role: message.role === "system" ? "system" : "user", content }];
}

function writePart(part: Part): JsonRecord[] {
  if (part.type === "text") return [{ type: "text", text: part.text }];
  if (part.type === "image") return [{ type: "image_url", image_url: { url: part.url } }];
  if (part.type !== "file") return [];
  return [{ type: "file", file: { filename: part.name ?? "file", file_data: part.url } }];
}
