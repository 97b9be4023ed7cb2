import { asRecord } from "../text/json.ts";
import type { Convention, Usage } from "./convention.ts";
import { toCount } from "./values.ts";

/** The spans that Anthropic's client makes by itself, where they differ from GenAI. */
export const anthropic: Convention = {
  keys: {
    finishReason: ["anthropic.message.stop_reason"],
    output: ["anthropic.tool_result.content"],
  },
};

/** The usage in a response of Anthropic's API, whose input count leaves out the cached tokens. */
export function anthropicUsage(json: unknown): Usage | undefined {
  const usage = asRecord(json);
  const fresh = toCount(usage.input_tokens);
  const cachedTokens = toCount(usage.cache_read_input_tokens);
  const cacheWriteTokens = toCount(usage.cache_creation_input_tokens);
  if (fresh === null || (cachedTokens ?? cacheWriteTokens) === null) return undefined;
  const outputTokens = toCount(usage.output_tokens);
  const counts = { inputTokens: fresh, outputTokens, cachedTokens, cacheWriteTokens };
  return withCachedInput({ ...counts, reasoningTokens: null });
}

/** Makes the cached tokens part of an input count that leaves them out. */
export function withCachedInput(usage: Usage): Usage {
  if (usage.inputTokens === null) return usage;
  const total = usage.inputTokens + (usage.cachedTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  return { ...usage, inputTokens: Math.min(total, Number.MAX_SAFE_INTEGER) };
}
