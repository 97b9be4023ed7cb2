import type { ModelPrice } from "@pydantic/genai-prices";
import type { Usage } from "../conventions/convention.ts";
import { firstAnswer } from "../conventions/registry.ts";
import { toAmount } from "../conventions/values.ts";
import { fieldNumber, fieldText, spanProvider, spanUsage } from "./fields.ts";
import { listPrices } from "./list_prices.ts";
import { ownPrices } from "./own_prices.ts";
import type { Span, SpanSpend } from "../span/span.ts";

const MAX_NAME_LENGTH = 200;
/** No price is this high, and sums of such amounts would overflow. */
const MAX_COST = 1e15;
const AUDIO = ["audioInputTokens", "audioCachedTokens", "audioOutputTokens"] as const;

/**
 * What a span's tokens cost in US dollars: at the team's own price, else as it states, else at the
 * list price of its day. An unknown price gives `null`.
 */
export function spanCost(span: Span, usage: Usage | null, model?: string): number | null {
  const stated = fieldNumber(span, "cost", toAmount);
  if (!usage) return stated;
  model ??= fieldText(span, "model");
  if (!model || model.length > MAX_NAME_LENGTH) return stated;
  const provider = spanProvider(span)?.slice(0, MAX_NAME_LENGTH);
  const costAt = (prices: ModelPrice | null) => prices && usageCost(span, usage, prices);
  return costAt(ownPrices(model, provider)) ?? stated ??
    costAt(listPrices(model, provider, span.start));
}

/** The tokens and the cost that a span states or implies, if any. */
export function spendOf(span: Span, model?: string): SpanSpend | undefined {
  const usage = spanUsage(span);
  const cost = spanCost(span, usage, model);
  if (!usage && cost === null) return undefined;
  const { inputTokens = null, outputTokens = null } = usage ?? {};
  const spend: SpanSpend = { inputTokens, outputTokens, cost: cost! < MAX_COST ? cost : null };
  if (firstAnswer(span, (convention) => convention.undercounts?.(span))) spend.isPartial = true;
  return spend;
}

/** `calcPrice` checks its whole price list on each call, which ingest has no time for. */
function usageCost(span: Span, usage: Usage, prices: ModelPrice): number | null {
  const { input_mtok: inputPrice, output_mtok: outputPrice } = prices;
  const isFree = Object.keys(prices).length === 0;
  if (!isFree && inputPrice === undefined && outputPrice === undefined) return null;
  if (usage.inputTokens === null || (usage.outputTokens === null && outputPrice)) return null;

  const cached = usage.cachedTokens ?? 0;
  const written = usage.cacheWriteTokens ?? 0;
  const reasoning = usage.reasoningTokens ?? 0;
  const rate = (price: ModelPrice[string]) => tierRate(price, usage.inputTokens!);
  const cachedPrice = prices.cache_read_mtok ?? inputPrice;
  let perMillion = (usage.inputTokens - cached - written) * rate(inputPrice) +
    cached * rate(cachedPrice) +
    written * rate(prices.cache_write_mtok ?? inputPrice) +
    ((usage.outputTokens ?? reasoning) - reasoning) * rate(outputPrice) +
    reasoning * rate(prices.output_reasoning_mtok ?? outputPrice);
  if (prices.input_audio_mtok ?? prices.output_audio_mtok) {
    // The audio is among the tokens above, and costs this much more than text.
    const [heard, heardCached, spoken] = AUDIO.map((field) => fieldNumber(span, field) ?? 0);
    const more = (price: ModelPrice[string], base: ModelPrice[string]) =>
      rate(price ?? base) - rate(base);
    perMillion += Math.max(heard - heardCached, 0) * more(prices.input_audio_mtok, inputPrice) +
      heardCached * more(prices.cache_audio_read_mtok, cachedPrice) +
      spoken * more(prices.output_audio_mtok, outputPrice);
  }
  return perMillion / 1e6 + rate(prices.requests_kcount) / 1e3;
}

/** The size of the input picks one tier for all the tokens of a call. */
function tierRate(price: ModelPrice[string], inputTokens: number): number {
  if (typeof price !== "object") return price ?? 0;
  return price.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? price.base;
}
