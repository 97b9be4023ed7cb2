import assert from "node:assert/strict";
import { chat, graph, node, span } from "../../tests/support/model_spans.ts";
import { readSample } from "../../tests/support/samples.ts";
import { inferRun } from "./inferred_run.ts";
import { findRun } from "./run.ts";
import type { Span } from "../span/span.ts";
import { stepValues } from "./step_values.ts";

const order = readSample("nodestep/order.jsonl");
const diagram = findRun(order)!.diagram!;
const run = (values = {}, sketch = {}) =>
  span("run", graph({ "graph.mermaid": diagram, status: "completed", ...values }), sketch);
const step = (name: string, number: number, sketch = {}, more = {}) =>
  span(`${name}${number}`, node(name, number, more), { parent: "run", ...sketch });

Deno.test("steps take the edges that lead to them, and a completed run reaches END", () => {
  const { steps, endEdges } = findRun(order)!;
  assert.deepEqual(steps.map((step) => step.edges), [["START-think"], ["think-act"], [
    "act-think",
  ]]);
  assert.deepEqual(endEdges, ["think-END"]);
  const resumed = findRun([run({ resuming: true, status: "paused" }), step("think", 0)])!;
  assert.deepEqual([resumed.steps[0].edges, resumed.endEdges], [[], []]);
});

Deno.test("edges without ids get Mermaid's own", () => {
  const old = 'graph TD\n  START --> a\n  a -->|"x --> y"| END([END])\n  a -.-> END([END])';
  const { steps, endEdges } = findRun([run({ "graph.mermaid": old }), step("a", 0)])!;
  assert.deepEqual([steps[0].edges, endEdges], [["L_START_a_0"], ["L_a_END_0", "L_a_END_2"]]);
});

Deno.test("parallel steps share the state after their group", () => {
  const fanOut = findRun(readSample("nodestep/fan-out.jsonl"))!;
  assert.deepEqual(fanOut.steps.map((step) => step.parallel), [false, true, true, true, false]);
  const values = fanOut.steps.map((_, index) => stepValues(fanOut, index));
  assert.deepEqual([values[1].after, values[3].after], [values[4].before, values[4].before]);
  assert.notDeepEqual(values[4].after, values[4].before);
});

Deno.test("the attempts of a retried node are not parallel", () => {
  const again = { ...step("act", 0, { at: [2, 3] }), spanId: "again" };
  const { steps } = findRun([run(), step("act", 0, { error: "x" }), again])!;
  assert.deepEqual(steps.map((step) => [step.status, step.parallel]), [
    ["failed", false],
    ["completed", false],
  ]);
});

Deno.test("a retry beside another node is a further attempt", () => {
  const again = { ...step("act", 0, { at: [4, 5] }), spanId: "again" };
  const beside = step("think", 0, { at: [2, 3] });
  const { steps } = findRun([run(), step("act", 0, { error: "x" }), beside, again])!;
  assert.deepEqual(steps.map((step) => [step.attempt, step.parallel]), [
    [1, true],
    [1, true],
    [2, true],
  ]);
});

Deno.test("a step that did not complete, or is a live run's last, has no state after", () => {
  const before = { "state.before": "[1", truncated: ["nodestep.state.before"] };
  const failed = findRun([run({ "state.after": "2" }), step("act", 0, { error: "x" }, before)])!;
  assert.deepEqual(stepValues(failed, 0), {
    update: null,
    before: { text: "[1", shortened: true },
    after: null,
  });
  assert.equal(stepValues(findRun([step("act", 0)])!, 0).after, null);
});

Deno.test("an interrupt on the run span alone pauses the last step of its task", () => {
  const events = { "nodestep.interrupt": { "nodestep.interrupt.task_id": "act" } };
  const { steps } = findRun([run({}, { events }), step("act", 0), step("act", 1), step("x", 2)])!;
  assert.deepEqual(steps.map((step) => step.status), ["completed", "paused", "completed"]);
});

