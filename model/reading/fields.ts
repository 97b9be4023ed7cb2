import type { Span } from "../span/span.ts";
import type { Field, Halt, SpanKind, SpanType, Usage } from "../conventions/convention.ts";
import { INPUT_MESSAGES, OPERATION } from "../conventions/gen_ai.ts";
import { langGraphPlace, thrownSignal } from "../conventions/lang_graph.ts";
import { isWorkflowStep } from "../conventions/mastra.ts";
import { SPAN_KIND } from "../conventions/open_inference.ts";
import { type FieldSources, firstAnswer, NOT_PROVIDERS, rulesOf } from "../conventions/registry.ts";
import { withPartsIncluded } from "../conventions/usage.ts";
import { textAt, toCount } from "../conventions/values.ts";
import { isEmbeddingWrapper } from "../conventions/vercel.ts";
import { textOf } from "../text/json.ts";

const REASONS_APART = /gemini|grok/i;

/** The attribute in which a span states a field. */
export function fieldKey(span: Span, field: Field): string | undefined {
  return rulesOf(span).fields.get(field)?.keys.find((key) => span.attributes.has(key));
}

/** What a convention's own reader makes of a field. See `FieldReader`. */
export function readField(span: Span, field: Field): unknown {
  const sources = rulesOf(span).fields.get(field);
  return sources && readWith(sources, span);
}

function readWith({ readers }: FieldSources, span: Span): unknown {
  for (const read of readers) {
    const value = read(span);
    if (value !== undefined) return value;
  }
}

export function fieldText(span: Span, field: Field): string | undefined {
  const sources = rulesOf(span).fields.get(field);
  if (sources === undefined) return undefined;
  const value = readWith(sources, span);
  if (value !== undefined) return value === null ? undefined : textOf(value) || undefined;
  for (const key of sources.keys) {
    const text = textAt(span.attributes, key);
    if (text && !(field === "provider" && NOT_PROVIDERS.has(text))) return text;
  }
}

/**
 * The number in the first of the field's attributes that has one. Two spellings of one count are
 * never added up.
 */
export function fieldNumber(span: Span, field: Field, read = toCount): number | null {
  const sources = rulesOf(span).fields.get(field);
  if (sources === undefined) return null;
  const own = readWith(sources, span);
  if (own !== undefined) return read(own);
  for (const key of sources.keys) {
    const value = read(span.attributes.get(key));
    if (value !== null) return value;
  }
  return null;
}

export function spanKind(span: Span): SpanKind {
  const kind = firstAnswer(span, (convention) => convention.kind?.(span));
  if (kind) return kind === "model" && isEmbeddingWrapper(span) ? "other" : kind;
  const isCall = fieldKey(span, "inputTokens") ?? fieldKey(span, "outputTokens") ??
    span.attributes.has(INPUT_MESSAGES);
  return isCall ? "model" : "other";
}

/**
 * What a span records, whichever SDK sent it. Token counts alone make it a model call.
 *
 * @example
 * spans.filter((span) => spanType(span) === "model");
 */
export function spanType(span: Span): SpanType {
  const kind = spanKind(span);
  if (kind !== "chain") return kind;
  if (isWorkflowStep(span)) return "node";
  const place = langGraphPlace(span);
  if (!place) return "other";
  if (place.node === undefined) return "run";
  return place.node === span.name && span.name !== "__start__" ? "node" : "other";
}

/** The tokens that a span states. On anything but a model call they repeat its children's. */
export function spanUsage(span: Span): Usage | null {
  const inputTokens = fieldNumber(span, "inputTokens");
  const outputTokens = fieldNumber(span, "outputTokens");
  if (inputTokens === null || outputTokens === null) {
    for (const convention of rulesOf(span).conventions) {
      const usage = convention.recoverUsage?.(span);
      const hasCount = usage && (usage.inputTokens ?? usage.outputTokens) !== null;
      if (hasCount) return withPartsIncluded(usage, null);
    }
    if (inputTokens === outputTokens) return null;
  }
  const stated: Usage = {
    inputTokens,
    outputTokens,
    cachedTokens: fieldNumber(span, "cachedTokens"),
    cacheWriteTokens: fieldNumber(span, "cacheWriteTokens"),
    reasoningTokens: fieldNumber(span, "reasoningTokens"),
  };
  const usage = firstAnswer(span, (convention) => convention.amendUsage?.(stated, span)) ?? stated;
  const total = fieldNumber(span, "totalTokens");
  return withPartsIncluded(withUnnamedReasoning(usage, total, span), total);
}

/**
 * Some APIs count reasoning apart from the output, and a sender may record it only as part of the
 * total.
 */
function withUnnamedReasoning(usage: Usage, total: number | null, span: Span): Usage {
  const rest = (total ?? 0) - (usage.inputTokens ?? Infinity) - (usage.outputTokens ?? Infinity);
  const isReasoning = rest > 0 && usage.reasoningTokens === null &&
    REASONS_APART.test(fieldText(span, "model") ?? "");
  return isReasoning ? { ...usage, reasoningTokens: rest } : usage;
}

/** How a span that has no error was cut short, where its SDK lets that be known. */
export function spanHalt(span: Span): Halt | undefined {
  if (thrownSignal(span) === "abort") return "stopped";
  return firstAnswer(span, (convention) => convention.halt?.(span));
}

/** Whether an agent's span says nothing of how its work went. */
export function hidesFailure(span: Span): boolean {
  return firstAnswer(span, (convention) => convention.hidesFailure?.(span)) ?? false;
}

/** The provider's id in lower case, without the API that some SDKs append (`openai.chat`). */
export function spanProvider(span: Span): string | undefined {
  return fieldText(span, "provider")?.toLowerCase().replace(
    /\.(chat|responses|completion|embedding|messages)$/,
    "",
  );
}

/** Whether a model call is an embedding, by its operation or by its names. */
export function isEmbedding({ name, attributes }: Span, model: string | undefined): boolean {
  const operation = textAt(attributes, OPERATION) ?? textAt(attributes, SPAN_KIND);
  return [operation, name, model].some((text = "") => /embed(?!ded)/i.test(text));
}

export function toolName(span: Span): string {
  return fieldText(span, "toolName") ?? span.name;
}
