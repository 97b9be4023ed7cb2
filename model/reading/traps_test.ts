import assert from "node:assert/strict";
import { agent, asks, chat, span, summaryOf, tool } from "../../tests/support/model_spans.ts";
import { inferRun } from "../run/inferred_run.ts";
import { messageText } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { readSpan, spanMessages } from "./mod.ts";

function tokens(...spans: Span[]) {
  const { inputTokens, outputTokens } = summaryOf(...spans);
  return [inputTokens, outputTokens];
}

const total = (input: number, output: number) =>
  agent({ "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output });

function flattened(count: number) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, i) => [
      [`llm.input_messages.${i}.message.role`, "user"],
      [`llm.input_messages.${i}.message.content`, `turn ${i}`],
    ]).flat(),
  );
}

Deno.test("tokens that a parent repeats, or a span spells twice, count once", () => {
  const twice = { "ai.usage.inputTokens": 100, "ai.usage.outputTokens": 10 };
  assert.deepEqual(
    tokens(span("a", total(100, 10)), span("b", chat(100, 10, twice), { parent: "a" })),
    [100, 10],
  );
});

Deno.test("an agent's tokens stand in for calls that state none, and are otherwise ignored", () => {
  const call = (id: string, input?: number) => span(id, chat(input, input), { parent: "a" });
  assert.deepEqual(tokens(span("a", total(7, 7)), call("b", 100), call("c", 7)), [107, 107]);
  const nested = span("n", total(3, 3), { parent: "a" });
  assert.deepEqual(tokens(span("a", total(7, 7)), nested, call("b")), [7, 7]);
  assert.deepEqual(tokens(span("a"), nested, span("m", total(4, 4), { parent: "a" })), [7, 7]);
});

Deno.test("a model call counts although other calls and HTTP spans lie below it", () => {
  assert.deepEqual(
    tokens(
      span("a", chat(100, 10)),
      span("http", {}, { parent: "a" }),
      span("t", { "ai.operationId": "ai.toolCall" }, { parent: "a" }),
      span("b", chat(20, 2), { parent: "t" }),
    ),
    [120, 12],
  );
});

Deno.test("the question is the outer agent's last user message with text", () => {
  const said = (content: string) => ({ role: "user", parts: [{ type: "text", content }] });
  const result = { role: "user", parts: [{ type: "tool_call_response", id: "1", result: "ok" }] };
  const history = { "pydantic_ai.all_messages": [said("Earlier"), said("Now?"), result] };
  const outer = span("outer", agent({ ...history, "gen_ai.conversation.id": "mine" }), {
    parent: "http",
    at: [1, 9],
  });
  const nested = agent({ ...asks("Nested?"), "gen_ai.conversation.id": "generated" });
  const { input, thread } = summaryOf(
    span("inner", nested, { parent: "outer", at: [1, 5] }),
    outer,
    span("http", {}, { at: [0, 10] }),
  );
  assert.deepEqual([input, thread], ["Now?", "mine"]);
  assert.deepEqual(spanMessages(outer).output.map((message) => message.role), ["tool"]);
});

Deno.test("flattened messages sort by number and may have no content", () => {
  const entries = Object.entries({ ...flattened(12), "llm.input_messages.12.message.role": "ai" });
  const { input } = spanMessages(span("a", Object.fromEntries(entries.sort())));
  assert.deepEqual(input.slice(8).map((message) => messageText(message)), [
    "turn 8",
    "turn 9",
    "turn 10",
    "turn 11",
    "",
  ]);
});

Deno.test("a span that lost attributes says so, and an old turn is not taken for its question", () => {
  const kept = { "openinference.span.kind": "LLM", ...flattened(60) };
  const request = {
    messages: [...Array(72).keys()].map((i) => ({ role: "user", content: `${i}` })),
  };
  const whole = span("a", { "input.value": request, ...kept }, { dropped: 30 });
  assert.equal(readSpan(whole).lostAttributes, 30);
  assert.deepEqual([spanMessages(whole).input.length, summaryOf(whole).input], [72, "71"]);
  assert.equal(summaryOf(span("a", kept, { dropped: 30 })).input, null);
});

