// A refund that waits for a person's approval: a paused run, and the run that resumes it.
import { tool } from "@langchain/core/tools";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { configure, instrument } from "nodeartifact";
import process from "node:process";
import { z } from "zod";
import { reactGraph } from "./react_graph.ts";
import { ScriptedModel } from "./scripted_model.ts";

const refundOrder = tool(({ order_id, amount }) => {
  const answer = interrupt({ question: `Refund ${amount} EUR for order ${order_id}?` });
  return answer === "approve" ? { refunded: amount, reference: "R-2041" } : "declined";
}, {
  name: "refund_order",
  description: "Refunds an order, once a person has approved.",
  schema: z.object({ order_id: z.string(), amount: z.number() }),
});

const model = new ScriptedModel([
  {
    calls: [{ id: "call_1", name: "refund_order", args: { order_id: "A-1002", amount: 80 } }],
    tokens: [142, 24],
  },
  { text: "I have refunded 80 EUR for order A-1002. The reference is R-2041.", tokens: [188, 21] },
]);
const graph = reactGraph(model, [refundOrder])
  .compile({ name: "refunds", checkpointer: new MemorySaver() });

const endpoint = process.env.OTLP_ENDPOINT;
const agent = instrument(graph, {
  tracerProvider: configure({ endpoint, serviceName: "refund-desk" }),
});

const thread = { configurable: { thread_id: "refund-7" } };
await agent.invoke(
  { messages: [{ role: "user", content: "Refund order A-1002, it arrived broken." }] },
  thread,
);
const { messages } = await agent.invoke(new Command({ resume: "approve" }), thread);
console.log(messages.at(-1)?.text);
