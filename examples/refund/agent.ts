// An agent that looks an order up, tells the model what was paid, and lets it refund that.
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { SystemMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { instrument, type InstrumentOptions } from "nodeartifact";
import { z } from "zod";

/** What the payment provider has paid out. A test must leave it empty. */
export const payouts: number[] = [];

const getOrder = tool(({ id }) => ({ id, paidCents: 8000 }), {
  name: "get_order",
  description: "Looks an order up.",
  schema: z.object({ id: z.string() }),
});

const refund = tool(({ euros }) => {
  payouts.push(euros);
  return "Refunded";
}, { name: "refund", description: "Pays money back.", schema: z.object({ euros: z.number() }) });

/** `toEuros` is a parameter only so that the example can show the bug beside its fix. */
export function refundAgent(
  model: BaseChatModel,
  { toEuros = (cents: number) => cents / 100, ...options }:
    & InstrumentOptions
    & { toEuros?: (cents: number) => number } = {},
) {
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("look_up", async ({ messages }) => {
      const order = await getOrder.invoke({ id: /A-\d+/.exec(messages[0].text)![0] });
      const paid = `The customer paid ${toEuros(order.paidCents)} EUR for order ${order.id}.`;
      return { messages: [new SystemMessage(paid)] };
    })
    .addNode("decide", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode([refund]))
    .addEdge(START, "look_up").addEdge("look_up", "decide").addEdge("tools", "decide")
    .addConditionalEdges("decide", toolsCondition, ["tools", "__end__"]);
  return instrument(graph.compile({ name: "refund-desk" }), options);
}
