import { asArray, asRecord, textOf } from "../text/json.ts";
import type { Part } from "../messages/message_parts.ts";
import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { Convention, SpanKind, Usage } from "./convention.ts";
import { requestMessages, responseMessages, responseUsage } from "./payloads.ts";
import { withDetails } from "./usage.ts";
import { entriesAt, indexed, jsonAt, messageList, textAt } from "./values.ts";

export const SPAN_KIND = "openinference.span.kind";
export const SESSION = "session.id";
export const INPUT_VALUE = "input.value";
export const OUTPUT_VALUE = "output.value";
export const INPUT_PREFIX = "llm.input_messages.";
export const OUTPUT_PREFIX = "llm.output_messages.";
const MODEL = "llm.model_name";
const ROLE = "message.role";
const SYSTEM = "llm.system";

const KINDS = new Map<unknown, SpanKind>([
  ["LLM", "model"],
  ["EMBEDDING", "model"],
  ["TOOL", "tool"],
  ["AGENT", "agent"],
  ["CHAIN", "chain"],
  ["RETRIEVER", "other"],
  ["RERANKER", "other"],
  ["GUARDRAIL", "other"],
  ["EVALUATOR", "other"],
  ["PROMPT", "other"],
]);

const SEARCHES: readonly unknown[] = ["RETRIEVER", "RERANKER"];

export const openInference: Convention = {
  keys: {
    model: [MODEL, "embedding.model_name"],
    provider: ["llm.provider", SYSTEM],
    inputTokens: ["llm.token_count.prompt"],
    outputTokens: ["llm.token_count.completion"],
    cachedTokens: ["llm.token_count.prompt_details.cache_read"],
    cacheWriteTokens: ["llm.token_count.prompt_details.cache_write"],
    reasoningTokens: ["llm.token_count.completion_details.reasoning"],
    totalTokens: ["llm.token_count.total"],
    audioInputTokens: ["llm.token_count.prompt_details.audio"],
    audioOutputTokens: ["llm.token_count.completion_details.audio"],
    cost: ["llm.cost.total"],
    finishReason: ["llm.finish_reason"],
    tags: ["tag.tags"],
    agentName: ["agent.name"],
    toolName: ["tool.name"],
    toolCallId: ["tool_call.id", "tool.id"],
    input: [INPUT_VALUE],
    output: [OUTPUT_VALUE],
    rawUsage: [OUTPUT_VALUE],
    settings: ["llm.invocation_parameters"],
  },
  metadata: ({ attributes }) => entriesAt(attributes, "metadata"),
  kind({ attributes, droppedAttributes }) {
    const kind = KINDS.get(attributes.get(SPAN_KIND));
    // Some instrumentations set the kind last, so it is among the attributes that are lost.
    return kind ?? (droppedAttributes > 0 && attributes.has(MODEL) ? "model" : undefined);
  },
  recoverUsage: (span) => span.droppedAttributes > 0 ? rawUsage(span) : undefined,
  amendUsage: withCacheWrites,
  isSearch: ({ attributes }) => SEARCHES.includes(attributes.get(SPAN_KIND)),
  inputMessages(span) {
    const flat = flattened(span, INPUT_PREFIX, "user");
    // Anthropic's are flattened without the system prompt, the images and all but one tool result.
    if (flat && isWhole(span, flat) && span.attributes.get(SYSTEM) !== "anthropic") return flat;
    const raw = requestMessages(jsonAt(span.attributes, INPUT_VALUE));
    return raw && raw.length >= (flat?.length ?? 0) ? raw : flat ?? prompts(span);
  },
  outputMessages(span) {
    const flat = flattened(span, OUTPUT_PREFIX, "assistant");
    const raw = responseMessages(jsonAt(span.attributes, OUTPUT_VALUE));
    if (!flat || !raw) return flat ?? raw ?? completions(span);
    // Flattening often leaves out reasoning, and the tools that the provider ran.
    const gain = partCount(raw) - partCount(flat);
    return gain > 0 || (gain === 0 && !isWhole(span, flat)) ? raw : flat;
  },
};

