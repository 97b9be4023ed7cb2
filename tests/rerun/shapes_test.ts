// Each way to build an agent is recorded, and must then give the same with no request and no tool.
import { InMemoryCache } from "@langchain/core/caches";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { FakeStreamingLLM } from "@langchain/core/utils/testing";
import {
  Annotation,
  Command,
  entrypoint,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
  task,
} from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, providerStrategy } from "langchain";
import assert from "node:assert/strict";
import { z } from "zod";
import { instrument, withSpan } from "../../mod.ts";
import { rerun } from "../../testing.ts";
import { ANSWER, CLAUDE, GPT, LOOKUP, provider } from "../library/providers.ts";
import { ask, call, collect, recordingFolder } from "./support.ts";

const schema = z.object({ id: z.string() });
const thread = () => ({ configurable: { thread_id: crypto.randomUUID() } });
const texts = ({ messages }) => messages.map(({ text }) => text);
const asks = (...calls) => ({ text: "", calls });
const SLOW = { status: 429, text: "Slow down" };

/** The model's turns, and work that gets a model, a maker of tools, and the mock provider. */
const SHAPES = {
  "events of a stream": [[asks(call("find")), ANSWER], async (model, toolOf) => {
    const agent = instrument(createAgent({ model, tools: [toolOf("find", () => "found")] }));
    const events = await collect(agent.streamEvents(ask(), { version: "v2" }));
    return [
      events.map(({ event }) => event).filter((name) => /tool|model_(start|end)/.test(name)),
      events.map(({ event, data }) => event === "on_chat_model_stream" ? data.chunk.text : "").join(
        "",
      ),
    ];
  }],
  "a model's own events": [[ANSWER], async (model) => (await model.streamEvents("Hi")).text],
  "a stream that its reader leaves": [[ANSWER], async (model) => {
    for await (const { text } of await model.stream("Hi")) if (text) return text.slice(0, 2);
  }],
  "a batch": [
    [ANSWER],
    async (model) => (await model.batch(["a", "b", "a"])).map(({ text }) => text),
  ],
  "a cache": [[ANSWER], async (_, __, api) => {
    const model = new ChatOpenAI({ model: GPT, ...api.langChain, cache: new InMemoryCache() });
    return [(await model.invoke("a")).text, (await model.invoke("a")).text];
  }],
  "a fallback": [[SLOW, ANSWER], async (model, _, api) => {
    const spare = new ChatOpenAI({ model: "gpt-5", ...api.langChain });
    return (await model.withFallbacks([spare]).invoke("Hi")).text;
  }],
  "a node's retries": [[{ status: 500, text: "Down" }, ANSWER], async (model) => {
    const think = async ({ messages }) => ({ messages: [await model.invoke(messages)] });
    const retryPolicy = { initialInterval: 1, jitter: false, logWarning: false };
    const graph = new StateGraph(MessagesAnnotation).addNode("think", think, { retryPolicy });
    return texts(await instrument(graph.addEdge(START, "think").compile()).invoke(ask()));
  }],
  "a text model": [[], async () => {
    const model = new FakeStreamingLLM({
      responses: [crypto.randomUUID(), crypto.randomUUID()],
      sleep: 0,
    });
    return [await model.invoke("Hi"), (await collect(model.stream("Ho"))).join("")];
  }],
  "an image": [[ANSWER], async (model) => {
    const image = {
      type: "image_url",
      image_url: { url: `data:image/png;base64,${"AAAA".repeat(999)}` },
    };
    return (await model.invoke([new HumanMessage({ content: [image] })])).text;
  }],
  "a provider's structured answer": [[{ text: '{"id":"A-1"}' }], async (model) => {
    const agent = createAgent({ model, tools: [], responseFormat: providerStrategy(schema) });
    return (await instrument(agent).invoke(ask())).structuredResponse;
  }],
  "results of every kind": [
    [asks(...["none", "list", "file", "number", "chain"].map((name) => call(name))), ANSWER],
    async (model, toolOf) => {
      const tools = [
        toolOf("none", () => undefined),
        toolOf("list", () => [{ type: "text", text: "One" }]),
        toolOf("file", () => ["Saved", { bytes: 3 }], { responseFormat: "content_and_artifact" }),
        toolOf("number", () => ({ at: new Date(0), big: 1e21, nested: '{"a": 1}' })),
        RunnableLambda.from(() => crypto.randomUUID()).asTool({ name: "chain", schema }),
      ];
      const { messages } = await instrument(createAgent({ model, tools })).invoke(ask());
      return messages.map(({ content, artifact }) => [content, artifact]);
    },
  ],
  "a handover to the parent graph": [[asks(call("transfer")), ANSWER], async (model, toolOf) => {
    const transfer = toolOf("transfer", (_, { toolCall }) => {
      const messages = [
        new AIMessage({ content: "", tool_calls: [toolCall] }),
        new ToolMessage({ content: "Over", tool_call_id: toolCall.id }),
      ];
      return new Command({ goto: "billing", graph: Command.PARENT, update: { messages } });
    });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("triage", instrument(createAgent({ model, tools: [transfer] })).graph, {
        ends: ["billing"],
      })
      .addNode("billing", async ({ messages }) => ({ messages: [await model.invoke(messages)] }));
    return texts(await instrument(graph.addEdge(START, "triage").compile()).invoke(ask()));
  }],
  "tasks": [[ANSWER], async (model, toolOf) => {
    const find = toolOf("find", ({ id }) => `${id} ${Math.random()}`);
    const step = task("step", async (id) => (await model.invoke(await find.invoke({ id }))).text);
    return await instrument(entrypoint("flow", (ids) => Promise.all(ids.map((id) => step(id)))))
      .invoke(["a", "b"]);
  }],
  "Anthropic's tool runner": [[LOOKUP, ANSWER], async (_, toolOf, api) => {
    const lookup = toolOf("unused", () => "shipped");
    const tools = [{
      name: "lookup",
      input_schema: { type: "object" },
      parse: (input) => input,
      run: () => lookup.func({}),
    }];
    const body = { model: CLAUDE, max_tokens: 99, ...ask(), tools };
    return (await instrument(api.anthropic()).beta.messages.toolRunner(body)).content;
  }],
};