Deno.test("counts may be numbers or text, and nonsense is unknown", () => {
  assert.deepEqual(tokens(span("a", chat("120", 40.0))), [120, 40]);
  for (const nonsense of [-1, 1.5, NaN, Infinity, "", "many", true, 2n ** 60n]) {
    assert.deepEqual(tokens(span("a", chat(nonsense, 4))), [null, 4], String(nonsense));
  }
  assert.deepEqual(tokens(span("no kind", { "gen_ai.usage.input_tokens": 5 })), [5, null]);
});

Deno.test("missing usage is not zero", () => {
  const failed = span("a", chat(), { error: "timed out after 429 ms" });
  const { inputTokens, cost, costPartial, modelCalls } = summaryOf(failed);
  assert.deepEqual([inputTokens, cost, costPartial, modelCalls], [null, null, false, 1]);
  const mixed = summaryOf(failed, span("b", chat(0, 0)));
  assert.deepEqual([mixed.inputTokens, mixed.tokensPartial, mixed.costPartial], [0, true, true]);
});

Deno.test("a throwing tool does not fail a run that ends well", () => {
  const stack = "Error: no stock\n    at check (file:///app.js:1:1)";
  const thrown = span("t", tool("check"), { parent: "a", error: stack });
  for (const root of [agent(), { "openinference.span.kind": "CHAIN" }, {}]) {
    const { status, errorCount, error } = summaryOf(span("a", root), thrown);
    assert.deepEqual([status, errorCount, error], ["completed", 1, "Error: no stock"]);
  }
  assert.equal(readSpan(thrown).error?.stack, stack);
  const exception = { "exception.type": "RangeError", "exception.message": "none left" };
  assert.deepEqual(readSpan(span("t", {}, { error: "", events: { exception } })).error, {
    type: "RangeError",
    message: "none left",
    stack: null,
  });
});

Deno.test("finish reasons, providers and escapes read the same in every spelling", () => {
  for (const reasons of [["tool_calls"], ["tool_call"], '["tool-calls"]']) {
    const { finishReason, provider } = readSpan(span(
      "a",
      chat(1, 1, {
        "gen_ai.response.finish_reasons": reasons,
        "gen_ai.provider.name": "OpenAI.chat",
      }),
    ));
    assert.deepEqual([finishReason, provider], ["tool_calls", "openai"]);
  }
  const escaped = '[{"role": "user", "content": "\\u6ce8\\u6587"}]';
  assert.equal(summaryOf(span("a", { "gen_ai.input.messages": escaped })).input, "注文");
});

Deno.test("spans that start in the same millisecond keep their nesting and order", () => {
  const spans = [
    span("1", chat(1, 1, asks("From the call")), { parent: "z", at: [0, 3.2] }),
    span("3", tool("quick"), { parent: "z", at: [3, 3] }),
    span("2", chat(1, 1), { parent: "z", at: [3, 9.4] }),
    span("z", agent(asks("From the agent")), { parent: "missing", at: [0, 9.1] }),
  ];
  const { name, input, durationMs } = summaryOf(...spans);
  assert.deepEqual([name, input, durationMs], ["z", "From the agent", 9.4]);
  const { steps } = inferRun(spans)!;
  assert.deepEqual(steps.map((step) => [step.spanId, step.group]), [["1", 0], ["3", 1], ["2", 2]]);
});

Deno.test("damaged or cut text is shown as it arrived", () => {
  assert.equal(summaryOf(span("a", asks("caf\ufffd ouvert?"))).input, "caf\ufffd ouvert?");
  const cut = '[{"role": "user", "parts": [{"type": "text", "content": "Whe';
  const { input } = spanMessages(span("a", { "gen_ai.input.messages": cut }));
  assert.deepEqual(input.map((message) => messageText(message)), [cut]);
});
