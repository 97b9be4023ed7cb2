import assert from "node:assert/strict";
import {
  agent,
  asks,
  chat,
  EPOCH_MS,
  graph,
  node,
  recordOf,
  span,
  summaryOf,
} from "../../tests/support/model_spans.ts";
import { marksThread, relate } from "./labels.ts";
import { STALLED_AFTER_MS, summarize } from "./summary.ts";

const human = (id: string | null, content = "Hi") => ({ id, content, type: "human" });

Deno.test("status comes from the outermost run, unless the root failed", () => {
  const run = (status: string) => span("run", graph({ status }), { parent: "http", at: [1, 9] });
  const child = span("child", graph({ status: "failed" }), { parent: "n", at: [1, 2], error: "x" });
  const statuses = ["completed", "paused", "interrupted", "cancelled", "error"].map((status) =>
    summaryOf(span("http"), child, run(status)).status
  );
  assert.deepEqual(statuses, ["completed", "paused", "paused", "stopped", "failed"]);
  assert.equal(summaryOf(span("http", {}, { error: "500" }), run("paused")).status, "failed");
  const events = { "nodestep.interrupt": {} };
  assert.equal(summaryOf(span("run", graph({ input: "1" }), { events })).status, "paused");
});

Deno.test("a trace with no agent fails with any span, and one with an agent outside it", () => {
  assert.equal(summaryOf(span("a")).status, "completed");
  const query = (at: number) => span("q", {}, { parent: "a", at: [at, at + 1], error: "timeout" });
  assert.equal(summaryOf(span("a"), query(2)).status, "failed");
  const worker = span("w", agent(), { parent: "a", at: [1, 5] });
  assert.equal(summaryOf(span("a"), worker, query(2)).status, "completed");
  assert.equal(summaryOf(span("a"), worker, query(6)).status, "failed");
});

Deno.test("nodes without their run are running, and stalled ten minutes after the last span", () => {
  const record = recordOf([span("n", node("think", 0), { parent: "run" })]);
  const { name, status, labels, durationMs } = summarize(record, EPOCH_MS + 500);
  assert.deepEqual([name, status, labels], ["nodestep.graph agent", "running", []]);
  assert.equal(Math.round(durationMs), 500);
  const later = summarize(record, EPOCH_MS + STALLED_AFTER_MS);
  assert.deepEqual([later.status, later.labels, later.durationMs], ["running", ["stalled"], 1]);
  assert.deepEqual(summaryOf(span("a", {}, { parent: "gone" })).labels, ["root span missing"]);
});

Deno.test("a run's input is its last user message, its text or its JSON", () => {
  const inputs = [
    [{ messages: [human("1", "Old"), human("2", " New\n one "), { type: "ai", content: "x" }] }],
    [[{ role: "user", content: [{ type: "text", text: "A" }, { type: "text", text: "B" }] }]],
    [[{ type: "ai", content: "Only me" }]],
    ['"Quoted"'],
    ['{"cut": "sho'],
    ['{"2":80.0,"1":[12345678901234567890,"\\u00e9, x"]}'],
  ].map(([input]) => summaryOf(span("run", graph({ input }))).input);
  assert.deepEqual(inputs, [
    "New one",
    "A B",
    "Only me",
    "Quoted",
    '{"cut": "sho',
    '{"2": 80.0, "1": [12345678901234567890, "é, x"]}',
  ]);
});

Deno.test("a sub-agent's input is not the question of the run that is still going", () => {
  const spans = [
    span("c", chat(1, 1, asks("Outer")), { parent: "n" }),
    span("n", node("think", 0), { parent: "run" }),
    span("sub", graph({ input: "Inner", status: "completed" }), { parent: "t", at: [2, 3] }),
  ];
  assert.deepEqual([summaryOf(...spans).input, summaryOf(...spans).status], ["Outer", "running"]);
});

