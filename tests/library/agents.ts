import { tool } from "@langchain/core/tools";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import { reactGraph } from "../../examples/react_graph.ts";
import { ScriptedModel } from "../../examples/scripted_model.ts";

export const QUESTION = { messages: [{ role: "user", content: "Where is order A-1001?" }] };

export const ORDER_TREE = [
  "nodestep.graph agent",
  "  nodestep.node think",
  "    chat gpt-6-luna",
  "  nodestep.node act",
  "    execute_tool lookup",
  "  nodestep.node think",
  "    chat gpt-6-luna",
];

export const lookupTool = (implementation = () => "shipped", fields = {}) =>
  tool(implementation, { name: "lookup", schema: z.object({ id: z.string() }), ...fields });

export const orderModel = (args = { id: "A-1001" }) =>
  new ScriptedModel([
    { calls: [{ id: "call_1", name: "lookup", args }], tokens: [120, 18] },
    { text: "It has shipped.", tokens: [160, 9] },
  ]);

export const orderGraph = ({ model = orderModel(), lookup = lookupTool(), ...options } = {}) =>
  reactGraph(model, [lookup]).compile({ name: "agent", ...options });

export const Log = Annotation.Root({
  log: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

/** A graph that runs `nodes` one after another. A node is a function, or `[function, options]`. */
export function chain(nodes, options = {}) {
  const builder = new StateGraph(Log);
  let previous = START;
  for (const [name, node] of Object.entries(nodes)) {
    builder.addNode(name, ...[node].flat()).addEdge(previous, name);
    previous = name;
  }
  return builder.addEdge(previous, END).compile({ name: "chain", ...options });
}

/** A graph that runs `nodes` side by side. */
export function parallel(nodes, options = {}) {
  const builder = new StateGraph(Log);
  for (const [name, node] of Object.entries(nodes)) {
    builder.addNode(name, node).addEdge(START, name);
  }
  return builder.compile({ name: "parallel", ...options });
}

export const never = () => new Promise(() => {});

export async function drain(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}
