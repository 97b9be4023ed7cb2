import assert from "node:assert/strict";
import {
  agent,
  chat,
  graph,
  node,
  span,
  tool,
  traceAnswer,
} from "../../tests/support/model_spans.ts";

const user = (content) => ({ role: "user", content });
const ai = (content, id?) => ({ role: "assistant", content, id });

/** The answer of a run of one node, in which a moderator is the last model to speak. */
function answerOf(before, update, after, more = {}) {
  return traceAnswer([
    span("run", graph({ status: "completed", "state.after": after, ...more }), { at: [0, 9] }),
    span("node", node("act", 0, { "state.before": before, update }), { parent: "run", at: [1, 8] }),
    span("call", chat(1, 1, { "gen_ai.output.messages": [ai("SAFE")] }), {
      parent: "node",
      at: [2, 3],
    }),
  ])?.text;
}

Deno.test("a message without an id is the answer only if this run added it", () => {
  const of = (before, after) => answerOf({ messages: before }, {}, { messages: after });
  const turn = [user("Go"), ai("Done.")];
  assert.equal(of(turn, turn), undefined);
  assert.equal(of(turn, [...turn, user("no")]), undefined);
  assert.equal(of(turn, [...turn, ai("Done.")]), "Done.");
  assert.equal(of([ai("Done."), user("Go")], turn), "Done.");
});

Deno.test("removing a proposal does not make the message before it the answer", () => {
  const kept = [ai("Hello", "1"), user("Pay Bob")];
  assert.equal(
    answerOf({ messages: [...kept, ai("Paying", "2")] }, {}, { messages: kept }),
    undefined,
  );
});

Deno.test("an answer field counts only when this run wrote it", () => {
  const before = { answer: "Old", status: "asked" };
  const after = { answer: "Old", status: "cancelled" };
  assert.equal(answerOf(before, { status: "cancelled" }, after), '{"status": "cancelled"}');
  assert.equal(answerOf(before, { answer: "Old" }, before), "Old");
  assert.equal(answerOf({}, { answer: false }, { answer: false }), "false");
});

Deno.test("a shortened or cut state is not taken for the run's work", () => {
  const update = { total: 3 };
  const shortened = { truncated: ["nodestep.state.after"] };
  assert.equal(
    answerOf({ rows: [1, 2, 3] }, update, { rows: [3], total: 3 }, shortened),
    '{"total": 3}',
  );
  assert.equal(answerOf({ rows: [1] }, update, '{"rows": [1, ', shortened), '{"total": 3}');
  assert.equal(answerOf({ rows: [1] }, {}, '{"rows": [1, ', shortened), undefined);
});

Deno.test("a graph that ends on a tool's result answers with that", () => {
  const result = { role: "tool", tool_call_id: "c", content: "Transfer refused." };
  assert.equal(answerOf({ messages: [] }, {}, { messages: [result] }), "Transfer refused.");
});

Deno.test("under a plain root, its own output answers, else the last agent, else the last call", () => {
  const at = (id, start, values, parent = "root") =>
    span(id, values, { parent, at: [start, start + 1] });
  const says = (text) => chat(1, 1, { "gen_ai.output.messages": [ai(text)] });
  const returns = (text) => agent({ "output.value": text });
  const of = (values, ...spans) =>
    traceAnswer([span("root", values, { at: [0, 9] }), ...spans])?.text;
  const agents = [
    at("a", 1, returns("billing")),
    at("b", 3, returns("Refunded.")),
    at("c", 5, says("SAFE")),
  ];
  assert.equal(of({ "output.value": "Sent." }, ...agents), "Sent.");
  assert.equal(of({}, ...agents), "Refunded.");
  const template = at("p", 1, {
    "openinference.span.kind": "CHAIN",
    "output.value": { prompt: "Hi" },
  });
  const expert = [at("t", 3, tool("ask")), at("e", 3, returns("Thirty days."), "t")];
  assert.equal(
    of({}, template, ...expert, at("c", 5, says("You have a month."))),
    "You have a month.",
  );
});
