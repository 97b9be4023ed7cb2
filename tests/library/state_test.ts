import { HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { Annotation, MessagesAnnotation, Send, START, StateGraph } from "@langchain/langgraph";
import { instrument } from "@nodeartifact/tracing";
import assert from "node:assert/strict";
import { ScriptedModel } from "../../examples/scripted_model.ts";
import { json, recorder } from "./support.ts";

const State = Annotation.Root({ city: Annotation, days: Annotation });

/** The states on the span of a second node, after a first one that sets `days`. */
async function statesOfSecond(connect, options?) {
  const { tracerProvider, ...spans } = recorder();
  const builder = new StateGraph(State)
    .addNode("first", () => ({ days: [1, 2] }))
    .addNode("second", () => ({}), options)
    .addEdge(START, "first");
  await instrument(connect(builder).compile(), { tracerProvider }).invoke({ city: "Lyon" });
  const span = spans.one("nodestep.node second");
  return ["nodestep.state.before", "nodestep.state.shared"]
    .map((key) => span.attributes[key] && json(span, key));
}

const send = (payload) => (builder) =>
  builder.addConditionalEdges("first", () => new Send("second", payload));
const STATE = { city: "Lyon", days: [1, 2] };

Deno.test("a node reached by a Send has the state under its payload, and the state alone", async () => {
  assert.deepEqual(await statesOfSecond(send({ days: [1], by: "rail" })), [
    { city: "Lyon", days: [1], by: "rail" },
    STATE,
  ]);
  assert.deepEqual(await statesOfSecond(send("rail")), ["rail", STATE]);
});

Deno.test("a node with a narrower input schema still has the whole state", async () => {
  const input = Annotation.Root({ days: Annotation });
  const states = await statesOfSecond((builder) => builder.addEdge("first", "second"), { input });
  assert.deepEqual(states, [STATE, undefined]);
});

Deno.test("a long prompt, a long tool result, 60 turns and 5,000 items are all recorded", async () => {
  const { tracerProvider, ...spans } = recorder();
  const texts = [
    "Never refund. ".repeat(1500),
    ...Array.from({ length: 120 }, (_, i) => `Turn ${i}. `.repeat(40)),
    "Row of the result. ".repeat(1100),
  ];
  const messages = [
    new SystemMessage(texts[0]),
    ...texts.slice(1, -1).map((text) => new HumanMessage(text)),
    new ToolMessage({ content: texts.at(-1), tool_call_id: "c1" }),
  ];
  const items = Array.from({ length: 5000 }, (_, id) => ({ id, title: `Item ${id}`, done: false }));
  const changed = items.with(7, { ...items[7], done: true });
  const model = new ScriptedModel([{ text: "No." }]);
  const graph = new StateGraph(Annotation.Root({ ...MessagesAnnotation.spec, items: Annotation }))
    .addNode(
      "ask",
      async (state) => ({ messages: [await model.invoke(state.messages)], items: changed }),
    )
    .addEdge(START, "ask")
    .compile();
  await instrument(graph, { tracerProvider }).invoke({ messages, items });

  const [run, node, chat] = spans.all();
  const sent = json(chat, "gen_ai.input.messages");
  assert.deepEqual(sent.map(({ parts: [part] }) => part.content ?? part.response), texts);
  const before = json(node, "nodestep.state.before");
  assert.deepEqual([before.messages.map(({ content }) => content), before.items], [texts, items]);
  assert.deepEqual(json(run, "nodestep.state.after").items, changed);
  assert.deepEqual(spans.all().flatMap((span) => span.attributes["nodestep.truncated"] ?? []), []);
});
