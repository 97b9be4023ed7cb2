import { Tuple } from "../values/plain.ts";
import { finishReason, isMessage, type Message, toolCalls } from "./shapes.ts";

const ROLES = new Map([["human", "user"], ["ai", "assistant"], ["function", "tool"]]);
/** Providers repeat a message's tool calls among its content blocks. */
const TOOL_CALL_BLOCKS = /^(?:tool_use|tool_call|tool_call_chunk|input_json_delta|functionCall)$/;

/** Any of the forms that LangChain accepts for a message, with a message's fields. */
export function asMessage(given: unknown): Message {
  if (isMessage(given)) return given;
  if (typeof given === "string") return { type: "human", content: given };
  if (Array.isArray(given)) return { type: given[0], content: given[1] };
  return Object(given) as Message;
}

/** A message's role, as model APIs name it. */
export function roleOf({ type, role }: Message): string {
  const name = role ?? type;
  return ROLES.get(name) ?? name;
}

/** A message in OpenTelemetry's GenAI shape. */
export function genAiMessage(given: unknown): { role: string; parts: Tuple } {
  const message = asMessage(given);
  const { content, tool_call_id: id } = message;
  const role = roleOf(message);
  if (role === "tool") {
    return { role, parts: new Tuple([{ type: "tool_call_response", id, response: content }]) };
  }
  const reasoning = message.additional_kwargs?.reasoning_content;
  const parts = [
    ...reasoning && typeof reasoning === "string"
      ? [{ type: "reasoning", content: reasoning }]
      : [],
    ...Array.isArray(content) ? content.flatMap(blockParts) : content ? blockParts(content) : [],
    ...toolCalls(message).map(({ id, name, arguments: args }) => ({
      type: "tool_call",
      id,
      name,
      arguments: args,
    })),
  ];
  return { role, parts: new Tuple(parts) };
}

/** A model's reply in the GenAI shape. */
export function genAiReply(reply: Message): unknown {
  return { ...genAiMessage(reply), finish_reason: finishReason(reply) };
}

function blockParts(block: string | Record<string, unknown>): unknown[] {
  if (typeof block === "string") return [{ type: "text", content: block }];
  const { type, text, reasoning, thinking, image_url: image } = block;
  const thought = reasoning ?? thinking;
  const url = block.url ?? (image as { url?: string } | undefined)?.url ?? image;
  if (typeof thought === "string") return [{ type: "reasoning", content: thought }];
  if (typeof text === "string") return [{ type: "text", content: text }];
  if (typeof url === "string") return [{ type: "uri", modality: image ? "image" : type, uri: url }];
  return TOOL_CALL_BLOCKS.test(String(type)) ? [] : [block];
}

/** What a reply says of the call that made it. */
export interface ModelReport {
  model?: string;
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
}

/** Reads the model's name and token counts off a LangChain message or a provider's response. */
export function modelReport(reply: unknown): ModelReport {
  const { response_metadata: meta = reply, usage_metadata: counted } = Object(reply);
  const { model_name, model, modelName, usage: raw, tokenUsage } = Object(meta);
  const name = model_name ?? model ?? modelName;
  const usage = counted ?? tokenUsage ?? raw ?? {};
  const input = count(
    usage.input_tokens ?? usage.prompt_tokens ?? usage.promptTokens ?? usage.inputTokens,
  );
  // Anthropic counts these beside the input tokens; everyone else counts them in.
  const read = count(usage.cache_read_input_tokens) ?? 0;
  const written = count(usage.cache_creation_input_tokens) ?? 0;
  const details = usage.input_token_details ?? usage.prompt_tokens_details ??
    usage.input_tokens_details;
  return {
    model: typeof name === "string" && name !== "" ? name : undefined,
    inputTokens: input === undefined ? undefined : input + read + written,
    outputTokens: count(
      usage.output_tokens ?? usage.completion_tokens ?? usage.completionTokens ??
        usage.outputTokens,
    ),
    cachedTokens: read || count(details?.cache_read ?? details?.cached_tokens) || undefined,
    cacheWriteTokens: written || count(details?.cache_creation) || undefined,
  };
}

/** Two calls of one model, taken together. */
export function addReports(first: ModelReport, second: ModelReport): ModelReport {
  const total = { ...first };
  for (const key of ["inputTokens", "outputTokens", "cachedTokens", "cacheWriteTokens"] as const) {
    if (second[key] !== undefined) total[key] = (first[key] ?? 0) + second[key];
  }
  return total;
}

function count(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? value as number : undefined;
}
