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

Deno.test("a framework, a gateway or a prefix does not hide a known model's price", () => {
  const same = {
    "gpt-4o": [
      ["gpt-4o", "langchain"],
      ["gpt-4o", "azure.ai.inference"],
      ["gpt-4o", "az.ai.openai"],
      ["gpt-4o", "api.openai.com"],
      ["openai:gpt-4o"],
      ["litellm_proxy/azure/gpt-4o"],
    ],
    "gemini-2.5-flash": [
      ["gemini-2.5-flash", "gcp.vertex.agent"],
      ["gemini-2.5-flash", "gcp.gen_ai"],
      ["models/gemini-2.5-flash", "google_genai"],
      ["googleai/gemini-2.5-flash"],
      ["projects/p/locations/eu/publishers/google/models/gemini-2.5-flash", "vertex_ai"],
    ],
    "claude-sonnet-4-5": [
      ["claude-sonnet-4-5", "gcp.vertex.agent"],
      ["anthropic/claude-sonnet-4-5", "strands-agents"],
      ["global.anthropic.claude-sonnet-4-5-20250929-v1:0", "strands-agents"],
      ["bedrock/converse/global.anthropic.claude-sonnet-4-5-20250929-v1:0"],
      ["arn:aws:bedrock:eu-west-1:1:inference-profile/global.anthropic.claude-sonnet-4-5-20250929-v1:0"],
    ],
  };
  for (const [model, names] of Object.entries(same)) {
    assert.ok(costOf(model) > 0);
    for (const name of names) assert.equal(costOf(...name), costOf(model), name.join(" at "));
  }
  assert.equal(
    costOf("llama-3.3-70b-versatile", "api.groq.com"),
    costOf("groq/llama-3.3-70b-versatile"),
  );
  assert.ok(costOf("groq/llama-3.3-70b-versatile") > 0);
});

Deno.test("an open model on a host without prices has none", () => {
  for (
    const name of [["ollama/deepseek-r1"], ["deepseek-r1:7b", "ollama"], ["gpt-oss-120b", "vllm"]]
  ) {
    assert.equal(costOf(...name), null, name.join(" at "));
  }
});

Deno.test("audio tokens cost what the price library says", () => {
  const audio = { input_audio_tokens: 600, cache_audio_read_tokens: 100, output_audio_tokens: 80 };
  const listed = calcPrice(
    { input_tokens: 1000, cache_read_tokens: 300, output_tokens: 100, ...audio },
    "gpt-realtime",
  );
  const cost = costOf("gpt-realtime", "openai", {
    "gen_ai.usage.cache_read.input_tokens": 300,
    "gen_ai.usage.audio.input_tokens": 600,
    "gen_ai.usage.audio.cache_read.input_tokens": 100,
    "gen_ai.usage.audio.output_tokens": 80,
  });
  assert.equal(cost.toFixed(9), listed.total_price.toFixed(9));
});

Deno.test("a cost is an upper bound when the sender does not say how much was cached", () => {
  const isBound = (values, scope?) => summaryOf(span("a", values, { scope })).costUpperBound;
  assert.equal(isBound(chat(5_000, 100)), true);
  assert.equal(isBound(chat(5_000, 100, { "gen_ai.usage.cache_read.input_tokens": 0 })), false);
  assert.equal(isBound(chat(5_000, 100, { "gen_ai.usage.cost": 1 })), false, "a stated cost");
  assert.equal(isBound(chat(500, 100)), false, "too short to be cached");
  assert.equal(isBound(chat(5_000, 100, { "gen_ai.request.model": "gpt-4" })), false, "no cache");
  assert.equal(isBound(chat(5_000, 100), "nodeartifact"), false, "a sender that omits only zero");
});

Deno.test("cache writes that are kept for an hour cost what the price library says", () => {
  const { total_price: listed } = calcPrice(
    { input_tokens: 1000, cache_write_tokens: 900, cache_write_1h_tokens: 600, output_tokens: 100 },
    "claude-sonnet-4-5",
  );
  const written = { "gen_ai.usage.cache_creation.input_tokens": 900 };
  assert.ok(listed > costOf("claude-sonnet-4-5", "anthropic", written));
  const byTtl = { ephemeral_5m_input_tokens: 300, ephemeral_1h_input_tokens: 600 };
  const raw = { usage: { cache_creation: byTtl } };
  const senders = {
    "com.anthropic.sdk": {
      ...written,
      "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 600,
    },
    openinference: { ...written, "output.value": raw },
    ai: { ...written, "ai.response.providerMetadata": { anthropic: raw } },
    langsmith: {
      "gen_ai.usage.input_token_details":
        "{'cache_creation': 0, 'ephemeral_5m_input_tokens': 300, 'ephemeral_1h_input_tokens': 600}",
    },
  };
  for (const [scope, values] of Object.entries(senders)) {
    const { cost } = readSpan(span("a", call("claude-sonnet-4-5", "anthropic", values), { scope }));
    assert.equal(cost.toFixed(9), listed.toFixed(9), scope);
  }
});
