// The run in the screenshots: a real LangGraph graph with a scripted model and scripted delays.
import { setTimeout as delay } from "node:timers/promises";
import type { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Annotation, END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { configure, instrument } from "@nodeartifact/tracing";
import { z } from "zod";
import { ScriptedModel } from "../examples/scripted_model.ts";

const ANSWER = `Sorry about the lamp! A replacement is on its way, at no cost.

- Arc floor lamp, brass
- Arrives on Friday

There is no need to send the broken one back.`;

const State = Annotation.Root({
  ...MessagesAnnotation.spec,
  status: Annotation<string>,
  order: Annotation<object>,
  policy: Annotation<string>,
});

class SlowModel extends ScriptedModel {
  override async _generate(): ReturnType<ScriptedModel["_generate"]> {
    await delay(480);
    return await super._generate();
  }
}

/** Records one run on the server at `endpoint`. */
export async function runSupportDesk(endpoint: string): Promise<void> {
  const args = { sku: "ARC-220" };
  const model = new SlowModel([
    { calls: [{ id: "call_1", name: "check_stock", args }], tokens: [812, 24] },
    { calls: [{ id: "call_2", name: "ship_replacement", args }], tokens: [874, 31] },
    { text: ANSWER, tokens: [951, 68] },
  ]);
  const schema = z.object({ sku: z.string() });
  const tools = [
    tool(() => delay(140, '{"in_stock": 14}'), { name: "check_stock", schema }),
    tool(() => delay(310, '{"arrives": "Friday"}'), { name: "ship_replacement", schema }),
  ];
  const graph = new StateGraph(State)
    .addNode("triage", () => delay(60, { status: "investigating" }))
    .addNode("find_order", () => delay(180, { order: { id: "A-1002", ...args, total: 149 } }))
    .addNode("read_policy", () => delay(240, { policy: "Replace damaged goods within 30 days." }))
    .addNode("agent", async ({ messages }) => {
      const reply = await model.invoke(messages);
      return { messages: [reply], status: reply.text ? "resolved" : "working" };
    })
    .addNode("tools", new ToolNode(tools))
    .addNode("escalate", () => ({ status: "escalated" }))
    .addEdge(START, "triage")
    .addEdge("triage", "find_order")
    .addEdge("triage", "read_policy")
    .addEdge(["find_order", "read_policy"], "agent")
    .addConditionalEdges(
      "agent",
      ({ messages }) => (messages.at(-1) as AIMessage).tool_calls?.length ? "act" : "done",
      { act: "tools", unsure: "escalate", done: END },
    )
    .addEdge("tools", "agent")
    .addEdge("escalate", END)
    .compile({ name: "support_desk" });

  const tracerProvider = configure({ endpoint, serviceName: "support-desk" });
  await instrument(graph, { tracerProvider }).invoke(
    { messages: [{ role: "user", content: "The lamp from order A-1002 arrived broken." }] },
    { configurable: { thread_id: "ticket-4821" } },
  );
  await tracerProvider.shutdown();
}
