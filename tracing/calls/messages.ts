// Turns a message of LangChain, OpenAI or Anthropic into one of OpenTelemetry's GenAI conventions.
// A part keeps the fields that only its provider has, such as a thought's signature or a cache
// mark, because the provider wants them back when the call is sent again.
import { type Fields, firstText, listOf, parseArguments, withoutEmpty } from "../fields.ts";
import { isMessage, type Message, toolCalls } from "../values/langchain_shapes.ts";
import { Tuple } from "../values/plain.ts";

/** A message in the GenAI shape, ready to be encoded. */
export interface GenAiMessage {
  role: string;
  parts: Tuple;
  name?: string;
}

const ROLES = new Map([["human", "user"], ["ai", "assistant"], ["function", "tool"]]);
/** LangChain repeats a message's tool calls among its content blocks. */
const TOOL_CALL_BLOCK =
  /^(?:tool_use|tool_call|tool_call_chunk|input_json_delta|functionCall|function_call)$/;
/** An item of OpenAI's Responses API that stands in a conversation without a role. */
const BARE_ITEM = /_|^(?:reasoning|compaction)$/;
const DATA_URL = /^data:([^;,]+);base64,/;
const RESULT = "tool_call_response";

/** Converts a message in any supported form to the GenAI shape. */
export function genAiMessage(given: unknown): GenAiMessage {
  const message = asMessage(given);
  if (!message.role && BARE_ITEM.test(message.type)) {
    const role = /_(?:output|response)$/.test(message.type) ? "tool" : "assistant";
    return { role, parts: new Tuple(blockParts(message)) };
  }
  const stated = message.role ?? message.type;
  const role = ROLES.get(stated) ?? stated;
  if (role === "tool") {
    const { tool_call_id: id, content: response, status } = message;
    const failure = status === "error" && { is_error: true };
    return { role, parts: new Tuple([{ type: RESULT, id, response, ...failure }]) };
  }
  const parts = partsOf(message);
  // Anthropic sends tool results as the user's.
  const onlyResults = parts.length > 0 && parts.every(({ type }) => type === RESULT);
  return { role: onlyResults ? "tool" : role, parts: new Tuple(parts), name: message.name };
}

/** The parts of a message's content, which is a string or a list of blocks. */
export function contentParts(content: unknown): Fields[] {
  return Array.isArray(content) ? content.flatMap(blockParts) : content ? blockParts(content) : [];
}

function asMessage(given: unknown): Fields {
  if (isMessage(given)) return given;
  if (typeof given === "string") return { type: "human", content: given };
  if (Array.isArray(given)) return { type: given[0], content: given[1] };
  return Object(given);
}

function partsOf(message: Fields): Fields[] {
  const { reasoning_content, reasoning, refusal, audio, function_call } =
    message.additional_kwargs ?? message;
  const calls: Fields[] = message.additional_kwargs
    ? toolCalls(message as Message)
    : listOf(message.tool_calls);
  if (calls.length === 0 && function_call) calls.push(function_call);
  const content = calls.length > 0 && Array.isArray(message.content)
    ? message.content.filter((block) => !TOOL_CALL_BLOCK.test(block?.type))
    : message.content;
  const parts = contentParts(content);
  const thought = reasoning_content ?? reasoning;
  if (thought && !parts.some(({ type }) => type === "reasoning")) {
    const block = typeof thought === "string" ? { reasoning: thought } : thought;
    parts.unshift(reasoningPart(block));
  }
  if (refusal) parts.push({ type: "refusal", content: refusal });
  if (audio) parts.push({ type: "audio", ...audio });
  return calls.length > 0 ? parts.concat(calls.map(toolCallPart)) : parts;
}

function blockParts(given: unknown): Fields[] {
  if (typeof given !== "object" || given === null) return [{ type: "text", content: given }];
  // LangChain numbers the blocks of a stream, to merge them.
  const { index: _, ...block }: Fields = given;
  switch (block.type) {
    case "message":
      return contentParts(block.content);
    case "reasoning":
    case "thinking":
      return [reasoningPart(block)];
    case "tool_use":
    case "tool_call":
    case "function_call":
    case "custom_tool_call":
      return [toolCallPart(block)];
    case "tool_result":
    case "function_call_output":
    case "custom_tool_call_output":
      return [toolResultPart(block)];
    default:
      return [textPart(block) ?? mediaPart(block) ?? block];
  }
}

function textPart({ type: _, text, ...rest }: Fields): Fields | undefined {
  return typeof text === "string"
    ? { type: "text", content: text, ...withoutEmpty(rest) }
    : undefined;
}

function reasoningPart(block: Fields): Fields {
  const { type: _, thinking, reasoning, text, summary, content, ...rest } = block;
  const pieces = [...listOf(summary), ...listOf(content)].map((piece) => piece.text);
  const thought = firstText(thinking, reasoning, text, content) ?? pieces.join("\n\n");
  return { type: "reasoning", content: thought, ...withoutEmpty(rest) };
}

function toolCallPart(call: Fields): Fields {
  const { name, arguments: text, args, input } = call.function ?? call.custom ?? call;
  return {
    type: "tool_call",
    id: call.call_id ?? call.id,
    name,
    arguments: text === undefined ? args ?? input : parseArguments(text),
    ...withoutEmpty({ cache_control: call.cache_control, extra_content: call.extra_content }),
  };
}

function toolResultPart(block: Fields): Fields {
  const { type: _, id: __, tool_use_id, call_id, content, output, ...rest } = block;
  return {
    type: RESULT,
    id: tool_use_id ?? call_id,
    response: content ?? output,
    ...withoutEmpty(rest),
  };
}

/** An image, a sound or a file that is given as base64 or by its address. */
function mediaPart(block: Fields): Fields | undefined {
  const { type, source, image_url: image, input_audio: sound, file, ...outer } = block;
  const inner = typeof image === "string" ? { url: image } : source ?? image ?? sound ?? file;
  // A search result has a `source` too. It holds no media, and nor do the other two cases.
  if (typeof inner === "string" || inner?.type === "text" || type === "redacted_thinking") {
    return undefined;
  }
  const { type: _, url, file_url, file_data, data, media_type, mime_type, mimeType, ...rest } = {
    ...outer,
    ...inner,
  };
  const address = firstText(url, file_url, file_data);
  const [prefix, embeddedType] = DATA_URL.exec(address ?? "") ?? [];
  const content = prefix ? address!.slice(prefix.length) : firstText(data, file_data);
  if (!content && !address) return undefined;
  const modality = /image|audio|video/.exec(type)?.[0] ?? "document";
  const mime = embeddedType ?? media_type ?? mime_type ?? mimeType;
  const body = content ? { type: "blob", content } : { type: "uri", uri: address };
  return { ...body, modality, mime_type: mime, ...withoutEmpty(rest) };
}