Deno.test("a resumed run shows its answer", () => {
  const labels = [undefined, '"yes"', { "a:1": [1, 2] }, { a: "x", b: false }, "y".repeat(99)]
    .flatMap((resume) =>
      summaryOf(span("r", graph({ resuming: true, resume, status: "" }))).labels
    );
  assert.deepEqual(labels, [
    "resumed",
    "resumed: yes",
    "resumed: [1, 2]",
    "resumed: a: x, b: false",
    `resumed: ${"y".repeat(79)}…`,
  ]);
});

/** The labels of runs in one thread, each asking "Q" and its index after the given message. */
function labelsOf(...runs: { after?: string; id?: null; [key: string]: unknown }[]) {
  const thread = runs.map(({ after, id, ...more }, i) => {
    const question = human(id === null ? null : `q${i}`, `Q${i}`);
    const values = graph({
      status: "completed",
      input: { messages: [question] },
      "state.before": { messages: [...after ? [human(after)] : [], question] },
      ...more,
    });
    return recordOf([span("run", values, { traceId: `t${i}`, at: [i, i + 1] })]);
  });
  const labels = thread.map((record) =>
    summarize(record, 0, relate(thread, 0).get(record.traceId)).labels.join()
  );
  if (labels.some(Boolean)) assert.ok(thread.some(marksThread));
  return labels;
}

Deno.test("an edit replaces the latest question at the same place on another branch", () => {
  assert.deepEqual(
    labelsOf({}, { branch_id: "b" }, { branch_id: "b" }, { after: "m", branch_id: "c" }, {}),
    ["", "edit of Q0", "edit of Q0", "", "edit of Q2"],
  );
});

Deno.test("runs without ids, or whose state lost its start, are not edits", () => {
  const truncated = ["nodestep.state.before"];
  assert.deepEqual(labelsOf({ id: null }, { id: null, branch_id: "b" }), ["", ""]);
  assert.deepEqual(labelsOf({}, { truncated, branch_id: "b" }), ["", ""]);
  assert.deepEqual(labelsOf({ after: "m" }, { after: "m", truncated, branch_id: "b" }), [
    "",
    "edit of Q0",
  ]);
});

Deno.test("a run is after a stop unless it replaces some other run", () => {
  const stopped = { after: "m", status: "cancelled" };
  assert.deepEqual(labelsOf(stopped, { id: null }, {}), ["", "after a stop", ""]);
  assert.deepEqual(labelsOf(stopped, { after: "m", branch_id: "b" }), ["", "after a stop"]);
  assert.deepEqual(labelsOf({}, stopped, { branch_id: "b" }), ["", "", "edit of Q0"]);
  assert.deepEqual(labelsOf(stopped, { resuming: true }), ["", "resumed"]);
});

Deno.test("a run is after a stop once the heartbeats of the run before it have lapsed", () => {
  const asked = graph({ status: "completed", input: "Hello" });
  const [first, second] = [0, 1].map((at) => recordOf([span("run", asked, { traceId: `t${at}` })]));
  const killed = { ...first, status: "running", heartbeatMs: 8000 };
  const labelAfter = (ms) => relate([killed, second], killed.lastArrival + ms).get("t1")?.label;
  assert.deepEqual([labelAfter(1000), labelAfter(30_000)], [undefined, "after a stop"]);
  assert.ok(marksThread(killed));
});

Deno.test("a failed run's error is the one that ended it, not one that it recovered from", () => {
  const retried = span("try", node("rates", 0), { parent: "run", at: [1, 2], error: "503" });
  const inner = span("inner", agent(), { parent: "run", at: [3, 4], error: "no such item" });
  const run = (error?: string) => span("run", graph({ input: "1" }), { at: [0, 9], error });
  assert.equal(summaryOf(retried, inner, run("recursion limit")).error, "recursion limit");
  assert.equal(summaryOf(retried, run("")).error, "503");
  assert.equal(summaryOf(retried, run()).error, "503");
});
