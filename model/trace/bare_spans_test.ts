// Other code may send a span with one of the documented attributes and nothing else.
import assert from "node:assert/strict";
import { asks, span, summaryOf, traceAnswer } from "../../tests/support/model_spans.ts";

const root = (values = {}, sketch = {}) => span("root", values, { at: [0, 9], ...sketch });
const child = (id, values, start = 1, parent = "root") =>
  span(id, values, { parent, at: [start, 8] });
const chat = (...texts) => ({ messages: texts.map((content) => ({ type: "human", content })) });
const NODE = { "nodestep.node.name": "think" };

Deno.test("the input comes from the first attribute in the documented order", () => {
  const sources = [
    child("a", { "nodestep.input": chat("Earlier", "Input") }, 3),
    child("b", asks("Earlier", "Prompt"), 2),
    child("c", { "nodestep.state.before": chat("Earlier", "State") }),
  ];
  assert.deepEqual([0, 1, 2, 3].map((from) => summaryOf(root(), ...sources.slice(from)).input), [
    "Input",
    "Prompt",
    "State",
    null,
  ]);
  assert.equal(summaryOf(root({ "nodestep.state.before": chat("State") })).input, "State");
  assert.equal(summaryOf(root({ "nodestep.input": "not JSON" })).input, "not JSON");
});

Deno.test("the input and the thread come from the root, else from the earliest span", () => {
  const values = (text) => ({ "nodestep.input": `"${text}"`, "nodestep.thread_id": text });
  const below = [
    child("a", {}),
    child("deep", values("late"), 5, "a"),
    child("b", values("early"), 2),
  ];
  for (const [own, expected] of [[{}, "early"], [values("own"), "own"]]) {
    const { input, thread } = summaryOf(root(own), ...below);
    assert.deepEqual([input, thread], [expected, expected]);
  }
});

Deno.test("the status on a root needs no other attribute", () => {
  const failedTool = span("tool", {}, { parent: "root", error: "no stock" });
  const statuses = ["completed", "paused", "cancelled", "failed"].map((status) =>
    summaryOf(root({ "nodestep.status": status }), failedTool).status
  );
  assert.deepEqual(statuses, ["completed", "paused", "stopped", "failed"]);
  assert.equal(
    traceAnswer([root({ "nodestep.status": "paused" })])?.text,
    "The run did not record what it waits for.",
  );
});

Deno.test("node spans are running only until the root arrives", () => {
  for (const spans of [[child("n", NODE)], [child("a", {}), child("n", NODE, 2, "a")]]) {
    const { status, labels } = summaryOf(...spans);
    assert.deepEqual([status, labels], ["running", []]);
    assert.equal(summaryOf(root(), ...spans).status, "completed");
    assert.equal(summaryOf(root({}, { error: "no" }), ...spans).status, "failed");
  }
  assert.equal(summaryOf(root(NODE)).status, "completed");
  assert.deepEqual(summaryOf(child("a", {})).labels, ["root span missing"]);
});

Deno.test("a resume is labelled, and only an interrupt's key is left out of its answer", () => {
  const labelOf = (answer) =>
    summaryOf(root({ "nodestep.resuming": true, "nodestep.resume": answer })).labels[0];
  const id = "a6fe1025".repeat(4);
  const answers = [undefined, '"yes"', "false", { "act:call_1": true }, { [id]: { ok: 1 } }, {
    rejected: true,
  }, { [id]: "no", "legal:approve": true }];
  assert.deepEqual(answers.map(labelOf), [
    "resumed",
    "resumed: yes",
    "resumed: false",
    "resumed: true",
    'resumed: {"ok": 1}',
    "resumed: rejected: true",
    "resumed: a6fe1025: no, legal:approve: true",
  ]);
  assert.deepEqual(summaryOf(root({ "nodestep.resuming": false })).labels, []);
});
