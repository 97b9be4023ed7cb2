import {
  asArray,
  asRecord,
  asString,
  isRecord,
  type JsonRecord,
  parseJson,
  textOf,
} from "../text/json.ts";

export interface TextPart {
  type: "text" | "reasoning";
  text: string;
}

export interface ToolCallPart {
  type: "tool_call";
  id: string | null;
  name: string;
  /** JSON text as a rule, but whatever the model wrote. */
  arguments: string;
}

export interface ToolResultPart {
  type: "tool_result";
  id: string | null;
  name: string | null;
  /** JSON or plain text. */
  result: string;
  failed: boolean;
}

export interface MediaPart {
  type: "image" | "file";
  mediaType: string | null;
  /** A `data:` URL for embedded content, else the address as it was sent, which is untrusted. */
  url: string | null;
  name: string | null;
}

export type Part = TextPart | ToolCallPart | ToolResultPart | MediaPart;

/** The parts of a message's content: a string, one part or a list, in any SDK's shape. */
export function readParts(content: unknown): Part[] {
  if (content === null || content === undefined) return [];
  if (!Array.isArray(content)) return readPart(content);
  return content.length === 1 ? readPart(content[0]) : content.flatMap(readPart);
}

function readPart(part: unknown): Part[] {
  if (!isRecord(part)) return textPart("text", part);
  switch (part.type) {
    case "text":
    case "input_text":
    case "output_text":
    case "summary_text":
    case "reasoning_text":
    case "refusal":
      return textPart("text", part.text ?? part.content ?? part.refusal);
    case "reasoning":
    case "thinking":
    case "redacted_thinking":
      return reasoningPart(part.text ?? part.thinking ?? part.reasoning ?? part.content, part);
    case "tool_call":
    case "tool-call":
    case "tool_use":
    case "toolUse":
    case "function_call":
    case "custom_tool_call":
    case "server_tool_use":
    case "server_tool_call":
    case "mcp_tool_use":
      return [toolCallPart(part)];
    case "tool_call_response":
    case "tool-result":
    case "tool_result":
      return toolResultParts(part);
    case "tool_approval_request":
    case "tool-approval-request":
    case "anthropic_redacted_thinking":
      return []; // Nothing to read: a request only points to the call beside it.
    case undefined:
      return untypedPart(part);
    default:
      return otherPart(part, textOf(part.type));
  }
}

/** Providers give each tool of their own its own types, such as `web_search_call`. */
function otherPart(part: JsonRecord, type: string): Part[] {
  if (/_(tool_result|call_(output|result|response))$/.test(type)) return toolResultParts(part);
  if (type.endsWith("_call")) return hostedCallParts(part, type.slice(0, -"_call".length));
  return /image|file|blob|binary|audio|video|document|uri|media/.test(type)
    ? [mediaPart(part)]
    : textPart("text", part);
}

/** A call that OpenAI ran itself holds its result, if that was asked for. */
function hostedCallParts(item: JsonRecord, tool: string): Part[] {
  const { action, queries, code, operation, revised_prompt: prompt } = item;
  const input = action ?? operation ?? (queries || code || prompt ? { queries, code, prompt } : "");
  const call = toolCallPart({ name: tool, input, ...item });
  if (tool === "image_generation" && item.result) {
    return [call, mediaPart({ type: "image", data: item.result })];
  }
  const result = item.error ?? item.output ?? item.results ?? item.outputs;
  if (result === undefined || result === null) return [call];
  const failed = Boolean(item.error) || item.status === "failed";
  return [call, ...toolResultParts({ id: call.id, name: call.name, result, failed })];
}

/** Gemini, Bedrock and Genkit name a part by its only key. */
function untypedPart(part: JsonRecord): Part[] {
  const call = part.functionCall ?? part.function_call ?? part.toolUse ?? part.toolRequest;
  if (call) return [toolCallPart(call)];
  const result = part.functionResponse ?? part.function_response ?? part.toolResult ??
    part.toolResponse;
  if (result) return toolResultParts(asRecord(result));
  const media = part.inlineData ?? part.inline_data ?? part.fileData ?? part.file_data ??
    part.media;
  if (media) return [mediaPart(asRecord(media))];
  const thought = asRecord(part.reasoningContent);
  if (part.reasoningContent) {
    return textPart("reasoning", asRecord(thought.reasoningText).text ?? thought.text);
  }
  if (typeof part.reasoning === "string") return textPart("reasoning", part.reasoning);
  return textPart(part.thought ? "reasoning" : "text", asString(part.text ?? part.content) ?? part);
}

export function textPart(type: TextPart["type"], text: unknown): TextPart[] {
  return text === null || text === undefined || text === "" ? [] : [{ type, text: textOf(text) }];
}

