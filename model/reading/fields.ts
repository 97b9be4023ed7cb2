import type { Span } from "../span/span.ts";
import { anthropic, withCachedInput } from "../conventions/anthropic.ts";
import type {
  Convention,
  Field,
  Halt,
  SpanKind,
  SpanType,
  Usage,
} from "../conventions/convention.ts";
import { genAi, INPUT_MESSAGES } from "../conventions/gen_ai.ts";
import { genAiEvents } from "../conventions/gen_ai_events.ts";
import { langGraph, langGraphPlace } from "../conventions/lang_graph.ts";
import { isWorkflowStep, mastra } from "../conventions/mastra.ts";
import { nodestep } from "../conventions/nodestep.ts";
import { nooa } from "../conventions/nooa.ts";
import { openInference } from "../conventions/open_inference.ts";
import { openLlmetry } from "../conventions/open_llmetry.ts";
import { pydanticAi } from "../conventions/pydantic_ai.ts";
import { textAt, toAmount, toCount } from "../conventions/values.ts";
import { isEmbeddingWrapper, vercel } from "../conventions/vercel.ts";

/** A convention that refines another stands before it. */
export const CONVENTIONS: readonly Convention[] = [
  nodestep,
  mastra,
  openLlmetry,
  genAi,
  nooa,
  openInference,
  vercel,
  pydanticAi,
  anthropic,
  langGraph,
  genAiEvents,
];

const KEYS = {} as Record<Field, string[]>;
// The standard's names come first: they are the commonest, and win over an older spelling.
for (const { keys } of new Set([genAi, ...CONVENTIONS])) {
  for (const [field, names] of Object.entries(keys)) (KEYS[field as Field] ??= []).push(...names);
}

const AMENDMENTS = new Map(
  CONVENTIONS.flatMap(({ amendUsage = {} }) => Object.entries(amendUsage)),
);

/** The attribute in which a span states a field. */
export function fieldKey({ attributes }: Span, field: Field): string | undefined {
  for (const key of KEYS[field]) if (attributes.has(key)) return key;
}

export function fieldText({ attributes }: Span, field: Field): string | undefined {
  for (const key of KEYS[field]) {
    const text = attributes.has(key) && textAt(attributes, key);
    if (text) return text;
  }
}

/** The first spelling that holds a number: two spellings of one count are never added up. */
function fieldNumber({ attributes }: Span, field: Field, read = toCount): number | null {
  for (const key of KEYS[field]) {
    const value = read(attributes.get(key));
    if (value !== null) return value;
  }
  return null;
}

export function spanKind(span: Span): SpanKind {
  for (const convention of CONVENTIONS) {
    const kind = convention.kind?.(span);
    if (kind) return kind === "model" && isEmbeddingWrapper(span) ? "other" : kind;
  }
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
    for (const convention of CONVENTIONS) {
      const usage = convention.recoverUsage?.(span);
      if (usage && (usage.inputTokens ?? usage.outputTokens) !== null) return usage;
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
  const usage = AMENDMENTS.get(span.scope.name)?.(stated, span) ?? stated;
  // Parts larger than their total show that the sender counted them apart.
  const cached = (usage.cachedTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  return cached > (usage.inputTokens ?? cached) ? withCachedInput(usage) : usage;
}

/** How a span that has no error was cut short, where its SDK lets that be known. */
export function spanHalt(span: Span): Halt | undefined {
  for (const convention of CONVENTIONS) {
    const halt = convention.halt?.(span);
    if (halt) return halt;
  }
}

/** The cost in US dollars that the sender worked out. */
export function statedCost(span: Span): number | null {
  return fieldNumber(span, "cost", toAmount);
}

/** The provider's id in lower case, without the API that some SDKs append (`openai.chat`). */
export function spanProvider(span: Span): string | undefined {
  return fieldText(span, "provider")?.toLowerCase().replace(
    /\.(chat|responses|completion|embedding|messages)$/,
    "",
  );
}

export function toolName(span: Span): string {
  return fieldText(span, "toolName") ?? span.name;
}
