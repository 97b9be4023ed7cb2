import assert from "node:assert/strict";
import { agent, chat, graph, node, recordOf, span, tool } from "../../tests/support/model_spans.ts";
import { readSample } from "../../tests/support/samples.ts";

const figures = (list) =>
  list.map(({ name, count, errors, inputTokens }) => [name, count, errors, inputTokens]);
const edgesOf = ({ edges }) => edges.map(([from, to, count]) => `${from}>${to} ${count}`);
const prompted = (text, more = {}) => chat(1, 1, { "gen_ai.system_instructions": text, ...more });

Deno.test("a call counts once, and a tool has the spend of the calls inside it once", () => {
  const { modelTotals, toolTotals } = recordOf([
    span("root", agent(), { at: [0, 100] }),
    span("outer", chat(10, 1), { parent: "root", at: [0, 10], scope: "sdk" }),
    span("again", chat(10, 1), { parent: "outer", at: [1, 9], scope: "client" }),
    span("ask", tool("ask"), { parent: "root", at: [10, 50] }),
    span("deeper", tool("ask"), { parent: "ask", at: [11, 40], error: "No" }),
    span("inner", chat(5, 1), { parent: "deeper", at: [12, 30] }),
    span("unfinished", tool("slow"), { parent: "root", at: [60, 60], open: true }),
  ]);
  assert.deepEqual(figures(modelTotals), [["gpt-4o-mini", 2, 0, 15]]);
  assert.deepEqual(figures(toolTotals), [["ask", 2, 1, 5]]);
  assert.equal(toolTotals[0].totalMs, 69);
});

Deno.test("between parallel steps only the diagram's edges are taken, and a retry takes none", () => {
  const diagram = "graph TD\nSTART --> a\nSTART --> b\na --> c\nb --> d\nc --> END\nd --> END";
  const visit = (id, name, step, error?) =>
    span(id, node(name, step), { parent: "run", at: [step * 10 + 1, step * 10 + 5], error });
  const visits = [
    visit("1", "a", 0, "Busy"),
    visit("2", "a", 0),
    visit("3", "b", 0),
    visit("4", "c", 1),
    visit("5", "d", 1),
  ];
  const runWith = (values) =>
    recordOf([
      span("run", graph({ "graph.mermaid": diagram, ...values }), { at: [0, 30] }),
      ...visits,
    ]);
  const whole = runWith({ status: "completed" });
  assert.deepEqual(edgesOf(whole.graphs[0]), [
    "START>a 1",
    "START>b 1",
    "a>c 1",
    "b>d 1",
    "c>END 1",
    "d>END 1",
  ]);
  assert.deepEqual(figures(whole.nodeTotals)[0], ["a", 2, 1, null]);
  assert.deepEqual(edgesOf(runWith({ status: "paused", resuming: true }).graphs[0]), [
    "a>c 1",
    "b>d 1",
  ]);
});

Deno.test("a child graph's nodes are apart from its parent's of the same name", () => {
  const child = { "graph.name": "child" };
  const { graphs, nodeTotals, agent } = recordOf([
    span("run", graph({ status: "completed" }), { at: [0, 30] }),
    span("a", node("think", 0), { parent: "run", at: [1, 29] }),
    span("inner", graph({ ...child, status: "completed" }), { parent: "a", at: [2, 28] }),
    span("b", node("think", 0, child), { parent: "inner", at: [3, 9] }),
    span("c", node("think", 1, child), { parent: "inner", at: [10, 19] }),
  ]);
  assert.equal(agent, "agent");
  assert.deepEqual(graphs.map(({ name, nodes }) => [name, nodeTotals[nodes[0][2]].count]), [[
    "agent",
    1,
  ], ["child", 2]]);
  assert.deepEqual(edgesOf(graphs[1]), ["START>think 1", "think>think 1", "think>END 1"]);
});

Deno.test("a LangGraph run that OpenInference recorded has its nodes and edges", () => {
  const { graphs: [path], nodeTotals } = recordOf(readSample("sdk/langgraph-openinference.pb"));
  const names = nodeTotals.map(({ name }) => name);
  assert.deepEqual(nodeTotals.map(({ count }) => count), [3, 2]);
  const [think, act] = names;
  assert.deepEqual(edgesOf(path), [
    `START>${think} 1`,
    `${think}>${act} 2`,
    `${act}>${think} 2`,
    `${think}>END 1`,
  ]);
});