function reasoningPart(text: unknown, part: JsonRecord): Part[] {
  if (typeof text === "string") return textPart("reasoning", text);
  const pieces = [...asArray(part.summary), ...asArray(text)];
  return pieces.flatMap((piece) => textPart("reasoning", asString(asRecord(piece).text)));
}

function callId(part: JsonRecord): string | null {
  const id = part.call_id ?? part.callId ?? part.toolCallId ?? part.tool_call_id ??
    part.tool_use_id ??
    part.toolUseId ?? part.ref ?? part.id;
  return asString(id) ?? null;
}

export function toolCallPart(value: unknown): ToolCallPart {
  const call = asRecord(typeof value === "string" ? parseJson(value) : value);
  const target = isRecord(call.function) ? call.function : call;
  return {
    type: "tool_call",
    id: callId(call),
    name: asString(target.name ?? target.toolName) ?? "",
    arguments: textOf(
      // Of a stream from Anthropic, LangChain keeps the arguments as they came.
      (target.partial_json || null) ?? target.arguments ?? target.args ?? target.input ??
        target.server_tool_call ?? "",
    ),
  };
}

/** A tool's result, followed by any images and files that it holds. */
export function toolResultParts(part: JsonRecord): Part[] {
  let value: unknown = part.response ?? part.result ?? part.output ?? part.content ??
    part.server_tool_call_response ?? "";
  let failed = [part.is_error, part.isError, part.failed].includes(true) || part.status === "error";
  if (isRecord(value) && /^((error-)?(text|json)|content)$/.test(asString(value.type) ?? "")) {
    failed ||= textOf(value.type).startsWith("error");
    value = "value" in value ? value.value : asString(value.text) ?? value;
  }
  if ("toolUseId" in part) value = onlyBlock(value) ?? value;
  const id = callId(part);
  const name = asString(part.name ?? part.toolName) ?? null;
  if (!isContentList(value)) {
    return [{ type: "tool_result", id, name, result: textOf(value ?? ""), failed }];
  }
  const parts = value.flatMap(contentPart);
  const result = parts.flatMap((item) => "text" in item ? item.text : []).join("\n");
  return [
    { type: "tool_result", id, name, result, failed },
    ...parts.filter((item) => "url" in item),
  ];
}

/** Bedrock wraps a tool's result as `[{ json }]`, or as `[{ text }]`. */
function onlyBlock(value: unknown): unknown {
  const [block, ...more] = asArray(value).map(asRecord);
  const isLone = block && more.length === 0 && Object.keys(block).length === 1;
  return isLone ? block.json ?? asString(block.text) : undefined;
}

function contentPart(item: JsonRecord): Part[] {
  return typeof item.text === "string" ? textPart("text", item.text) : [mediaPart(item)];
}

/** Tells content blocks from a tool's own data, such as a listing with `"type": "file"` rows. */
function isContentList(value: unknown): value is JsonRecord[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => {
    const { type, text } = asRecord(item);
    if (type === "text" || type === "input_text") return typeof text === "string";
    return /image|media|-data$/.test(asString(type) ?? "") && isEmbedded(mediaPart(item));
  });
}

function isEmbedded(part: MediaPart): boolean {
  return part.url?.startsWith("data:") ?? false;
}

const IMAGE_SIGNATURES = { iVBORw0KGgo: "png", "/9j/": "jpeg", R0lGOD: "gif", UklGR: "webp" };

function mediaPart(part: JsonRecord): MediaPart {
  const inner = [part.image_url, part.source, part.file, part.input_audio, part.image, part.data];
  const source = { ...part, ...asRecord(inner.find(isRecord)) };
  const address = [source.url, source.uri, source.image_url, source.fileUri, source.file_url];
  const content = [source.data, source.content, source.image, source.file_data, source.base64];
  let url = asString([...address, ...content].find(asString)) ?? null;
  let mediaType = asString(
    source.mediaType ?? source.mime_type ?? source.media_type ?? source.mimeType ??
      source.contentType,
  );
  if (url && !address.includes(url) && !/^[a-z][a-z\d+.-]{0,20}:/i.test(url)) {
    // The AI SDK sends `image/*`, or no type, for an image given as bytes.
    const format = Object.entries(IMAGE_SIGNATURES).find(([start]) => url?.startsWith(start))?.[1];
    if (format && !/\/\w/.test(mediaType ?? "")) mediaType = `image/${format}`;
    url = `data:${mediaType ?? "application/octet-stream"};base64,${url}`;
  }
  mediaType = url?.match(/^data:([^;,]{1,100})/)?.[1] ?? mediaType;
  const isImage = [part.type, part.modality, mediaType].some((hint) =>
    asString(hint)?.includes("image")
  );
  const name = asString(source.filename ?? source.name ?? source.file_id) ?? null;
  return { type: isImage ? "image" : "file", mediaType: mediaType ?? null, url, name };
}
