import type { ModelPrice } from "@pydantic/genai-prices";
import type { Usage } from "../conventions/convention.ts";
import { firstAnswer, rulesOf } from "../conventions/registry.ts";
import { replayedOf } from "../conventions/rerun.ts";
import { RESTATED } from "../conventions/restated.ts";
import { cacheWrites1hIn } from "../conventions/usage.ts";
import { textAt, toAmount } from "../conventions/values.ts";
import { fieldNumber, fieldText, spanProvider, spanUsage } from "./fields.ts";
import { listPrices } from "./list_prices.ts";
import { ownPrices } from "./own_prices.ts";
import type { Span, SpanSpend } from "../span/span.ts";

const MAX_NAME_LENGTH = 200;
/** No price is this high, and sums of such amounts would overflow. */
const MAX_COST = 1e15;
const AUDIO = ["audioInputTokens", "audioCachedTokens", "audioOutputTokens"] as const;
/** OpenAI, Anthropic and Google cache no prompt that is shorter than this. */
const MIN_CACHED_PROMPT_TOKENS = 1024;
/** These instrumentations record cached tokens whenever there are any, and omit a count of zero. */
const OMITS_ZERO_COUNTS = /^(nodeartifact|pydantic-ai|gcp\.vertex\.agent|strands)/;

export type SpanCost = Pick<SpanSpend, "cost" | "costUpperBound" | "isReplayed">;

/** What was paid for a call, in US dollars. One that a recording answered was free. */
export function spanCost(span: Span, usage: Usage | null, model?: string): SpanCost {
  const price = priceOf(span, usage, model);
  if (!usage && price.cost === null) return price;
  const replayed = replayedOf(span);
  if (replayed === "yes") return { cost: 0, isReplayed: true };
  return replayed === "maybe" && price.cost ? { ...price, costUpperBound: true } : price;
}

/**
 * What a span's tokens cost in US dollars. The team's own price comes first, then the cost that the
 * span states, and then the list price on the day of the call. Without any, the cost is `null`.
 */
function priceOf(span: Span, usage: Usage | null, model?: string): SpanCost {
  const stated: SpanCost = { cost: fieldNumber(span, "cost", toAmount) };
  if (!usage) return stated;
  if (stated.cost && span.attributes.has(RESTATED.costUpperBound)) stated.costUpperBound = true;
  model ??= fieldText(span, "model");
  if (!model || model.length > MAX_NAME_LENGTH) return stated;
  const provider = spanProvider(span)?.slice(0, MAX_NAME_LENGTH);
  const own = costAt(ownPrices(model, provider), span, usage);
  if (own || stated.cost !== null) return own ?? stated;
  return costAt(listPrices(model, provider, span.start), span, usage) ?? stated;
}

/** The tokens and the cost that a span states or implies, if any. */
export function spendOf(span: Span, model?: string): SpanSpend | undefined {
  const usage = spanUsage(span);
  const { cost, costUpperBound, isReplayed } = spanCost(span, usage, model);
  if (!usage && cost === null) return undefined;
  const { inputTokens = null, outputTokens = null } = usage ?? {};
  const spend: SpanSpend = { inputTokens, outputTokens, cost: cost! < MAX_COST ? cost : null };
  if (costUpperBound) spend.costUpperBound = true;
  if (isReplayed) spend.isReplayed = true;
  if (firstAnswer(span, (convention) => convention.undercounts?.(span))) spend.isPartial = true;
  return spend;
}

function costAt(prices: ModelPrice | null, span: Span, usage: Usage): SpanCost | undefined {
  const cost = prices && usageCost(span, usage, prices);
  if (cost === null) return undefined;
  return mayHaveCacheDiscount(span, usage, prices!) ? { cost, costUpperBound: true } : { cost };
}

/** Whether some of the input may have been billed at the cache's price without the span saying so. */
function mayHaveCacheDiscount({ scope }: Span, usage: Usage, prices: ModelPrice): boolean {
  const input = usage.inputTokens!;
  return usage.cachedTokens === null && usage.cacheWriteTokens === null &&
    input >= MIN_CACHED_PROMPT_TOKENS && prices.cache_read_mtok !== undefined &&
    tierRate(prices.cache_read_mtok, input) < tierRate(prices.input_mtok, input) &&
    !OMITS_ZERO_COUNTS.test(scope.name);
}

/** How many of a call's cache writes are kept for an hour. Most senders leave that in raw usage. */
function cacheWrites1h(span: Span): number {
  let count = fieldNumber(span, "cacheWrite1hTokens");
  for (const key of rulesOf(span).fields.get("rawUsage")?.keys ?? []) {
    count ??= cacheWrites1hIn(textAt(span.attributes, key) ?? "");
  }
  return count ?? 0;
}

/** The library's `calcPrice` does the same, but checks its whole price list on every call. */
function usageCost(span: Span, usage: Usage, prices: ModelPrice): number | null {
  const { input_mtok: inputPrice, output_mtok: outputPrice } = prices;
  const isFree = Object.keys(prices).length === 0;
  if (!isFree && inputPrice === undefined && outputPrice === undefined) return null;
  if (usage.inputTokens === null || (usage.outputTokens === null && outputPrice)) return null;

  const cached = usage.cachedTokens ?? 0;
  const written = usage.cacheWriteTokens ?? 0;
  const written1h = written > 0 && prices.cache_write_1h_mtok !== undefined
    ? Math.min(cacheWrites1h(span), written)
    : 0;
  const reasoning = usage.reasoningTokens ?? 0;
  const rate = (price: ModelPrice[string]) => tierRate(price, usage.inputTokens!);
  const cachedPrice = prices.cache_read_mtok ?? inputPrice;
  let perMillion = (usage.inputTokens - cached - written) * rate(inputPrice) +
    cached * rate(cachedPrice) +
    (written - written1h) * rate(prices.cache_write_mtok ?? inputPrice) +
    written1h * rate(prices.cache_write_1h_mtok) +
    ((usage.outputTokens ?? reasoning) - reasoning) * rate(outputPrice) +
    reasoning * rate(prices.output_reasoning_mtok ?? outputPrice);
  if (prices.input_audio_mtok ?? prices.output_audio_mtok) {
    // Audio tokens were priced as text above, so only the difference is added.
    const [audioInput, audioCached, audioOutput] = AUDIO.map((field) =>
      fieldNumber(span, field) ?? 0
    );
    const surcharge = (price: ModelPrice[string], base: ModelPrice[string]) =>
      rate(price ?? base) - rate(base);
    perMillion +=
      Math.max(audioInput - audioCached, 0) * surcharge(prices.input_audio_mtok, inputPrice) +
      audioCached * surcharge(prices.cache_audio_read_mtok, cachedPrice) +
      audioOutput * surcharge(prices.output_audio_mtok, outputPrice);
  }
  return perMillion / 1e6 + rate(prices.requests_kcount) / 1e3;
}

/** The size of the input picks one tier for all the tokens of a call. */
function tierRate(price: ModelPrice[string], inputTokens: number): number {
  if (typeof price !== "object") return price ?? 0;
  return price.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? price.base;
}
