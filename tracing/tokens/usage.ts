import { type Fields, listOf } from "../fields.ts";

/** A call's tokens. Cached ones are part of the input, and reasoning is part of the output. */
export interface Usage {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The part of the cache writes that is kept for an hour, which costs more. */
  cacheWrite1h?: number;
  reasoning?: number;
}

/** Reads the token counts off a LangChain message or a provider's response. */
export function usageOf(reply: unknown): Usage {
  const { response_metadata: meta = reply, usage_metadata: counted } = Object(reply);
  const { usage: raw, tokenUsage } = Object(meta);
  const usage = Object(counted ?? tokenUsage ?? raw);
  // Anthropic bills for summarising a long conversation, and leaves that out of its totals.
  const compactions = listOf(usage.iterations).filter(({ type }) => type === "compaction");
  const total = [usage, ...compactions].map(readCounts).reduce(addUsage);
  // LangChain's own counts lack this one, and the provider's usage beside them has it.
  const cacheWrite1h = count(Object(raw).cache_creation?.ephemeral_1h_input_tokens);
  return cacheWrite1h ? { ...total, cacheWrite1h } : total;
}

/** Two calls of one model, taken together. */
export function addUsage(first: Usage, second: Usage): Usage {
  const total = { ...first };
  for (const key of Object.keys(second) as (keyof Usage)[]) {
    if (second[key] !== undefined) total[key] = (first[key] ?? 0) + second[key];
  }
  return total;
}

function readCounts(usage: Fields): Usage {
  const input = count(
    usage.input_tokens ?? usage.prompt_tokens ?? usage.promptTokens ?? usage.inputTokens,
  );
  // Anthropic counts these beside the input tokens; everyone else counts them in.
  const read = count(usage.cache_read_input_tokens) ?? 0;
  const written = count(usage.cache_creation_input_tokens) ?? 0;
  const asked = usage.input_token_details ?? usage.prompt_tokens_details ??
    usage.input_tokens_details;
  const said = usage.output_token_details ?? usage.completion_tokens_details ??
    usage.output_tokens_details;
  return {
    input: input === undefined ? undefined : input + read + written,
    output: count(
      usage.output_tokens ?? usage.completion_tokens ?? usage.completionTokens ??
        usage.outputTokens,
    ),
    cacheRead: read || count(asked?.cache_read ?? asked?.cached_tokens) || undefined,
    cacheWrite: written || count(asked?.cache_creation ?? asked?.cache_write_tokens) || undefined,
    reasoning: count(said?.reasoning ?? said?.reasoning_tokens ?? said?.thinking_tokens) ||
      undefined,
  };
}

function count(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? value as number : undefined;
}
