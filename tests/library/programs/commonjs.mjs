// The graph comes from LangChain's ES modules, and the model and tool from its CommonJS copy.
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { enableTracing, exporters, instrument } from "nodeartifact";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const model = new (require("@langchain/core/utils/testing").FakeListChatModel)({
  responses: ["a"],
});
const echo = require("@langchain/core/tools").tool((text) => text, { name: "echo" });

enableTracing({ exporters: [exporters.console()] });
const graph = new StateGraph(MessagesAnnotation)
  .addNode("n", async () => void await echo.invoke((await model.invoke("Hi")).text))
  .addEdge(START, "n");
await instrument(graph.compile()).invoke({ messages: [] });
