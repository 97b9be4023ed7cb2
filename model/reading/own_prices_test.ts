import assert from "node:assert/strict";
import { chat, span } from "../../tests/support/model_spans.ts";
import { readSpan } from "./mod.ts";
import { pricesDigest, readPrices, usePrices } from "./own_prices.ts";

function withPrices(json) {
  usePrices(readPrices(json));
  return { [Symbol.dispose]: () => usePrices(new Map()) };
}

/** Of a million tokens in and none out, so that the cost is the input price. */
function costOf(model, provider, more = {}) {
  const values = { "gen_ai.request.model": model, "gen_ai.provider.name": provider, ...more };
  return readSpan(span("call", chat(1e6, 0, values))).cost;
}

const at = (input) => ({ input, output: 0 });

Deno.test("the most exact of a team's names prices a call", () => {
  using _ = withPrices({
    "House": at(1),
    "azure/house": at(2),
    "house*": at(3),
    "house-large*": at(4),
    "ollama/*": at(0),
    "llama3:8b": at(5),
  });
  assert.deepEqual(
    [
      costOf("house", "openai"),
      costOf("gateway/house-2026-01-15"),
      costOf("house", "azure"),
      costOf("azure/house"),
      costOf("house-small"),
      costOf("house-large-2"),
      costOf("qwen3", "ollama"),
      costOf("llama3:8b", "ollama"),
      costOf("gpt-4o", "openai"),
      costOf("unknown"),
    ],
    [1, 1, 2, 2, 3, 4, 0, 5, 2.5, null],
  );
});

Deno.test("a team's rate goes before the list price and the sender's estimate", () => {
  using _ = withPrices({ "gpt-4o": { input: "2", output: 8, cacheRead: 1 } });
  assert.equal(costOf("gpt-4o", "openai", { "gen_ai.usage.cost": 2.5 }), 2);
  assert.equal(costOf("gpt-4o", "openai", { "gen_ai.usage.cache_read.input_tokens": 5e5 }), 1.5);
});

Deno.test("the digest changes with a price, and not with the order of the file", () => {
  const digestOf = (json) => {
    using _ = withPrices(json);
    return pricesDigest();
  };
  assert.equal(
    digestOf({ a: at(1), b: at(2) }),
    digestOf({ b: { output: 0, input: 2 }, A: at(1) }),
  );
  assert.notEqual(digestOf({ a: at(1) }), digestOf({ a: at(2) }));
  assert.equal(digestOf({}), pricesDigest());
});

Deno.test("a price that cannot be used is named", () => {
  for (
    const [json, message] of [
      [[], /an object with a key for each model/],
      [{ a: 1 }, /"a" must have prices/],
      [{ a: { input: 1 } }, /output price of "a" is missing/],
      [{ a: { input: "0,5", output: 1 } }, /input price of "a" is "0,5"/],
      [{ a: { input: -1, output: 1 } }, /input price of "a" is -1/],
      [{ a: { ...at(1), cache_read: 1 } }, /"cache_read".* cacheRead/],
      [{ "a*b": at(1) }, /only at its end/],
      [{ a: at(1), A: at(2) }, /"A" is there twice/],
    ]
  ) assert.throws(() => readPrices(json), message);
});
