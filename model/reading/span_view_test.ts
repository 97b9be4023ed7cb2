import assert from "node:assert/strict";
import { agent, chat, span, tool, traceAnswer } from "../../tests/support/model_spans.ts";
import { readSample } from "../../tests/support/samples.ts";
import { spanBrief, spanDetail } from "./span_view.ts";

Deno.test("a span's JSON form loses no digit, byte or key", () => {
  const values = { big: 2n ** 63n - 1n, odd: [NaN, -Infinity], bytes: new Uint8Array([0, 255]) };
  const { attributes } = spanDetail(span("a", { ...values, ["__proto__"]: "kept" }));
  assert.equal(
    JSON.stringify(attributes),
    '{"big":"9223372036854775807","odd":["NaN","-Infinity"],"bytes":"AP8=","__proto__":"kept"}',
  );
});

Deno.test("a call's settings and a search's results can be written as JSON, whatever they hold", () => {
  const asJson = (values) => JSON.parse(JSON.stringify(spanDetail(span("a", values))));
  const { request } = asJson(chat(1, 1, {
    "gen_ai.request.seed": 1234567890123456789n,
    "gen_ai.tool.definitions": '[{"maximum":9223372036854775807}]',
  }));
  assert.deepEqual([request.settings, request.tools], [{ seed: "1234567890123456789" }, [{
    maximum: "9223372036854775807",
  }]]);
  const found = (metadata) =>
    asJson({ "gen_ai.retrieval.documents": `[{"metadata":${metadata}}]` }).retrieval.documents[0];
  assert.deepEqual(found('{"row":9007199254740993}').metadata, { row: "9007199254740993" });
  const deep = found(`{"a":${"[".repeat(20_000)}${"]".repeat(20_000)}}`);
  assert.match(JSON.stringify(deep), /nested too deeply/);
});

Deno.test("outlines carry a nested run's question, and tokens only on model calls", () => {
  const runs = readSample("nodestep/subagent.jsonl").map(spanBrief)
    .filter(({ type }) => type === "run");
  assert.equal(new Set(runs.map(({ question }) => question!.length > 0 && question)).size, 2);
  assert.equal(spanBrief(span("a", agent({ "gen_ai.usage.input_tokens": 5 }))).inputTokens, null);
  assert.equal(spanBrief(span("a", chat(5, 1))).inputTokens, 5);
});

Deno.test("a graph run comes out as its answer, its failure or its question", () => {
  const of = (file: string) => {
    const spans = readSample(`nodestep/${file}.jsonl`);
    const answer = traceAnswer(spans.filter(({ traceId }) => traceId === spans[0].traceId));
    return answer && { ...answer, name: spans.find((s) => s.spanId === answer.spanId)!.name };
  };
  assert.equal(of("order")?.text, "Order A-1001 has shipped.");
  assert.deepEqual([of("failed")?.kind, of("failed")?.name], [
    "failure",
    "execute_tool refund_order",
  ]);
  assert.equal(of("approval")?.text, 'Approve refund_order(order_id: "A-1002", amount: 80)');
  assert.equal(JSON.parse(of("fan-out")!.text).totals.length, 3);
  assert.equal(of("stopped"), null);
});

Deno.test("an error that the agent recovered from is not blamed for its failure", () => {
  const recovered = span("t", tool("t"), { parent: "a", at: [1, 2], error: "no stock" });
  const next = (error?: string) => span("c", chat(), { parent: "a", at: [3, 4], error });
  const root = span("a", agent(), { at: [0, 5], error: "gave up" });
  assert.equal(traceAnswer([root, recovered, next("429")])?.text, "429");
  assert.equal(traceAnswer([root, recovered, next()])?.text, "gave up");
});
