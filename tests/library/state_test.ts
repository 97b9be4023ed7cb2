import { Annotation, Send, START, StateGraph } from "@langchain/langgraph";
import { instrument } from "@nodeartifact/tracing";
import assert from "node:assert/strict";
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
