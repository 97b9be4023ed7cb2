import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import assert from "node:assert/strict";
import { chat, EPOCH_MS, span, summaryOf } from "../../tests/support/model_spans.ts";
import { readSpan } from "./mod.ts";

function call(model: string, provider?: string, more = {}) {
  return chat(1_000, 100, { "gen_ai.request.model": model, "gen_ai.system": provider, ...more });
}

const costOf = (...args: Parameters<typeof call>) => readSpan(span("a", call(...args))).cost;

Deno.test("every listed model costs what the price library says, in each tier and period", async () => {
  let compared = 0;
  for (const provider of (await waitForUpdate())!) {
    for (const model of provider.models) {
      const hours = Array.isArray(model.prices) ? [-20_000, 0, 10, 20_000] : [0];
      for (const [hour, input] of hours.flatMap((hour) => [[hour, 1_000], [hour, 900_000]])) {
        const at = hour * 3_600_000;
        const listed = calcPrice(
          {
            input_tokens: input,
            cache_read_tokens: 300,
            cache_write_tokens: 200,
            output_tokens: 100,
            output_reasoning_tokens: 40,
          },
          model.id,
          { providerId: provider.id, timestamp: new Date(EPOCH_MS + at) },
        );
        if (!listed?.model_price.input_mtok) continue;
        const values = call(model.id, provider.id, {
          "gen_ai.usage.input_tokens": input,
          "gen_ai.usage.cache_read.input_tokens": 300,
          "gen_ai.usage.cache_creation.input_tokens": 200,
          "gen_ai.usage.reasoning_tokens": 40,
        });
        const { cost } = readSpan(span("a", values, { at: [at, at] }));
        assert.ok(Math.abs(cost! - listed.total_price) < 1e-9, `${provider.id} ${model.id}`);
        compared++;
      }
    }
  }
  assert.ok(compared > 2_000);
});

Deno.test("a model is found under the names that SDKs and gateways give it", () => {
  const cost = costOf("gpt-4o-mini");
  assert.equal(cost?.toFixed(6), "0.000210");
  assert.equal(costOf("gpt-4o-mini-2024-07-18", "openai.responses"), cost);
  assert.equal(costOf("openai/gpt-4o-mini", "gateway"), cost);
  assert.equal(costOf("claude-sonnet-4-5", "openai"), costOf("claude-sonnet-4-5", "anthropic")!);
});

Deno.test("a stated cost wins, and an unknown price is not zero", () => {
  assert.equal(costOf("gpt-4o-mini", "openai", { "llm.cost.total": 2 }), 2);
  assert.equal(costOf("house-model", "openai"), null);
  assert.equal(costOf("mistral-small", "ollama"), null);
  assert.equal(readSpan(span("a", chat(1_000))).cost, null);
  const { cost, costPartial } = summaryOf(
    span("a", call("gpt-4o-mini")),
    span("b", call("house-model")),
  );
  assert.deepEqual([cost, costPartial], [0.00021, true]);
});

Deno.test("cached tokens beyond the input were counted apart, and are priced so", () => {
  const cached = { "gen_ai.usage.cache_read.input_tokens": 10_000 };
  assert.equal(costOf("gpt-4o-mini", "openai", cached)?.toFixed(6), "0.000960");
});
