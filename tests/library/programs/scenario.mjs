// Exercises every internal of LangChain that the library uses, and throws if a trace is wrong.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { PromptTemplate } from "@langchain/core/prompts";
import { BaseRetriever } from "@langchain/core/retrievers";
import { tool } from "@langchain/core/tools";
import * as langgraph from "@langchain/langgraph";
import { enableTracing, flushTraces, instrument } from "nodeartifact";
import { trace } from "@opentelemetry/api";
import { createAgent } from "langchain";
import assert from "node:assert/strict";
import { z } from "zod";

const { Command, interrupt, MemorySaver, MessagesAnnotation, START, StateGraph } = langgraph;

const spans = [];
const sink = { export: (batch, done) => (spans.push(...batch), done({ code: 0 })), shutdown() {} };
enableTracing({ exporters: [sink] });
const own = (name) => trace.getTracer("app").startSpan(name).end();

/** The spans of `work`, as sorted "parent > child" pairs, and its outermost span. */
async function traceOf(work) {
  await work();
  await flushTraces();
  const all = spans.splice(0);
  const names = new Map(all.map((span) => [span.spanContext().spanId, span.name]));
  const pairs = all.filter((span) => span.parentSpanContext)
    .map((span) => `${names.get(span.parentSpanContext.spanId)} > ${span.name}`);
  const { attributes, events } = all.find((span) => !span.parentSpanContext);
  return { pairs: pairs.sort(), attributes, events };
}

class Model extends BaseChatModel {
  model = "m";
  _llmType() {
    return "scripted";
  }
  bindTools() {
    return this;
  }
  _generate(messages) {
    own("http");
    const tool_calls = messages.at(-1).type === "tool" ? [] : [{ id: "c", name: "ask", args: {} }];
    return Promise.resolve({
      generations: [{ text: "", message: new AIMessage({ content: "", tool_calls }) }],
    });
  }
  async *_streamResponseChunks() {
    yield new ChatGenerationChunk({ text: "Hi", message: new AIMessageChunk("Hi") });
    own("http");
  }
}
const model = new Model({});
const toolThat = (work) =>
  tool(() => (own("sql"), work()), { name: "ask", description: "Asks.", schema: z.object({}) });
const graphOf = (node, options) =>
  instrument(
    new StateGraph(MessagesAnnotation).addNode("n", node).addEdge(START, "n")
      .compile({ name: "g", ...options }),
  );
const input = { messages: [{ role: "user", content: "Hi" }] };
const thread = { configurable: { thread_id: "t" } };

// The very first calls, of a model and tools that only a closure knows.
const ask = toolThat(() => "ok");
const first = await traceOf(() =>
  graphOf(async () => {
    await Promise.all([model.invoke("Hi"), ask.invoke({}), ask.invoke({})]);
    for await (const _ of await model.stream("Hi")) continue;
  }).invoke(input)
);
assert.deepEqual(first.pairs, [
  ...Array(2).fill("chat m > http"),
  ...Array(2).fill("execute_tool ask > sql"),
  "nodestep.graph g > nodestep.node n",
  ...Array(2).fill("nodestep.node n > chat m"),
  ...Array(2).fill("nodestep.node n > execute_tool ask"),
]);
assert.equal(first.attributes["nodestep.status"], "completed");
assert.match(first.attributes["nodestep.graph.mermaid"], /START START-n@--> n/);
for (const key of ["input", "state.before", "state.after"]) {
  assert.match(first.attributes[`nodestep.${key}`], /"id":"[\da-f-]{36}","content":"Hi"/);
}

const helper = graphOf(() => ({})).asTool({ name: "help", schema: z.object({}) });
const helped = await traceOf(() => graphOf(() => helper.invoke(input)).invoke(input));
assert.ok(helped.pairs.includes("execute_tool help > nodestep.graph g"));

const agent = instrument(createAgent({
  model,
  tools: [toolThat(() => interrupt("May I?"))],
  checkpointer: new MemorySaver(),
}));
const paused = await traceOf(() => agent.invoke(input, thread));
assert.equal(paused.attributes["nodestep.status"], "paused");
assert.equal(paused.events[0].attributes["nodestep.interrupt.payload"], '"May I?"');
const resumed = await traceOf(() => agent.invoke(new Command({ resume: "yes" }), thread));
assert.equal(resumed.attributes["nodestep.status"], "completed");
assert.equal(resumed.attributes["nodestep.root_run_id"], paused.attributes["nodestep.run_id"]);
assert.ok(resumed.pairs.includes("nodestep.node tools > execute_tool ask"));

const chat = graphOf(() => ({}), { checkpointer: new MemorySaver() });
const branchOf = async (config) =>
  (await traceOf(() => chat.invoke(input, config))).attributes["nodestep.branch_id"];
assert.equal(await branchOf(thread), "main");
const { config: earlier } = await chat.getState(thread);
assert.equal(await branchOf(thread), "main");
assert.notEqual(await branchOf(earlier), "main");

class Manual extends BaseRetriever {
  lc_namespace = ["test"];
  _getRelevantDocuments() {
    return Promise.resolve([{ pageContent: "Hi", metadata: {} }]);
  }
}
const manual = instrument(new Manual());
const chain = PromptTemplate.fromTemplate("{text}").pipe(model);
const fetchPage = langgraph.task("fetch", (query) => manual.invoke(query));
const parts = await traceOf(() =>
  graphOf(async () => {
    await fetchPage("Hi");
    await chain.invoke({ text: "Hi" });
    for await (const _ of await chain.stream({ text: "Hi" })) continue;
  }).invoke(input)
);
assert.deepEqual(parts.pairs.filter((pair) => !pair.endsWith("http")), [
  ...Array(2).fill("RunnableSequence > PromptTemplate"),
  ...Array(2).fill("RunnableSequence > chat m"),
  "nodestep.graph g > nodestep.node n",
  ...Array(2).fill("nodestep.node n > RunnableSequence"),
  "nodestep.node n > nodestep.task fetch",
  "nodestep.task fetch > retrieval Manual",
]);

const stop = new AbortController();
const endings = {
  cancelled: graphOf(() => new Promise(() => stop.abort())),
  failed: graphOf(() => Promise.reject(new Error("no"))),
  paused: graphOf(() => ({}), { checkpointer: new MemorySaver(), interruptBefore: ["n"] }),
};
for (const [status, graph] of Object.entries(endings)) {
  const config = status === "cancelled" ? { signal: stop.signal } : thread;
  const { attributes } = await traceOf(() => graph.invoke(input, config).catch(() => {}));
  assert.equal(attributes["nodestep.status"], status);
}
console.log("ok");
