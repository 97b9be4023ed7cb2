// Finds a model in the bundled price list, under the names that SDKs and gateways give it.
import { calcPrice, type ModelPrice } from "@pydantic/genai-prices";

/** Senders choose the model names, so the cache is emptied after this many additions. */
const CACHE_SIZE = 2_000;
const MINUTE = 60_000_000_000n;

/** The providers that the price list knows by another name. */
const ALIASES: readonly [RegExp, string][] = [
  [/^(az\.|azure)/, "azure"],
  [/^gcp\./, "google"],
  [/^x_ai$/, "x-ai"],
  [/^fireworks/, "fireworks"],
];
/** Bedrock's ids name the maker, after a region if there is one. */
const BEDROCK_ID = /^([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek|openai|qwen)\./;
/**
 * Only their makers host these models, so any other provider is a gateway and the maker's price
 * applies. An open model may run anywhere, at any price.
 */
const CLOSED_MODELS: readonly [RegExp, string][] = [
  [/^(gpt-(?!oss)|chatgpt|o\d|text-embedding-(3|ada))/, "openai"],
  [/^claude/, "anthropic"],
  [/^gemini/, "google"],
  [/^grok/, "x-ai"],
];

interface Listing {
  prices: ModelPrice | null;
  /** For a model whose prices depend on the date or the time of day: when these applied. */
  minute?: bigint;
}

/** By provider, and then by model. A joined key would have to be hashed for every call. */
const listings = new Map<string | undefined, Map<string, Listing>>();
let lookUps = 0;

/** A model's list prices at a time, in nanoseconds since the epoch. */
export function listPrices(
  model: string,
  provider: string | undefined,
  time: bigint,
): ModelPrice | null {
  let listing = listings.get(provider)?.get(model);
  if (!listing || (listing.minute !== undefined && listing.minute !== time / MINUTE)) {
    if (++lookUps % CACHE_SIZE === 0) listings.clear();
    listing = lookUp(model, provider, time / MINUTE);
    listings.set(provider, (listings.get(provider) ?? new Map()).set(model, listing));
  }
  return listing.prices;
}

/**
 * Splits a name such as `openrouter/openai/gpt-5` or `openai:gpt-5`. The last segment is the model.
 */
export function nameSegments(model: string): string[] {
  return model.toLowerCase().replace(/^(?!ft:|arn:)([a-z_-]+):(?=[a-z]+[-\d])/, "$1/").split("/");
}

function lookUp(model: string, provider: string | undefined, minute: bigint): Listing {
  const timestamp = new Date(Number(minute) * 60_000);
  for (const [name, host] of candidatesFor(model, provider)) {
    const providerId = ALIASES.find(([pattern]) => pattern.test(host ?? ""))?.[1] ?? host;
    // Some senders name the provider by its host.
    const found = calcPrice({}, name, { providerId, timestamp }) ??
      (host?.includes(".") &&
        calcPrice({}, name, { providerApiUrl: `https://${host}`, timestamp }));
    if (!found) continue;
    const isDated = Array.isArray(found.model.prices);
    return { prices: found.model_price, minute: isDated ? minute : undefined };
  }
  return { prices: null };
}

/** The models and providers that a name may stand for, the likeliest first. */
function* candidatesFor(model: string, provider: string | undefined): Generator<[string, string?]> {
  const segments = nameSegments(model);
  const bare = segments.at(-1)!;
  if (provider || segments.length === 1) yield [model, provider];
  for (let at = 1; at < segments.length; at++) {
    yield [segments.slice(at).join("/"), segments[at - 1]];
  }
  if (!provider && /^(accounts|@cf)$/.test(segments[0])) yield [model];
  if (BEDROCK_ID.test(bare)) yield [bare, "aws"];
  const maker = CLOSED_MODELS.find(([pattern]) => pattern.test(bare))?.[1];
  if (maker) yield [bare, maker];
  // OpenAI's client is named as the provider also when it talks to another.
  else if (provider === "openai" && segments.length === 1) yield [bare];
}