async function check(turns, work, again = work, options = {}) {
  using recordings = recordingFolder();
  await using api = provider(turns.map((turn) => ({ id: crypto.randomUUID(), ...turn })));
  let runs = 0;
  const toolOf = (name, run, more) =>
    tool((...args) => (runs++, run(...args)), { name, description: name, schema, ...more });
  const start = (work) => work(new ChatOpenAI({ model: GPT, ...api.langChain }), toolOf, api);
  const { file, value } = await recordings.record(() =>
    withSpan("job", { ...recordings.options, ...options }, () => start(work))
  );
  assert.ok(value && !(value instanceof Error), value?.stack);
  const real = [runs, api.sent().length];
  const result = await rerun(file, () => withSpan("job", options, () => start(again)));
  assert.deepEqual([JSON.stringify(result), runs, api.sent().length], [
    JSON.stringify(value),
    ...real,
  ]);
}

for (const [name, [turns, work]] of Object.entries(SHAPES)) {
  Deno.test(`rerun covers ${name}`, () => check(turns, work));
}

Deno.test("what the application's redactor hides is no divergence", () =>
  check(
    [ANSWER],
    async (model) => (await model.invoke("Write to ada@example.com")).text,
    undefined,
    {
      redact: (text) => text.replace(/\S+@\S+/g, "[email]"),
    },
  ));

const Notes = Annotation.Root({
  notes: Annotation({ reducer: (a, b) => [...a, ...b].sort(), default: () => [] }),
});
const asking = (name, model) => async () => ({
  notes: [`${name}: ${(await model.invoke(`${interrupt(`${name}?`)}`)).text}`],
});

/** A graph that pauses, and how its pauses are answered by hand. */
const PAUSES = {
  "two pauses side by side": [
    (model) =>
      new StateGraph(Notes).addNode("a", asking("a", model)).addNode("b", asking("b", model))
        .addEdge(START, "a").addEdge(START, "b"),
    ({ __interrupt__ }) =>
      new Command({
        resume: Object.fromEntries(__interrupt__.map(({ id, value }) => [id, `yes ${value}`])),
      }),
  ],
  "a pause in a subgraph": [
    (model) =>
      new StateGraph(Notes)
        .addNode(
          "inner",
          instrument(
            new StateGraph(Notes).addNode("a", asking("a", model)).addEdge(START, "a").compile(),
          ),
        )
        .addEdge(START, "inner"),
    () => new Command({ resume: { approved: true } }),
  ],
  "a tool that asks twice": [
    (_, toolOf) => {
      const pay = toolOf(
        "pay",
        () => `${interrupt("Sure?")} ${interrupt("Really?")} ${Math.random()}`,
      );
      return new StateGraph(Notes).addNode(
        "a",
        async () => ({ notes: [await pay.invoke({ id: "A-1" })] }),
      ).addEdge(START, "a");
    },
    ({ __interrupt__: [{ value }] }) => new Command({ resume: `yes ${value}` }),
  ],
  "a breakpoint": [
    (model) =>
      new StateGraph(Notes).addNode(
        "stop",
        async () => ({ notes: [(await model.invoke("Go")).text] }),
      ).addEdge(START, "stop"),
    () => null,
  ],
};

for (const [name, [builderOf, answerTo]] of Object.entries(PAUSES)) {
  const graphOf = (...given) => {
    const builder = builderOf(...given);
    const interruptBefore = "stop" in builder.nodes ? ["stop"] : [];
    return instrument(builder.compile({ checkpointer: new MemorySaver(), interruptBefore }));
  };
  const byHand = async (...given) => {
    const [graph, config] = [graphOf(...given), thread()];
    let state = await graph.invoke({ notes: [] }, config);
    while (state.__interrupt__) state = await graph.invoke(answerTo(state), config);
    return state;
  };
  Deno.test(`rerun covers ${name}, answered by the work or for it`, async () => {
    await check([ANSWER], byHand);
    await check([ANSWER], byHand, (...given) => graphOf(...given).invoke({ notes: [] }, thread()));
  });
}
