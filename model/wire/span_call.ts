// Reads a model call from its span, in enough detail to send it or answer it again.
import { requestedModel } from "../compare/content.ts";
import type { SpanContext } from "../conventions/convention.ts";
import { OUTPUT_MESSAGES } from "../conventions/gen_ai.ts";
import { OUTPUT_VALUE } from "../conventions/open_inference.ts";
import { jsonAt, textAt } from "../conventions/values.ts";
import type { Part } from "../messages/message_parts.ts";
import type { Message } from "../messages/messages.ts";
import { callSettings } from "../reading/call_settings.ts";
import { fieldText, spanProvider, spanUsage } from "../reading/fields.ts";
import { inputMessages, outputMessages } from "../reading/span_messages.ts";
import type { Span } from "../span/span.ts";
import { asArray, asRecord, asString } from "../text/json.ts";
import type { FormatName, ModelRequest, Reply } from "./call.ts";
import { readSettings, readTools } from "./settings.ts";

/** The ids that OpenAI and Anthropic give to calls of the tools that they run themselves. */
const HOSTED_CALL = /^(?:srvtoolu|mcptoolu|ws|fs|ci|ig|mcp)_/;

export function spanRequest(span: Span): ModelRequest {
  const { settings = {}, tools = [] } = callSettings(span) ?? {};
  return {
    model: requestedModel(span) ?? fieldText(span, "model") ?? null,
    messages: inputMessages(span).map(withoutHostedCalls),
    settings: readSettings(settings),
    tools: readTools(tools),
  };
}

/**
 * Reads a span's reply, or returns `null` if it has none. `count` is how many answers were asked
 * for.
 */
export function spanReply(span: Span, context: SpanContext, count = 1): Reply | null {
  const { attributes } = span;
  const messages = outputMessages(span, context);
  if (messages.length === 0) return null;
  // The Responses API gives one answer as several items.
  const choices = count > 1
    ? messages
    : [{ ...messages.at(-1)!, parts: messages.flatMap(({ parts }) => parts) }];
  const recordedParts = asArray(jsonAt(attributes, OUTPUT_MESSAGES))
    .flatMap((message) => asArray(asRecord(message).parts)).map(asRecord);
  return {
    id: fieldText(span, "responseId") ??
      asString(asRecord(jsonAt(attributes, OUTPUT_VALUE)).id) ?? null,
    model: fieldText(span, "model") ?? null,
    choices: choices.map((choice) => withoutHostedCalls({ ...choice, role: "assistant" })),
    usage: spanUsage(span),
    signatures: recordedParts.filter(({ type, content }) => type === "reasoning" && content),
    citedTexts: recordedParts.filter(({ citations, annotations }) => citations ?? annotations),
  };
}

/** Removes the calls of tools that the provider ran itself, which the application must not run. */
export function withoutHostedCalls(message: Message): Message {
  if (message.role !== "assistant" && message.role !== "tool") return message;
  const answered = message.parts.flatMap((part) => part.type === "tool_result" ? [part.id] : []);
  const isHosted = (part: Part): boolean =>
    "id" in part &&
    (HOSTED_CALL.test(part.id ?? "") ||
      (message.role === "assistant" && answered.includes(part.id)));
  return message.parts.some(isHosted)
    ? { ...message, parts: message.parts.filter((part) => !isHosted(part)) }
    : message;
}

/** The API that a call went to. One that is not known is taken for OpenAI's, as most are. */
export function spanFormat(span: Span, responseId: string | null = null): FormatName {
  const provider = spanProvider(span) ?? "";
  if (provider.includes("anthropic")) return "anthropic";
  if (/gemini|google|gcp|vertex/.test(provider)) return "gemini";
  const isResponses = textAt(span.attributes, "openai.api.type") === "responses" ||
    fieldText(span, "provider")?.endsWith(".responses") || responseId?.startsWith("resp_");
  if (isResponses) return "responses";
  const model = provider ? "" : fieldText(span, "model") ?? "";
  return model.startsWith("claude") ? "anthropic" : model.startsWith("gemini") ? "gemini" : "chat";
}
