import { calcPrice, type ModelPrice } from "@pydantic/genai-prices";
import type { Usage } from "../conventions/convention.ts";
import { fieldText, spanProvider, spanUsage, statedCost } from "./fields.ts";
import type { Span, SpanSpend } from "../span/span.ts";

/** Senders choose the model names, so the cache starts afresh when it is this full. */
const CACHE_SIZE = 2_000;
const MAX_NAME_LENGTH = 200;
/** No price is this high, and sums of such amounts would overflow. */
const MAX_COST = 1e15;
const MINUTE = 60_000_000_000n;

/** Named as the provider also when they talk to another one. */
const CLIENTS: readonly unknown[] = ["openai", "strands-agents"];

interface Listing {
  prices: ModelPrice | null;
  /** For a model whose prices depend on the date or the time of day: when these applied. */
  minute?: bigint;
}

const listings = new Map<string, Listing>();

/**
 * What a span's tokens cost in US dollars: as it states, else at the list price of its day.
 * An unknown price gives `null`.
 */
export function spanCost(span: Span, usage: Usage | null, model?: string): number | null {
  const stated = statedCost(span);
  if (stated !== null || !usage) return stated;
  model ??= fieldText(span, "model");
  if (!model || model.length > MAX_NAME_LENGTH) return null;
  const prices = pricesOf(model, spanProvider(span)?.slice(0, MAX_NAME_LENGTH), span.start);
  return prices && usageCost(usage, prices);
}

/** The tokens and the cost that a span states or implies, if any. */
export function spendOf(span: Span, model?: string): SpanSpend | undefined {
  const usage = spanUsage(span);
  const cost = spanCost(span, usage, model);
  if (!usage && cost === null) return undefined;
  const { inputTokens = null, outputTokens = null } = usage ?? {};
  return { inputTokens, outputTokens, cost: cost! < MAX_COST ? cost : null };
}

function pricesOf(model: string, provider: string | undefined, time: bigint): ModelPrice | null {
  const key = `${provider ?? ""} ${model}`;
  let listing = listings.get(key);
  if (!listing || (listing.minute !== undefined && listing.minute !== time / MINUTE)) {
    if (listings.size >= CACHE_SIZE) listings.clear();
    listings.set(key, listing = lookUp(model, provider, time / MINUTE));
  }
  return listing.prices;
}

function lookUp(model: string, provider: string | undefined, minute: bigint): Listing {
  const providerId = provider === "x_ai" ? "x-ai" : provider;
  const timestamp = new Date(Number(minute) * 60_000);
  // LiteLLM and gateways write `openai/gpt-5`.
  const [prefix, ...rest] = model.split("/");
  const found = calcPrice({}, model, { providerId, timestamp }) ??
    (rest.length > 0 ? calcPrice({}, rest.join("/"), { providerId: prefix, timestamp }) : null) ??
    (CLIENTS.includes(providerId) ? calcPrice({}, model, { timestamp }) : null);
  if (!found) return { prices: null };
  return {
    prices: found.model_price,
    minute: Array.isArray(found.model.prices) ? minute : undefined,
  };
}

/** `calcPrice` checks its whole price list on each call, which ingest has no time for. */
function usageCost(usage: Usage, prices: ModelPrice): number | null {
  const { input_mtok: inputPrice, output_mtok: outputPrice } = prices;
  const isFree = Object.keys(prices).length === 0;
  if (!isFree && inputPrice === undefined && outputPrice === undefined) return null;
  if (usage.inputTokens === null || (usage.outputTokens === null && outputPrice)) return null;

  const cached = usage.cachedTokens ?? 0;
  const written = usage.cacheWriteTokens ?? 0;
  const reasoning = usage.reasoningTokens ?? 0;
  // A part larger than its total shows that the sender counted it apart, as Anthropic's API does.
  const fresh = remainder(usage.inputTokens, cached + written);
  const said = remainder(usage.outputTokens ?? 0, reasoning);
  const rate = (price: ModelPrice[string]) => tierRate(price, fresh + cached + written);
  const perMillion = fresh * rate(inputPrice) +
    cached * rate(prices.cache_read_mtok ?? inputPrice) +
    written * rate(prices.cache_write_mtok ?? inputPrice) +
    said * rate(outputPrice) +
    reasoning * rate(prices.output_reasoning_mtok ?? outputPrice);
  return perMillion / 1e6 + rate(prices.requests_kcount) / 1e3;
}

function remainder(total: number, part: number): number {
  return part > total ? total : total - part;
}

/** The size of the input picks one tier for all the tokens of a call. */
function tierRate(price: ModelPrice[string], inputTokens: number): number {
  if (typeof price !== "object") return price ?? 0;
  return price.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? price.base;
}