/**
 * Whether the flattened messages are complete. They are the first attributes to be dropped at the
 * limit, while the raw value stays. LangChain's also lack the ids that tie a result to its call,
 * and omit the tool calls of a message that has a list of parts.
 */
function isWhole(span: Span, flat: readonly Message[]): boolean {
  return span.droppedAttributes === 0 &&
    flat.every(({ parts }) => parts.length > 0 && parts.every(isWholePart));
}

function isWholePart(part: Part): boolean {
  // A tool that the provider ran is flattened to its type alone.
  return !("id" in part) || (Boolean(part.id) && !("arguments" in part && !part.arguments));
}

function partCount(messages: readonly Message[]): number {
  return messages.reduce((count, { parts }) => count + parts.length, 0);
}

/** Claude's cache writes cost extra, and only LangChain's raw response has their count. */
function withCacheWrites(usage: Usage, span: Span): Usage | undefined {
  const lacksThem = usage.cacheWriteTokens === null && span.scope.name.endsWith("langchain") &&
    textAt(span.attributes, MODEL)?.includes("claude");
  return lacksThem ? withDetails(usage, rawUsage(span)) : undefined;
}

function rawUsage({ attributes }: Span): Usage | undefined {
  return responseUsage(jsonAt(attributes, OUTPUT_VALUE));
}

/** The prompts of a text completion. If none was recorded, the filled-in template is used. */
function prompts({ attributes }: Span): Message[] | undefined {
  const texts = [
    ...asArray(jsonAt(attributes, "llm.prompts")),
    ...indexed(attributes, "llm.prompts.").map((item) => item["prompt.text"]),
  ];
  if (texts.length > 0) return messageList(texts, "user");
  const template = textAt(attributes, "llm.prompt_template.template");
  if (!template || attributes.get(SPAN_KIND) !== "LLM") return undefined;
  const values = asRecord(jsonAt(attributes, "llm.prompt_template.variables"));
  const fill = (mark: string, name: string): string =>
    Object.hasOwn(values, name) ? textOf(values[name]) : mark;
  return messageList(template.replace(/\{(\w+)\}/g, fill), "user");
}

function completions({ attributes }: Span): Message[] | undefined {
  const texts = indexed(attributes, "llm.choices.").map((item) => item["completion.text"]);
  return messageList(texts, "assistant");
}

/** Whether the attribute limit cut off the latest input messages, and no raw request has them. */
export function lostLatestMessages({ attributes, droppedAttributes }: Span): boolean {
  if (droppedAttributes === 0 || attributes.has(INPUT_VALUE)) return false;
  return [...attributes.keys()].at(-1)?.startsWith(INPUT_PREFIX) ?? false;
}

function flattened(span: Span, prefix: string, role: "user" | "assistant"): Message[] | undefined {
  const items = indexed(span.attributes, prefix).map((item, index, all) => {
    // The OpenAI Agents SDK's reasoning is the one message of a conversation that has no role.
    const isReasoning = !(ROLE in item) && index > 0 && ROLE in all[0];
    const contents = indexed(item, "message.contents.").map((part) => ({
      type: isReasoning ? "reasoning" : part["message_content.type"],
      text: part["message_content.text"],
      url: part["message_content.image.image.url"],
    })).filter(({ type }) => type !== "tool_use"); // It is among the tool calls too.
    const callId = item["message.tool_call_id"];
    const stated = isReasoning && contents.length > 0 ? "assistant" : item[ROLE];
    const name = item["message.function_call_name"];
    return {
      role: callId && stated === "user" ? "tool" : stated,
      name: item["message.name"],
      content: contents.length > 0 ? contents : item["message.content"] ?? "",
      tool_call_id: callId,
      function_call: name && { name, arguments: item["message.function_call_arguments_json"] },
      tool_calls: indexed(item, "message.tool_calls.").map((call) => ({
        id: call["tool_call.id"],
        name: call["tool_call.function.name"],
        arguments: call["tool_call.function.arguments"],
      })),
    };
  });
  return items.length > 0 ? messageList(items, role) : undefined;
}
