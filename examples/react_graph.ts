import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { AIMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";

/** The classic agent loop, ready to compile: think, and act for as long as the model calls tools. */
// The return type is left to inference: LangGraph's spells out every node and channel.
export const reactGraph = (model: BaseChatModel, tools: StructuredToolInterface[]) =>
  new StateGraph(MessagesAnnotation)
    .addNode("think", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("act", new ToolNode(tools))
    .addEdge(START, "think")
    .addEdge("act", "think")
    .addConditionalEdges(
      "think",
      ({ messages }) => (messages.at(-1) as AIMessage).tool_calls?.length ? "tools" : "done",
      { tools: "act", done: END },
    );