Deno.test("a prompt's version ignores dates and UUIDs, and nothing else", () => {
  const versionOf = (text) => recordOf([span("a", prompted(text))]).prompts[0];
  const long = "Be brief. ".repeat(2000);
  for (
    const [a, b] of [
      ["2026-01-15T09:00:00Z", "2027-11-02T23:10:07.5Z"],
      ["Monday, March 2, 2026 09:00:01", "Friday, October 30, 2026 17:12:45"],
      [crypto.randomUUID(), crypto.randomUUID()],
    ]
  ) assert.equal(versionOf(`${long}It is ${a}.`), versionOf(`${long}It is ${b}.`));
  assert.notEqual(versionOf(`${long}Refund up to 100.`), versionOf(`${long}Refund up to 500.`));
  assert.deepEqual(recordOf([span("a", chat(1, 1))]).prompts, []);
});

Deno.test("a long history gives the prompt and the question of a short one", () => {
  const say = (role, content) => ({ role, parts: [{ type: "text", content }] });
  const result = { role: "user", parts: [{ type: "tool_call_response", id: "1", response: "Ok" }] };
  const system = (count) => ["A.", "B.", "C."].slice(0, count).map((text) => say("system", text));
  const endings = [[], [say("assistant", "Wait."), result], [say("user", " ")]];
  const factsOf = (messages) => {
    const values = chat(1, 1, { "gen_ai.input.messages": messages });
    const { prompts, input } = recordOf([span("a", values)]);
    return { prompts, input };
  };
  const earlier = Array(200).fill([say("user", "Before?"), say("assistant", "Yes.")]).flat();
  for (const count of [0, 1, 2, 3]) {
    for (const ending of endings) {
      const last = [say("user", "And now?"), ...ending];
      const facts = factsOf([...system(count), ...earlier, ...last]);
      assert.deepEqual(facts, factsOf([...system(count), ...last]));
      assert.deepEqual([facts.input, facts.prompts.length], ["And now?", Math.sign(count)]);
    }
  }
});

Deno.test("a reminder of the instructions leaves the prompt's version, however long the history", () => {
  const say = (role, content) => ({ role, parts: [{ type: "text", content }] });
  const promptsOf = (messages) =>
    recordOf([span(
      "a",
      chat(1, 1, {
        "gen_ai.system_instructions": [{ type: "text", content: "Be brief." }],
        "gen_ai.input.messages": messages,
      }),
    )]).prompts;
  const expected = promptsOf([say("user", "Why?")]);
  assert.equal(expected.length, 1);
  for (const count of [1, 200]) {
    const turns = Array(count).fill([say("user", "Before?"), say("assistant", "Yes.")]).flat();
    const history = [...turns, say("system", "Be brief."), ...turns, say("user", "Why?")];
    assert.deepEqual(promptsOf(history), expected);
  }
});

Deno.test("the middle of a long history is not parsed for the question", () => {
  const said = JSON.stringify({ role: "user", parts: [{ type: "text", content: "Why?" }] });
  const history = `[${said},${said},${said},${"not JSON ".repeat(500)},${said}]`;
  const { input } = recordOf([span("a", chat(1, 1, { "gen_ai.input.messages": history }))]);
  assert.equal(input, "Why?");
});

Deno.test("each agent of a trace adds its prompt", () => {
  const { prompts } = recordOf([
    span("lead", agent({ "gen_ai.agent.name": "lead" }), { at: [0, 9] }),
    span("a", prompted("Lead."), { parent: "lead", at: [1, 2] }),
    span("aide", agent({ "gen_ai.agent.name": "aide" }), { parent: "lead", at: [3, 8] }),
    span("b", prompted("Help."), { parent: "aide", at: [4, 5] }),
  ]);
  assert.equal(prompts.length, 2);
});

Deno.test("a source is a file without its page, and too many cut that list alone", () => {
  const retrieved = (documents) =>
    recordOf([span("a", { "gen_ai.retrieval.documents": documents })]);
  const paged = (pageNumber) => ({ metadata: { source: "a.pdf", loc: { pageNumber } } });
  assert.deepEqual(retrieved([paged(1), paged(2), { id: "doc-7" }]).sources, ["a.pdf", "doc-7"]);
  const { sources, cutLists } = retrieved(Array.from({ length: 300 }, (_, id) => ({ id })));
  assert.deepEqual([sources.length, cutLists], [256, ["source"]]);
});
