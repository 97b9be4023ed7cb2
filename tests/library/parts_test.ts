import { Document } from "@langchain/core/documents";
import { Embeddings } from "@langchain/core/embeddings";
import { AIMessage } from "@langchain/core/messages";
import { JsonOutputParser, StringOutputParser } from "@langchain/core/output_parsers";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { BaseRetriever } from "@langchain/core/retrievers";
import {
  Runnable,
  RunnableLambda,
  RunnablePassthrough,
  RunnableSequence,
} from "@langchain/core/runnables";
import {
  FakeListChatModel,
  FakeStreamingLLM,
  FakeVectorStore,
} from "@langchain/core/utils/testing";
import { createReactAgent, ToolNode } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI, ChatOpenAICompletions, OpenAIEmbeddings } from "@langchain/openai";
import { createAgent, createMiddleware } from "langchain";
import { instrument, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { z } from "zod";
import { ScriptedModel } from "../../examples/scripted_model.ts";
import { chain, drain, lookupTool, orderGraph, orderModel, QUESTION } from "./agents.ts";
import { ANSWER, EMBEDDER, GPT, LOOKUP, provider, vectorOf } from "./providers.ts";
import { json, recorder, runDeno } from "./support.ts";
import { transcript, viewer } from "./viewing.ts";

const MANUAL = [
  ["Orders ship in two days.", "shipping.md"],
  ["A refund takes a week. Ask for a refund before we ship.", "refunds.md"],
  ["The warranty lasts a year.", "warranty.md"],
].map(([pageContent, source]) => new Document({ pageContent, metadata: { source } }));

async function storeOf(embeddings) {
  const store = new FakeVectorStore(embeddings);
  await store.addDocuments(MANUAL);
  return store;
}

/** The spans of a graph whose one node does `work`. */
async function inNode(work, config) {
  const { tracerProvider, ...spans } = recorder();
  await instrument(chain({ work: async () => void await work() }), { tracerProvider })
    .invoke({}, config);
  return { ...spans, calls: () => spans.tree().slice(2).map((line) => line.slice(4)) };
}

Deno.test("a retriever's span has the query and the ranked documents, and its embeddings a cost", async () => {
  await using mock = provider();
  await using view = await viewer();
  const store = await storeOf(new OpenAIEmbeddings({ model: EMBEDDER, ...mock.langChain }));
  const retriever = store.asRetriever(2);
  const search = async () => void await retriever.invoke("My refund?");
  await instrument(chain({ search }), view).invoke({});

  const [{ spans: [, node, retrieval, embedding, ...others], cost, costPartial }] = await view
    .traces();
  assert.deepEqual([retrieval.name, retrieval.parentSpanId, others], [
    "retrieval FakeVectorStore",
    node.spanId,
    [],
  ]);
  const { attributes } = retrieval;
  assert.equal(attributes["gen_ai.retrieval.query.text"], "My refund?");
  assert.equal(attributes["gen_ai.request.top_k"], 2);
  assert.deepEqual([retrieval.input.text, retrieval.output.text], [
    "My refund?",
    attributes["gen_ai.retrieval.documents"],
  ]);
  assert.deepEqual(JSON.parse(attributes["gen_ai.retrieval.documents"]), [
    { score: 2 / Math.sqrt(5), content: MANUAL[1].pageContent, metadata: { source: "refunds.md" } },
    { score: 0, content: MANUAL[0].pageContent, metadata: { source: "shipping.md" } },
  ]);
  assert.deepEqual(
    [embedding.name, embedding.parentSpanId, embedding.input.text, embedding.inputTokens],
    [`embeddings ${EMBEDDER}`, retrieval.spanId, "My refund?", 500],
  );
  assert.deepEqual([cost, costPartial], [0.00001, false]);
});

class Topics extends Embeddings {
  constructor() {
    super({});
  }
  async embedQuery(text) {
    return (await this.embedDocuments([text]))[0];
  }
  embedDocuments(texts) {
    return Promise.resolve(texts.map(vectorOf));
  }
}

Deno.test("each way to search a store is one span with scores", async () => {
  const store = await storeOf(new Topics());
  const spans = await inNode(async () => {
    await store.similaritySearch("warranty", 1, ({ metadata }) => metadata.source);
    await store.similaritySearchWithScore("warranty", 1);
    await store.similaritySearchVectorWithScore([0, 0, 1], 1);
  });
  const search = ["retrieval FakeVectorStore", "  embeddings"];
  assert.deepEqual(spans.calls(), [...search, ...search, search[0]]);
  for (const span of spans.named(search[0])) {
    assert.deepEqual(json(span, "gen_ai.retrieval.documents"), [
      { score: 1, content: MANUAL[2].pageContent, metadata: { source: "warranty.md" } },
    ]);
  }
  assert.ok("nodestep.retrieval.filter" in spans.named(search[0])[0].attributes);
});

Deno.test("a retriever of the application's keeps its own ranking, and its error", async () => {
  const inner = (await storeOf(new Topics())).asRetriever(2);
  class Reranker extends BaseRetriever {
    lc_namespace = ["test"];
    async _getRelevantDocuments(query) {
      if (!query) throw new RangeError("no query");
      return (await inner.invoke(query)).toReversed()
        .map((found, i) => ({ ...found, id: `d${i}`, metadata: { relevanceScore: 9 - i } }));
    }
  }
  const spans = await inNode(async () => {
    await new Reranker().invoke("ship", { runName: "manual" });
    await assert.rejects(new Reranker().invoke(""));
  });
  assert.deepEqual(spans.calls(), [
    "retrieval manual",
    "  retrieval FakeVectorStore",
    "    embeddings",
    "retrieval Reranker",
  ]);
  assert.deepEqual(
    json(spans.one("retrieval manual"), "gen_ai.retrieval.documents")
      .map(({ id, score, content }) => [id, score, content]),
    [["d0", 9, MANUAL[1].pageContent], ["d1", 8, MANUAL[0].pageContent]],
  );
  assert.equal(spans.one("retrieval Reranker").status.message, "RangeError: no query");
});

Deno.test("embeddings that take several requests add up their tokens, once behind a cache", async () => {
  await using mock = provider();
  const fields = { model: EMBEDDER, batchSize: 2, maxConcurrency: 1, ...mock.langChain };
  const model = new OpenAIEmbeddings(fields);
  const cache = instrument({
    model,
    embedQuery: (text) => model.embedQuery(text),
    embedDocuments: (texts) => model.embedDocuments(texts),
  });
  const spans = await inNode(() =>
    Promise.all([model.embedDocuments(["a", "b", "c", "d", "e"]), cache.embedQuery("f")])
  );
  assert.deepEqual(
    spans.all().slice(2).map(({ attributes }) => attributes["gen_ai.usage.input_tokens"]),
    [2500, 500],
  );
});

Deno.test("a LangChain model's span has the request that it sent", async (t) => {
  await using mock = provider([LOOKUP]);
  await using view = await viewer();
  const fields = { model: GPT, temperature: 1, maxTokens: 99, ...mock.langChain };
  const modelOf = (more) => new ChatOpenAI({ ...fields, ...more }).bindTools([lookupTool()]);
  // Left alone, it would download a tokenizer.
  const completions = Object.assign(new ChatOpenAICompletions({ ...fields, streaming: true }), {
    getNumTokens: () => Promise.resolve(0),
  });
  const ways = {
    "invoke": [() => modelOf().invoke("Hi")],
    "stream": [() => drain(modelOf().stream("Hi"))],
    "invoke, set to stream": [() => modelOf({ completions }).invoke("Hi")],
    "invoke, in a stream of messages": [() => modelOf().invoke("Hi"), "messages"],
    "streamEvents": [() => modelOf().streamEvents("Hi")],
    "responses": [() => modelOf({ useResponsesApi: true }).invoke("Hi")],
    "responses stream": [() => drain(modelOf({ useResponsesApi: true }).stream("Hi"))],
  };
  for (const [index, [name, [call, streamMode]]] of Object.entries(ways).entries()) {
    await t.step(name, async () => {
      const graph = instrument(chain({ ask: async () => void await call() }), view);
      await drain(graph.stream({}, { streamMode }));
      const { attributes, usage, messages, finishReason, cost } =
        (await view.traces())[index].spans[2];
      const [tool] = mock.sent().at(-1).tools;
      assert.deepEqual(JSON.parse(attributes["gen_ai.tool.definitions"]), [
        tool.function ? { type: "function", ...tool.function } : tool,
      ]);
      assert.deepEqual(
        ["temperature", "max_tokens"].map((key) => attributes[`gen_ai.request.${key}`]),
        [1, 99],
      );
      assert.equal(attributes["gen_ai.response.time_to_first_chunk"] > 0, /stream/.test(name));
      assert.equal(attributes["openai.api.type"] === "responses", /responses/.test(name));
      assert.deepEqual(Object.values(usage), [1000, 50, 600, null, 30]);
      assert.deepEqual([finishReason, cost.toFixed(6)], ["tool_calls", "0.000215"]);
      assert.deepEqual(transcript(messages.output), [
        "assistant reasoning: I need the order.",
        "assistant text: One moment.",
        'assistant tool_call: call_1 lookup{"id":"A-1001"}',
      ]);
    });
  }
});

Deno.test("structured output has its schema, and a reply that does not fit fails the parser", async () => {
  await using mock = provider([{ text: '{"id":"A-1001"}' }]);
  const model = new ChatOpenAI({ model: GPT, ...mock.langChain })
    .withStructuredOutput(z.object({ id: z.string() }), { name: "order" });
  const spans = await inNode(async () => {
    await model.invoke("Hi");
    const parser = new JsonOutputParser().pipe(z.object({ total: z.number() }).parse);
    await assert.rejects(parser.invoke("{}"));
  });
  const call = spans.one(`chat ${GPT}`);
  assert.equal(call.attributes["gen_ai.output.type"], "json");
  assert.deepEqual(
    json(call, "llm.invocation_parameters").response_format,
    mock.sent()[0].response_format,
  );
  assert.match(spans.all().at(-1).status.message, /total/);
});

Deno.test("a model that does not tell what it sends has the call's own tools", async () => {
  const spans = await inNode(() =>
    orderModel().invoke("Hi", { tools: [lookupTool()], stop: ["."] })
  );
  const [{ name, parameters }] = json(spans.all()[2], "gen_ai.tool.definitions");
  assert.deepEqual([name, parameters.properties], ["lookup", { id: { type: "string" } }]);
  assert.deepEqual(spans.all()[2].attributes["gen_ai.request.stop_sequences"], ["."]);
});

Deno.test("under a method, a reply that OpenInference's fields cannot hold is kept whole", async () => {
  await using mock = provider([LOOKUP]);
  const { tracerProvider, one } = recorder();
  const model = new ChatOpenAI({ model: GPT, temperature: 1, ...mock.langChain });
  await instrument({ ask: () => model.invoke("Hi") }, { tracerProvider }).ask();
  const span = one(`chat ${GPT}`);
  assert.equal(span.attributes["llm.input_messages.0.message.content"], "Hi");
  assert.equal(span.attributes["gen_ai.request.temperature"], 1);
  assert.equal(json(span, "gen_ai.output.messages")[0].parts[0].type, "reasoning");
});

Deno.test("a text model's call is a span, streamed or not", async () => {
  const model = new FakeStreamingLLM({ responses: ["Yes", "No"], sleep: 0 });
  const spans = await inNode(async () => [await model.invoke("A"), await drain(model.stream("B"))]);
  const said = (span, side) => json(span, `gen_ai.${side}.messages`)[0].parts[0].content;
  assert.deepEqual(
    spans.named("text_completion").map((span) => [said(span, "input"), said(span, "output")]),
    [["A", "Yes"], ["B", "No"]],
  );
});

Deno.test("a chain is one trace with a span for each step, however it is called", async (t) => {
  await using mock = provider([ANSWER]);
  const rag = RunnableSequence.from([
    {
      context: (await storeOf(new Topics())).asRetriever(1).pipe(([found]) => found.pageContent)
        .withConfig({ runName: "find" }),
      question: new RunnablePassthrough(),
    },
    ChatPromptTemplate.fromMessages([["system", "{context}"], ["user", "{question}"]]),
    new ChatOpenAI({ model: GPT, ...mock.langChain }),
    new StringOutputParser(),
  ]).withConfig({ runName: "rag" });
  const events = (chain) => drain(chain.streamEvents("Shipped?", { version: "v2" }));
  const untraced = (await events(rag)).map(({ event, name }) => `${event} ${name}`);
  for (
    const [how, call] of Object.entries({
      invoke: (chain) => chain.invoke("Shipped?"),
      stream: async (chain) => (await drain(chain.stream("Shipped?"))).join(""),
      streamEvents: async (chain) => {
        const seen = await events(chain);
        assert.deepEqual(seen.map(({ event, name }) => `${event} ${name}`).sort(), untraced.sort());
        return seen.at(-1).data.output;
      },
      withConfig: (chain) => chain.withConfig({ tags: ["a"] }).invoke("Shipped?"),
    })
  ) {
    await t.step(how, async () => {
      await using view = await viewer();
      assert.equal(await call(instrument(rag, view)), ANSWER.text);
      const [{ spans, input, inputTokens }, ...others] = await view.traces();
      assert.deepEqual([input, inputTokens, others], ["Shipped?", 1000, []]);
      const names = new Map(spans.map(({ spanId, name }) => [spanId, name]));
      assert.deepEqual(
        spans.map((span) => `${names.get(span.parentSpanId) ?? ""} > ${span.name}`),
        [
          " > rag",
          "rag > RunnableMap",
          "RunnableMap > find",
          "find > retrieval FakeVectorStore",
          "retrieval FakeVectorStore > embeddings",
          "find > RunnableLambda",
          "rag > ChatPromptTemplate",
          `rag > chat ${GPT}`,
          "rag > StrOutputParser",
        ],
      );
      assert.deepEqual([spans[0].output.text, spans[8].output.text], [ANSWER.text, ANSWER.text]);
      assert.deepEqual(JSON.parse(spans[6].input.text), {
        context: MANUAL[0].pageContent,
        question: "Shipped?",
      });
      assert.match(spans[6].output.text, /^\[\{"id":null,"content":"Orders ship/);
      assert.equal(JSON.parse(spans[8].input.text).content, ANSWER.text);
    });
  }
});

Deno.test("a streamed chain that is left early ends all its spans", async () => {
  const { tracerProvider, ...spans } = recorder();
  const model = new FakeListChatModel({ responses: ["abcdefghijklmnopqrstuvwxyz"] });
  const chain = instrument(model.pipe(new StringOutputParser()), { tracerProvider });
  for await (const _ of await chain.stream("Hi")) break;
  assert.deepEqual(spans.tree(), ["RunnableSequence", "  chat", "  StrOutputParser"]);
});

Deno.test("retries, fallbacks, batches and a runnable of the application's have spans", async () => {
  class Shout extends Runnable {
    lc_namespace = ["test"];
    invoke(text) {
      return Promise.resolve(text.toUpperCase());
    }
  }
  const broken = RunnableLambda.from(() => Promise.reject(new Error("down")));
  const spans = await inNode(async () => {
    await broken.withRetry({ stopAfterAttempt: 1 }).withFallbacks([RunnableLambda.from(String)])
      .invoke("a");
    await new Shout().pipe(new Shout()).batch(["b"]);
  });
  assert.deepEqual(spans.calls(), [
    "RunnableWithFallbacks",
    "  RunnableLambda",
    "    RunnableLambda",
    "  RunnableLambda",
    "RunnableSequence",
    "  Shout",
    "  Shout",
  ]);
  assert.deepEqual(spans.all().slice(2).map(({ status }) => status.code), [0, 2, 2, 0, 0, 0, 0]);
});

Deno.test("a model, a tool, a store or embeddings that are instrumented start a trace", async () => {
  await using mock = provider();
  const { tracerProvider, ...spans } = recorder();
  const options = { tracerProvider };
  const model = new ChatOpenAI({ model: GPT, ...mock.langChain });
  await instrument(model, options).bindTools([lookupTool()]).invoke("Hi");
  await instrument(lookupTool(), options).invoke({ id: "1" });
  await instrument(await storeOf(new Topics()), options).asRetriever().invoke("ship");
  await instrument(new Topics(), options).embedQuery("ship");
  await new ChatOpenAI({ model: GPT, ...mock.langChain }).invoke("Not traced");
  assert.deepEqual(spans.tree(), [
    `chat ${GPT}`,
    "execute_tool lookup",
    "retrieval FakeVectorStore",
    "  embeddings",
    "embeddings",
  ]);
});

Deno.test("what LangGraph builds around a model or a router has no span", async () => {
  const { tracerProvider, ...spans } = recorder();
  const agent = createReactAgent({ llm: orderModel(), tools: [lookupTool()], prompt: "Be brief" });
  await instrument(agent, { tracerProvider }).invoke(QUESTION);
  await withSpan("work", { tracerProvider }, () => orderGraph().invoke(QUESTION));
  assert.deepEqual(spans.tree().filter((line) => !/nodestep|chat|lookup|work/.test(line)), []);
});

Deno.test("a call of a tool that does not exist is a failed tool call", async () => {
  const call = { id: "call_9", name: "refund", args: { id: "A-1001" } };
  const model = () => new ScriptedModel([{ calls: [call] }, { text: "Sorry" }]);
  const byHand = async () =>
    void await new ToolNode([lookupTool()])
      .invoke([new AIMessage({ content: "", tool_calls: [call] })]);
  const supplying = createMiddleware({
    name: "supply",
    wrapToolCall: (request, handler) =>
      handler({ ...request, tool: lookupTool(undefined, { name: "refund" }) }),
  });
  for (
    const [graph, expected] of [
      [orderGraph({ model: model() }), /not found/],
      [createAgent({ model: model(), tools: [lookupTool()] }), /not a valid tool/],
      [chain({ byHand }), /not found/],
      [createAgent({ model: model(), tools: [lookupTool()], middleware: [supplying] }), /^$/],
    ]
  ) {
    const { tracerProvider, one } = recorder();
    await instrument(graph, { tracerProvider }).invoke(QUESTION);
    const span = one("execute_tool refund");
    assert.match(span.status.message ?? "", expected);
    assert.equal(span.attributes["gen_ai.tool.call.id"], "call_9");
    assert.deepEqual(json(span, "gen_ai.tool.call.arguments"), call.args);
  }
});

Deno.test("the retrieval example finds the page on refunds first", async () => {
  await using view = await viewer();
  const env = { OTLP_ENDPOINT: view.server.url };
  const result = await runDeno("examples/retrieval.ts", { env });
  assert.deepEqual(result, { code: 0, stdout: "A refund takes a week.", stderr: "" });
  const [{ name, thread, spans }] = await view.traces();
  assert.deepEqual([name, thread], ["faq", "faq-3"]);
  const { attributes } = spans.find(({ name }) => name.startsWith("retrieval"));
  assert.equal(
    JSON.parse(attributes["gen_ai.retrieval.documents"])[0].metadata.source,
    "refunds.md",
  );
});
