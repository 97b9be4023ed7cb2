import assert from "node:assert/strict";
import { recordOf, span, summaryOf } from "../../tests/support/model_spans.ts";
import { readSpan, spanMessages } from "../reading/mod.ts";

const KIND = "openinference.span.kind";
const method = (args: unknown[], kwargs = {}) => ({
  [KIND]: "AGENT",
  "session.id": "s-1",
  "input.value": { args, kwargs },
});

Deno.test("a method's arguments are the question, not the prompt built from them", () => {
  const prompt = span("llm", {
    [KIND]: "LLM",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": "<task>…</task>",
  }, { parent: "method.run" });
  const input = (args: unknown[], kwargs = {}) =>
    summaryOf(span("method.run", method(args, kwargs)), prompt).input;
  assert.equal(input(["Broken mug"]), "Broken mug");
  assert.equal(input([], { ticket: "Broken mug" }), "Broken mug");
  assert.equal(input(["A-1", 2], { rush: true }), 'run("A-1", 2, rush: true)');
  assert.equal(input([]), "run()");
});

Deno.test("the session is the thread, and the resource's wins", () => {
  assert.equal(summaryOf(span("a", method([]))).thread, "s-1");
  const resource = { "session.id": "renamed", batch_id: "b-1", experiment: "baseline" };
  const imported = span("a", method([]), { resource });
  const { sessions, batch } = recordOf([imported]);
  assert.deepEqual([...sessions, batch], ["renamed", "b-1"]);
  const { thread, experiment } = summaryOf(imported);
  assert.deepEqual([thread, experiment], ["renamed", "baseline"]);
});

Deno.test("a code execution shows its code with its output or its error", () => {
  const cell = { [KIND]: "TOOL", "input.value": { code: "print(x)" } };
  const output = { stdout: "1\n", stderr: "", returned_value: [1] };
  assert.deepEqual(
    readSpan(span("code_execution", { ...cell, "output.value": output })).tool?.execution,
    { code: "print(x)", stdout: "1\n", stderr: "", returned: "[1]" },
  );
  const raised = { "error.type": "NameError", "error.message": "x", "exception.stacktrace": "…" };
  const failed = readSpan(span("code_execution", { ...cell, ...raised }, { error: "failed" }));
  assert.equal(failed.tool?.execution?.code, "print(x)");
  assert.deepEqual(failed.error, { type: "NameError", message: "x", stack: "…" });
});

Deno.test("a model's reasoning comes before its answer", () => {
  const { output } = spanMessages(span("a", {
    "llm.reasoning_content": "Hm",
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": "Yes",
  }));
  assert.deepEqual(output[0].parts, [
    { type: "reasoning", text: "Hm" },
    { type: "text", text: "Yes" },
  ]);
});

Deno.test("an evaluation's verdict and scores reach the summary", () => {
  const verdict = span("eval", {
    "eval.passed": false,
    "eval.score": 0.5,
    "eval.scorer.exact.score": 0,
    "eval.scorer.exact.reasoning": "differs",
  }, { resource: { "eval.test_id": "t-1" } });
  assert.deepEqual(summaryOf(verdict).evaluation, {
    passed: false,
    score: 0.5,
    scorers: [["exact", 0]],
    testId: "t-1",
  });
});

Deno.test("an evaluation may name its test on the span, and send its scores as text", () => {
  const verdict = span("eval", {
    "eval.test_id": "t-2",
    "eval.score": "0.25",
    "eval.weighted_score": "",
    "eval.scorer.reward.score": "-1",
    "eval.scorer.judge.score": "good",
  }, { resource: { "eval.test_id": "t-1" } });
  assert.deepEqual(summaryOf(verdict).evaluation, {
    score: 0.25,
    scorers: [["reward", -1]],
    testId: "t-2",
  });
});
