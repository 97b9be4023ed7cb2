// Anthropic's Messages API.
import { readUsage } from "../conventions/usage.ts";
import { messageList, withSystem } from "../conventions/values.ts";
import type { Part } from "../messages/message_parts.ts";
import { messageText } from "../messages/messages.ts";
import { asArray, asRecord, asString, type JsonRecord, parseJson, textOf } from "../text/json.ts";
import {
  callIdOf,
  type Delta,
  finishOf,
  NO_SIGNATURE,
  nonEmpty,
  parseDataUrl,
  partsOf,
  type Reply,
  sourcesOf,
  toChunks,
  type WireFormat,
} from "./call.ts";
import { readSettings, readTools } from "./settings.ts";

/** The API demands a limit, and a call that was recorded elsewhere may have none. */
const DEFAULT_MAX_TOKENS = 4096;

const STOP_REASONS: Record<string, string> = {
  stop: "end_turn",
  tool_calls: "tool_use",
  length: "max_tokens",
  content_filter: "refusal",
};

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const anthropic: WireFormat = {
  name: "anthropic",
  title: "Anthropic",
  provider: "anthropic",
  paths: /\/v1\/messages(?:\?|$)/,
  path: () => "/v1/messages",
  isStreamed: ({ stream }) => stream === true,

  readRequest: (body) => ({
    model: asString(body.model) ?? null,
    messages: [...withSystem(body.system), ...messageList(body.messages, "user") ?? []],
    settings: readSettings(body),
    tools: readTools(body.tools),
  }),

  writeRequest({ model, messages, settings, tools }, isStreamed) {
    const { schema, tool_choice: choice, reasoning_effort: effort } = settings;
    const format = typeof schema === "object" ? { type: "json_schema", schema } : undefined;
    const system = messages.filter(({ role }) => role === "system");
    return {
      model,
      max_tokens: settings.max_tokens ?? DEFAULT_MAX_TOKENS,
      system: system.map((message) => messageText(message)).join("\n\n") || undefined,
      // The API joins neighbouring messages of one role, such as the results of parallel tools.
      messages: messages.filter(({ role }) => role !== "system").map(({ role, parts }) => ({
        role: role === "assistant" ? role : "user",
        content: parts.flatMap(writeBlock),
      })),
      tools: nonEmpty(
        tools.map(({ parameters = { type: "object" }, ...tool }) => ({
          ...tool,
          input_schema: parameters,
        })),
      ),
      tool_choice: typeof choice === "object"
        ? { type: "tool", ...choice }
        : choice && { type: choice === "required" ? "any" : choice },
      output_config: format || effort ? { format, effort } : undefined,
      thinking: settings.thinking,
      temperature: settings.temperature,
      top_p: settings.top_p,
      top_k: settings.top_k,
      stop_sequences: settings.stop,
      stream: isStreamed || undefined,
    };
  },

  readReply(json) {
    const { type, index, content_block: started } = json;
    const delta = asRecord(json.delta);
    if (type === "content_block_start") {
      return [readBlock({ ...asRecord(started), input: "" }, index)];
    }
    if (type === "content_block_delta") {
      return "partial_json" in delta
        ? [{ call: { key: index, arguments: delta.partial_json } }]
        : [readBlock(delta, index)];
    }
    const { id, model, content, usage, stop_reason = delta.stop_reason } = asRecord(
      json.message ?? json,
    );
    const counts = asRecord(usage);
    const stated = { inputTokens: counts.input_tokens, outputTokens: counts.output_tokens };
    return [
      ...asArray(content).map(asRecord).map(readBlock),
      { id, model, finishReason: stop_reason, usage: readUsage(counts) ?? stated },
    ];
  },

  writeReply,

  writeEvents(reply) {
    const { content, stop_reason, usage, ...head } = writeReply(reply);
    const started = { ...head, content: [], stop_reason: null };
    return [
      {
        type: "message_start",
        message: { ...started, usage: { ...asRecord(usage), output_tokens: 0 } },
      },
      ...(content as JsonRecord[]).flatMap(blockEvents),
      { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage },
      { type: "message_stop" },
    ];
  },

  writeError: (status, message) => ({
    type: "error",
    error: {
      type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"),
      message,
    },
  }),

  replaceResults({ messages }, textOf) {
    const blocks = asArray(messages).flatMap((message) => asArray(asRecord(message).content));
    for (const block of blocks.map(asRecord)) {
      if (block.type === "tool_result") block.content = textOf(block.tool_use_id) ?? block.content;
    }
  },
};

function readBlock({ type, text, thinking, id, name, input }: JsonRecord, key: unknown): Delta {
  return type === "tool_use"
    ? { call: { key, id, name, arguments: textOf(input) } }
    : { text, reasoning: thinking };
}

function writeReply(reply: Reply): JsonRecord {
  const { id, model, choices: [message], usage, signatures = [] } = reply;
  const [read, written] = [usage?.cachedTokens ?? 0, usage?.cacheWriteTokens ?? 0];
  return {
    id: id ?? "msg_rerun",
    type: "message",
    role: "assistant",
    model,
    content: [
      ...partsOf(message, "reasoning").map(({ text }, at) => ({
        type: "thinking",
        thinking: text,
        signature: signatures[at]?.signature ?? NO_SIGNATURE,
      })),
      ...message.parts.flatMap(writeBlock)
        .map((block) =>
          block.type === "text"
            ? { ...block, citations: sourcesOf(reply, block.text, "citations") ?? null }
            : block
        ),
    ],
    stop_reason: STOP_REASONS[finishOf(message)],
    stop_sequence: null,
    usage: {
      input_tokens: Math.max(0, (usage?.inputTokens ?? 0) - read - written),
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      output_tokens: usage?.outputTokens ?? 0,
    },
  };
}

function blockEvents(block: JsonRecord, index: number): JsonRecord[] {
  const field = block.type === "thinking" ? "thinking" : "text";
  const isCall = block.type === "tool_use";
  const deltas: JsonRecord[] = isCall
    ? [{ type: "input_json_delta", partial_json: textOf(block.input) }]
    : toChunks(`${block[field]}`).map((piece) => ({ type: `${field}_delta`, [field]: piece }));
  if (block.signature) deltas.push({ type: "signature_delta", signature: block.signature });
  const empty = isCall
    ? { input: {} }
    : { [field]: "", ...block.thinking ? { signature: "" } : {} };
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

function writeBlock(part: Part, at: number): JsonRecord[] {
  if (part.type === "tool_call") {
    const input = asRecord(parseJson(part.arguments));
    return [{ type: "tool_use", id: callIdOf(part, at), name: part.name, input }];
  }
  if (part.type === "tool_result") {
    const { id, result, failed } = part;
    return [{
      type: "tool_result",
      tool_use_id: id,
      content: result,
      is_error: failed || undefined,
    }];
  }
  if (!("url" in part)) return part.type === "text" ? [{ type: "text", text: part.text }] : [];
  const inline = parseDataUrl(part.url);
  const source = inline
    ? { type: "base64", media_type: inline.mediaType, data: inline.data }
    : { type: "url", url: part.url };
  return [{ type: part.type === "image" ? "image" : "document", source }];
}
