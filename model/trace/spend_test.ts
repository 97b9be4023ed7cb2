import assert from "node:assert/strict";
import { chat, span, summaryOf } from "../../tests/support/model_spans.ts";
import { addUpRuns } from "./summary.ts";

const priced = summaryOf(span("a", chat(1_000_000, 0)));
const unpriced = summaryOf(span("b", chat(10, 5, { "gen_ai.request.model": "house-model" })));
const uncounted = summaryOf(span("c", chat()));
const plain = summaryOf(span("d"));

Deno.test("a run without model calls leaves a thread's totals whole", () => {
  assert.deepEqual(addUpRuns([priced, plain, priced]), {
    inputTokens: 2_000_000,
    outputTokens: 0,
    tokensPartial: false,
    cost: 0.3,
    costPartial: false,
    costUpperBound: true,
    modelCalls: 2,
    durationMs: 3,
  });
});

Deno.test("a run with an unknown price or count makes that total partial", () => {
  const partly = (...runs) => [addUpRuns(runs).costPartial, addUpRuns(runs).tokensPartial];
  assert.deepEqual(partly(priced, unpriced), [true, false]);
  assert.deepEqual(partly(priced, uncounted), [true, true]);
});

Deno.test("a total of nothing but unknowns is unknown, not zero", () => {
  const { cost, costPartial, inputTokens } = addUpRuns([uncounted, plain]);
  assert.deepEqual([cost, costPartial, inputTokens], [null, false, null]);
});
