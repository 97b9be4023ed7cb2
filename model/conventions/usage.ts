// Token counts, in the shapes that providers and SDKs give them.
import { asRecord, isRecord } from "../text/json.ts";
import type { Usage } from "./convention.ts";
import { toCount } from "./values.ts";

const INPUT = ["input_tokens", "prompt_tokens", "prompt_token_count", "input_token_count", "input"];
const OUTPUT = [
  "output_tokens",
  "completion_tokens",
  "candidates_token_count",
  "output_token_count",
  "output",
];
const TOTAL = ["total_tokens", "total_token_count", "total"];
/** Gemini bills what its own tools fed to the model as input, and counts it apart. */
const TOOL_INPUT = ["tool_use_prompt_token_count", "tool_token_count"];

/**
 * The name of a count tells whether the input or output count includes it (`within`) or not
 * (`apart`).
 */
const CACHED = {
  within: [
    "details.cached_tokens",
    "details.cache_read",
    "cached_content_token_count",
    "cached_content_tokens",
  ],
  apart: ["cache_read_input_tokens", "input_cache_read", "input_cached_tokens"],
};
const WRITTEN = {
  within: ["details.cache_creation", "details.cache_creation_tokens", "details.cache_write_tokens"],
  apart: ["cache_creation_input_tokens", "cache_write_input_tokens", "input_cache_creation"],
};
/** LangChain may give the cache writes only by how long they are kept. */
const WRITTEN_BY_TTL = ["details.ephemeral_5m_input_tokens", "details.ephemeral_1h_input_tokens"];
/** Matches the count of one-hour cache writes, as Anthropic, LangChain and Langfuse name it. */
const WRITTEN_1H = /(?:ephemeral_1h_input_tokens|cache_creation_1h)\\?["']: ?(\d+)/;
const REASONING = {
  within: ["details.reasoning_tokens", "details.reasoning"],
  apart: ["thoughts_token_count", "thoughts_tokens", "output_reasoning", "output_reasoning_tokens"],
};

/**
 * Reads an object of token counts, as OpenAI, Anthropic, Gemini, Bedrock and the SDKs over them
 * write it. Gives `undefined` for any other value.
 *
 * @example
 * readUsage({ input_tokens: 10, cache_read_input_tokens: 90 })?.inputTokens; // 100
 */
export function readUsage(json: unknown): Usage | undefined {
  const counts = countsIn(json);
  if (counts.size === 0) return undefined;
  const writtenByTtl = WRITTEN_BY_TTL.reduce((sum, name) => sum + (counts.get(name) ?? 0), 0);
  if (writtenByTtl > 0) counts.set(WRITTEN.within[0], writtenByTtl);
  const count = (names: readonly string[]): number | null => {
    // A count of zero may stand beside a more specific count that is not zero.
    let found: number | undefined;
    for (const name of names) found ||= counts.get(name) ?? found;
    return found ?? null;
  };
  const input = count(INPUT);
  const output = count(OUTPUT);
  // An SDK may keep a provider's names after it has added the parts in.
  const isSummed = count(TOTAL) === (input ?? 0) + (output ?? 0);
  const [cached, written, reasoning] = [CACHED, WRITTEN, REASONING].map(({ within, apart }) => {
    const inside = count(within);
    const tokens = inside ?? count(apart);
    return { tokens, missing: inside !== null || isSummed ? 0 : tokens ?? 0 };
  });
  return {
    inputTokens: plus(input, cached.missing + written.missing + (count(TOOL_INPUT) ?? 0)),
    // A model that only thought has no count of its answer.
    outputTokens: plus(output ?? (reasoning.missing ? 0 : null), reasoning.missing),
    cachedTokens: cached.tokens,
    cacheWriteTokens: written.tokens,
    reasoningTokens: reasoning.tokens,
  };
}

/** Finds the count of one-hour cache writes in text that includes a provider's usage object. */
export function cacheWrites1hIn(text: string): number | null {
  return toCount(WRITTEN_1H.exec(text)?.[1]);
}

/** The counts by their names in snake case. Those in an object of details start with `details.`. */
function countsIn(json: unknown): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (values: unknown, prefix: string): void => {
    for (const [key, value] of Object.entries(asRecord(values))) {
      const count = toCount(value);
      const name = prefix + (key.includes("_") ? key : key.replace(/[A-Z]/g, "_$&").toLowerCase());
      if (count !== null) counts.set(name, count);
      else if (!prefix && isRecord(value) && name.endsWith("details")) add(value, "details.");
    }
  };
  add(json, "");
  return counts;
}

/** Fills in the cached and reasoning tokens from another record of the same call. */
export function withDetails(usage: Usage, other: Usage | undefined): Usage {
  return {
    ...usage,
    cachedTokens: usage.cachedTokens ?? other?.cachedTokens ?? null,
    cacheWriteTokens: usage.cacheWriteTokens ?? other?.cacheWriteTokens ?? null,
    reasoningTokens: usage.reasoningTokens ?? other?.reasoningTokens ?? null,
  };
}

/** Makes the cached tokens part of an input count that leaves them out. */
export function withCachedInput(usage: Usage): Usage {
  return { ...usage, inputTokens: plus(usage.inputTokens, cachedOf(usage)) };
}

/** Makes the reasoning tokens part of an output count that leaves them out. */
export function withReasoningOutput(usage: Usage): Usage {
  return { ...usage, outputTokens: plus(usage.outputTokens, usage.reasoningTokens ?? 0) };
}

/**
 * Adds the cached and reasoning tokens to the input and output counts, if the sender left them out.
 * That shows either in a stated total, or in a part that is larger than its whole.
 */
export function withPartsIncluded(usage: Usage, total: number | null): Usage {
  const { inputTokens: input, outputTokens: output } = usage;
  const cached = cachedOf(usage);
  const reasoning = usage.reasoningTokens ?? 0;
  if (cached + reasoning === 0) return usage;
  const gap = total === null ? NaN : total - (input ?? 0) - (output ?? 0);
  const lacksBoth = gap === cached + reasoning;
  const lacksCached = lacksBoth || gap === cached || cached > (input ?? cached);
  const lacksReasoning = lacksBoth || (gap === reasoning && gap !== cached) ||
    reasoning > (output ?? reasoning);
  const whole = lacksCached ? withCachedInput(usage) : usage;
  return lacksReasoning ? withReasoningOutput(whole) : whole;
}

function cachedOf({ cachedTokens, cacheWriteTokens }: Usage): number {
  return (cachedTokens ?? 0) + (cacheWriteTokens ?? 0);
}

function plus(count: number | null, more: number): number | null {
  return count === null ? null : Math.min(count + more, Number.MAX_SAFE_INTEGER);
}
