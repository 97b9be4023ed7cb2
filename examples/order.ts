// An agent that calls one tool and then answers: one trace of seven spans.
import { tool } from "@langchain/core/tools";
import { configure, instrument } from "nodeartifact";
import process from "node:process";
import { z } from "zod";
import { reactGraph } from "./react_graph.ts";
import { ScriptedModel } from "./scripted_model.ts";

const getOrderStatus = tool(({ order_id }) => order_id === "A-1001" ? "shipped" : "unknown", {
  name: "get_order_status",
  description: "Tells whether an order has shipped.",
  schema: z.object({ order_id: z.string() }),
});

const model = new ScriptedModel([
  {
    calls: [{ id: "call_1", name: "get_order_status", args: { order_id: "A-1001" } }],
    tokens: [120, 18],
  },
  { text: "Order A-1001 has shipped.", tokens: [160, 9] },
]);
const graph = reactGraph(model, [getOrderStatus]).compile({ name: "agent" });

const tracerProvider = configure({ endpoint: process.env.OTLP_ENDPOINT, serviceName: "my-app" });
const agent = instrument(graph, { tracerProvider });

const { messages } = await agent.invoke(
  { messages: [{ role: "user", content: "Where is order A-1001?" }] },
  { configurable: { thread_id: "order-1" } },
);
console.log(messages.at(-1)?.text);