Deno.test("the current node is an open node, a calling node or the only successor", () => {
  const current = (...spans: Span[]) => findRun(spans, { borrowedDiagram: diagram })!.currentNode;
  const call = (id: string) =>
    span(id, chat(1, 1, graph({ "node.mermaid_id": id })), { parent: "unsent", at: [5, 6] });
  const open = run({ status: undefined }, { open: true });
  assert.equal(current(open), "think");
  assert.equal(current(open, step("think", 0), step("think", 1, { open: true })), "think");
  assert.equal(current(step("think", 0)), "act");
  assert.equal(current(step("think", 0), call("think")), "think");
  assert.equal(current(step("think", 0), call("think"), call("act")), null);
  assert.equal(current(run(), step("think", 0)), null);
});

Deno.test("a sub-agent opens from the step that called it, also while the outer run is live", () => {
  const spans = readSample("nodestep/subagent.jsonl");
  const outer = findRun(spans)!;
  assert.deepEqual(outer.steps.map((step) => step.calls.length), [1, 1, 1]);
  const child = findRun(spans, { runSpanId: outer.steps[1].childRuns[0] })!;
  assert.deepEqual([child.parentRunSpanId, child.steps.length], [outer.spanId, 3]);
  const live = findRun(spans.filter((span) => span.spanId !== outer.spanId))!;
  assert.deepEqual([live.spanId, live.live, live.diagram], [outer.spanId, true, null]);
  assert.equal(findRun(spans, { runSpanId: "unknown" }), null);
});

Deno.test("a run without a diagram is inferred from its nodes", () => {
  const spans = [
    run({ "graph.mermaid": undefined }),
    step("end", 0),
    step("a b", 1),
    step("a_b", 1),
  ];
  assert.equal(findRun(spans), null);
  const { steps, endEdges } = inferRun(spans)!;
  assert.deepEqual(steps.map((step) => step.edges), [
    ["START-n_end"],
    ["n_end-n_a_b"],
    ["n_end-n2_a_b"],
  ]);
  assert.equal(endEdges.length, 2);
  assert.equal(inferRun([span("GET /")]), null);
});

Deno.test("an update is not applied when its superstep does not finish", () => {
  const state = { "state.before": { total: 0 } };
  const noChanges = (status: string, ...others: Span[]) => {
    const writes = step("act", 0, {}, { ...state, update: { total: 1 } });
    const after = { total: Number(status === "completed") };
    return stepValues(findRun([run({ status, "state.after": after }), writes, ...others])!, 0)
      .noChanges?.reason;
  };
  const failing = step("think", 0, { at: [1, 2], error: "x" }, state);
  const events = { "nodestep.interrupt": {} };
  assert.equal(noChanges("failed", failing), "unapplied");
  assert.equal(noChanges("paused", step("think", 0, { at: [1, 2], events }, state)), "unapplied");
  assert.equal(noChanges("cancelled"), "unapplied");
  assert.equal(
    noChanges("completed", failing, { ...step("think", 0, { at: [3, 4] }), spanId: "again" }),
    undefined,
  );
  assert.equal(noChanges("failed", step("think", 1, { at: [1, 2], error: "x" }, state)), undefined);
});

Deno.test("a Send's payload is not taken for the graph's state", () => {
  const sent = inferRun(readSample("scenario/langgraph-stream.pb.gz"))!;
  const values = sent.steps.map((_, index) => stepValues(sent, index));
  assert.deepEqual(values.map(({ noChanges }) => noChanges?.reason), [
    ...Array(4).fill("unrecorded"),
    undefined,
  ]);
  assert.equal(values[0].after, null);
  assert.deepEqual(values[1].after, values[4].before);
});

Deno.test("a node that is given only some fields does not show the others as removed", () => {
  const given = (name: string, number: number, input: unknown) =>
    span(name, {
      "openinference.span.kind": "CHAIN",
      metadata: { langgraph_node: name, langgraph_step: number },
      "input.value": input,
    }, { parent: "graph", at: [2 * number, 2 * number + 1] });
  const narrow = inferRun([
    given("plan", 1, { topic: "a", notes: [] }),
    given("write", 2, { topic: "a" }),
  ])!;
  const { after, noChanges } = stepValues(narrow, 0);
  assert.deepEqual([after, noChanges?.reason], [null, "unrecorded"]);
});
