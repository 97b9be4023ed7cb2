// A model call in a form that is independent of any provider's API.
import type { Usage } from "../conventions/convention.ts";
import type { Part, ToolCallPart } from "../messages/message_parts.ts";
import type { Message } from "../messages/messages.ts";
import type { JsonRecord } from "../text/json.ts";

export interface ToolDefinition {
  name: string;
  description?: string;
  /** A JSON Schema. */
  parameters?: unknown;
}

/** What a model is asked with. What the caller did not set is absent. */
export interface Settings {
  temperature?: number;
  top_p?: number;
  top_k?: number;
  max_tokens?: number;
  frequency_penalty?: number;
  presence_penalty?: number;
  seed?: number;
  /** How many answers are asked for. */
  n?: number;
  stop?: string[];
  reasoning_effort?: string;
  /** Anthropic's own setting, as it is sent. */
  thinking?: unknown;
  parallel_tool_calls?: boolean;
  /** The earlier response that OpenAI is to go on from. */
  previous_response_id?: string;
  tool_choice?: "auto" | "none" | "required" | { name: string };
  /** The JSON Schema of the answer, or `true` for any JSON. */
  schema?: JsonRecord | true;
}

export interface ModelRequest {
  model: string | null;
  /** With the system prompt first. */
  messages: Message[];
  settings: Settings;
  tools: ToolDefinition[];
}

export interface Reply {
  id: string | null;
  model: string | null;
  /** One message for each answer that was asked for. */
  choices: Message[];
  usage: Usage | null;
  /**
   * For each piece of reasoning, the fields that its provider wants back with it, such as a
   * signature.
   */
  signatures?: JsonRecord[];
  /** The texts that cite sources, each with Anthropic's `citations` or OpenAI's `annotations`. */
  citedTexts?: JsonRecord[];
}

/**
 * Replaces a signature that was not recorded. Some SDKs refuse or rewrite reasoning that has none.
 */
export const NO_SIGNATURE = "bm90IHJlY29yZGVk";

/** A piece of a reply, as a response or one of its events gives it. */
export interface Delta {
  id?: unknown;
  model?: unknown;
  text?: unknown;
  reasoning?: unknown;
  /** Pieces with the same `key` belong to one call. */
  call?: { key: unknown; id?: unknown; name?: unknown; arguments?: unknown };
  finishReason?: unknown;
  usage?: Partial<Record<keyof Usage, unknown>>;
}

export type FormatName = "chat" | "responses" | "anthropic" | "gemini";
export type Provider = "openai" | "anthropic" | "gemini";

/** How one API writes a call. A request's `path` holds its query too. */
export interface WireFormat {
  name: FormatName;
  title: string;
  provider: Provider;
  /** Matches the paths that take its requests, under any base. */
  paths: RegExp;
  /** The path of a request, after the base URL that the provider's SDK would be given. */
  path(model: string, isStreamed: boolean): string;
  readRequest(body: JsonRecord, path: string): ModelRequest;
  isStreamed(body: JsonRecord, path: string): boolean;
  writeRequest(request: ModelRequest, isStreamed: boolean): JsonRecord;
  /** Reads a whole response, or one event of a stream. */
  readReply(json: JsonRecord): Delta[];
  writeReply(reply: Reply): JsonRecord;
  /** The events of a stream, in answer to the request `body`. */
  writeEvents(reply: Reply, body: JsonRecord): JsonRecord[];
  /** The data of the event that ends a stream, if the API has one. */
  lastData?: string;
  writeError(status: number, message: string): JsonRecord;
  /** Replaces each tool result in a request for which `textOf` returns a text. */
  replaceResults(
    body: JsonRecord,
    textOf: (id: unknown, name?: unknown) => string | undefined,
  ): void;
}

/** The parts of a message that have a type. */
export function partsOf<Type extends Part["type"]>(
  { parts }: Message,
  type: Type,
): (Part & { type: Type })[] {
  return parts.filter((part): part is Part & { type: Type } => part.type === type);
}

/** The sources that a reply's text cites, under the field that its provider has for them. */
export function sourcesOf(
  { citedTexts = [] }: Reply,
  text: unknown,
  field: "citations" | "annotations",
): unknown {
  return citedTexts.find(({ content }) => content === text)?.[field];
}

export function reasoningOf(message: Message): string {
  return partsOf(message, "reasoning").map(({ text }) => text).join("\n\n");
}

/** The id of a tool call, or one made from its place, for a sender that recorded none. */
export function callIdOf({ id }: ToolCallPart, index: number): string {
  return id ?? `call_rerun${index}`;
}

/**
 * Why a model stopped. It is inferred if it was not recorded, or if the provider says only "stop".
 */
export function finishOf(message: Message): string {
  const { finishReason = "stop" } = message;
  if (finishReason === "length" || finishReason === "content_filter") return finishReason;
  return partsOf(message, "tool_call").length > 0 ? "tool_calls" : "stop";
}

const MAX_CHUNKS = 32;

/** Splits a text into the chunks of a stream: its words, or runs of words if it is long. */
export function toChunks(text: string): string[] {
  const words = text.match(/\s*\S+|\s+/g) ?? [];
  const size = Math.ceil(words.length / MAX_CHUNKS);
  return Array.from(
    { length: Math.ceil(words.length / (size || 1)) },
    (_, at) => words.slice(at * size, (at + 1) * size).join(""),
  );
}

/** The media type and the base64 text of a `data:` URL. */
export function parseDataUrl(url: string | null): { mediaType: string; data: string } | undefined {
  const [head, mediaType] = /^data:([^;,]*);base64,/.exec(url ?? "") ?? [];
  return head ? { mediaType, data: url!.slice(head.length) } : undefined;
}

/** Returns `undefined` for an empty list, which some providers refuse. */
export function nonEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
