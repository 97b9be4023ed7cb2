import assert from "node:assert/strict";
import { compare } from "../../tests/support/comparisons.ts";
import { agent, chat, graph, node, span, tool } from "../../tests/support/model_spans.ts";

/** A loop of three turns, as an SDK records it that has steps or tool spans, or neither. */
function loop(
  sdk,
  { hasSteps = false, hasTools = true, first = "one", last = "two", system = "Be kind." } = {},
) {
  const history = [["system", system], ["user", "Read it"]]
    .map(([role, content]) => ({ role, parts: [{ type: "text", content }] }));
  const root = hasSteps ? graph({ status: "completed" }) : agent();
  const spans = [span("root", root, { at: [0, 100] })];
  function add(name, values) {
    const [id, at] = [`${name}${spans.length}`, [5 * spans.length, 5 * spans.length + 2]];
    if (hasSteps) spans.push(span(`in ${id}`, node(name, spans.length), { parent: "root", at }));
    spans.push(span(id, values, { parent: hasSteps ? `in ${id}` : "root", at }));
  }
  function answer(part) {
    const message = { role: "assistant", parts: [part] };
    const messages = { "gen_ai.input.messages": [...history], "gen_ai.output.messages": [message] };
    add("think", chat(1, 1, messages));
    history.push(message);
  }
  for (const [page, response] of [first, last].entries()) {
    answer({ type: "tool_call", id: `call_${page}`, name: "read", arguments: { page } });
    const result = hasSteps ? { result: response } : response;
    const values = { "gen_ai.tool.call.arguments": { page }, "gen_ai.tool.call.result": result };
    if (hasTools) add("act", tool("read", values));
    history.push({
      role: "tool",
      parts: [{ type: "tool_call_response", id: `call_${page}`, response }],
    });
  }
  answer({ type: "text", content: "Done" });
  return spans.map((one) => ({ ...one, scope: { ...one.scope, name: sdk } }));
}

Deno.test("a graph is compared with a plain loop by its calls", async () => {
  const steps = loop("a", { hasSteps: true });
  assert.equal((await compare(steps, loop("b"))).divergence, null);
  const { first, unmatched } = await compare(loop("b", { last: "2" }), steps);
  assert.deepEqual([first, unmatched], ["read: result", []]);
});

Deno.test("where one sender records no tools, their results are compared in the prompts", async () => {
  const modelsOnly = loop("a", { hasTools: false });
  assert.equal((await compare(modelsOnly, loop("b"))).divergence, null);
  const { first, unmatched } = await compare(loop("b", { hasSteps: true, last: "2" }), modelsOnly);
  assert.deepEqual([first, unmatched], ["gpt-4o-mini: prompt", []]);
  assert.equal((await compare(modelsOnly, loop("b", { first: "1", last: "2" }))).counts.changed, 2);
  // This sender does record tools, so here they did not run.
  assert.equal((await compare(modelsOnly, loop("a"))).first, "read: onlyB");
});

Deno.test("a changed system prompt marks the first call that has it, and not every call", async () => {
  const { first, counts } = await compare(loop("a"), loop("a", { system: "Be brief." }));
  assert.deepEqual([first, counts.changed], ["gpt-4o-mini: prompt", 1]);
});
