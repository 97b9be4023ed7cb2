import {
  Annotation,
  END,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { tool } from "@langchain/core/tools";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { z } from "zod";
import { ScriptedModel } from "../../examples/scripted_model.ts";

/** Options for compiling a graph that has this name and can pause. */
export const withCheckpointer = (name: string) => ({ name, checkpointer: new MemorySaver() });
export const threadConfig = (thread_id: string) => ({ configurable: { thread_id } });
export const says = (content: string) => ({ messages: [{ role: "user", content }] });
export const PROPOSAL = "I am transferring 500 EUR to Bob";

/**
 * A graph in which a model proposes a transfer, and a node pauses to have it confirmed. `decide`
 * turns the answer into that node's update.
 */
export function transferGraph(decide) {
  const model = new ScriptedModel([{ text: PROPOSAL }]);
  return new StateGraph(Annotation.Root({ ...MessagesAnnotation.spec, status: Annotation() }))
    .addNode("propose", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("confirm", (state) => decide(interrupt("Transfer?"), state))
    .addEdge(START, "propose").addEdge("propose", "confirm").addEdge("confirm", END)
    .compile(withCheckpointer("bank"));
}

/** A graph in which two parallel nodes each pause with a question. */
export function reviewGraph() {
  return new StateGraph(Annotation.Root({ legalSaid: Annotation(), financeSaid: Annotation() }))
    .addNode("legal", () => ({ legalSaid: interrupt("Is the contract sound?") }))
    .addNode("finance", () => ({ financeSaid: interrupt({ question: "Is there a budget?" }) }))
    .addEdge(START, "legal").addEdge(START, "finance")
    .compile(withCheckpointer("review"));
}

/** LangChain's agent, whose model asks for two transfers that each need approval. */
export function approvalAgent() {
  const schema = z.object({ to: z.string(), amount: z.number() });
  const calls = [["Bob", 500], ["Eve", 9000]].map(([to, amount]) => (
    { id: `call_${to}`, name: "transfer", args: { to, amount } }
  ));
  return createAgent({
    model: new ScriptedModel([{ text: PROPOSAL, calls }, { text: "Eve was not paid." }]),
    tools: [tool(() => "sent", { name: "transfer", schema })],
    middleware: [humanInTheLoopMiddleware({ interruptOn: { transfer: true } })],
    ...withCheckpointer("bank"),
  });
}

export const DECISIONS = {
  decisions: [{ type: "approve" }, { type: "reject", message: "Too much" }],
};
