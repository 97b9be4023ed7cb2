// A team's own prices, which override both stated costs and list prices.
import type { ModelPrice } from "@pydantic/genai-prices";
import { createHash } from "node:crypto";
import { toAmount } from "../conventions/values.ts";
import { compare } from "../text/compact.ts";
import { isRecord, stringifyJson } from "../text/json.ts";
import { nameSegments } from "./list_prices.ts";

/** Prices by a model's name in lower case, or by a prefix of names followed by `*`. */
export type PriceTable = ReadonlyMap<string, ModelPrice>;

const RATES = new Map([
  ["input", "input_mtok"],
  ["output", "output_mtok"],
  ["cacheRead", "cache_read_mtok"],
  ["cacheWrite", "cache_write_mtok"],
  ["cacheWrite1h", "cache_write_1h_mtok"],
  ["reasoning", "output_reasoning_mtok"],
]);
const EXAMPLE = '{ "input": 0.5, "output": 1.5 }';
const DATE = /[-@]20\d\d-?\d\d-?\d\d$/;

let table: PriceTable = new Map();
/** The table's prefixes, the longest first. */
let prefixes: string[] = [];
let digest = 0;

/** Sets the table that this process uses from now on. */
export function usePrices(prices: PriceTable): void {
  table = prices;
  prefixes = [...prices.keys()].filter((name) => name.endsWith("*")).map((name) =>
    name.slice(0, -1)
  )
    .sort((a, b) => b.length - a.length);
  const entries = JSON.stringify([...prices].sort(([a], [b]) => compare(a, b)));
  digest = prices.size && createHash("sha256").update(entries).digest().readUIntBE(0, 6);
}

/** A digest of the table in use, to tell when summaries need repricing. It is 0 without a table. */
export function pricesDigest(): number {
  return digest;
}

/**
 * The team's prices for a model. A whole name wins over a prefix. Among either, a name with a
 * provider wins over one without.
 */
export function ownPrices(model: string, provider: string | undefined): ModelPrice | null {
  if (table.size === 0) return null;
  const segments = [...provider ? [provider] : [], ...nameSegments(model)];
  const names = segments.map((_, at) => segments.slice(at).join("/"));
  names.splice(provider ? 1 : 0, 0, model.toLowerCase());
  for (const name of names) {
    const prices = table.get(name) ?? table.get(name.replace(DATE, ""));
    if (prices) return prices;
  }
  for (const name of names) {
    const prefix = prefixes.find((prefix) => prefix !== "" && name.startsWith(prefix));
    if (prefix) return table.get(`${prefix}*`)!;
  }
  return table.get("*") ?? null;
}

/**
 * Reads the parsed JSON of a price file.
 *
 * @throws with the model and the value that cannot be used.
 * @example
 * readPrices({ "house-model": { input: 0.5, output: 1.5 } });
 */
export function readPrices(json: unknown): PriceTable {
  if (!isRecord(json)) {
    throw new Error(
      `It must be an object with a key for each model, as in { "my-model": ${EXAMPLE} }.`,
    );
  }
  const prices = new Map<string, ModelPrice>();
  for (const [model, rates] of Object.entries(json)) {
    const name = model.trim().toLowerCase();
    const quoted = JSON.stringify(model);
    if (!/^[^*]*.$/.test(name)) {
      throw new Error(`${quoted} must be a name, with * only at its end.`);
    }
    if (prices.has(name)) throw new Error(`${quoted} is there twice, as case makes no difference.`);
    prices.set(name, readRates(quoted, rates));
  }
  return prices;
}

function readRates(model: string, rates: unknown): ModelPrice {
  if (!isRecord(rates)) throw new Error(`${model} must have prices such as ${EXAMPLE}.`);
  const stray = Object.keys(rates).find((key) => !RATES.has(key));
  if (stray !== undefined) {
    const known = [...RATES.keys()].join(", ");
    throw new Error(`${model} has the price ${JSON.stringify(stray)}. The prices are: ${known}.`);
  }
  const prices: ModelPrice = {};
  for (const [key, name] of RATES) {
    const value = rates[key] ?? undefined;
    if (value === undefined && key !== "input" && key !== "output") continue;
    const amount = toAmount(value);
    if (amount === null) {
      const found = value === undefined ? "missing" : stringifyJson(value);
      throw new Error(
        `The ${key} price of ${model} is ${found}. Write US dollars for a million tokens, such as 0.5 or 0.`,
      );
    }
    prices[name] = amount;
  }
  return prices;
}
