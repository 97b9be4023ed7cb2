import { AIMessage, HumanMessage, RemoveMessage, ToolMessage } from "@langchain/core/messages";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import {
  Command,
  entrypoint,
  MemorySaver,
  MessagesAnnotation,
  Send,
  START,
  StateGraph,
  task,
} from "@langchain/langgraph";
import { instrument } from "nodeartifact";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { createAgent } from "langchain";
import assert from "node:assert/strict";
import {
  chain,
  drain,
  Log,
  lookupTool,
  ORDER_TREE,
  orderGraph,
  orderModel,
  QUESTION,
} from "./agents.ts";
import { captureWarnings, json, recorder } from "./support.ts";

Deno.test("a run has the spans and attributes of the span reference", async () => {
  const { tracerProvider, ...spans } = recorder();
  const result = await instrument(orderGraph(), { tracerProvider })
    .invoke(QUESTION, { configurable: { thread_id: "order-1" } });
  assert.deepEqual(spans.tree(), ORDER_TREE);

  const [run, think, chat, act, tool, answer, lastChat] = spans.all();
  const question = { id: result.messages[0].id, content: "Where is order A-1001?", type: "human" };
  const shared = { "session.id": "order-1", "nodestep.graph.name": "agent" };
  const { "nodestep.state.after": after, "nodestep.run_id": runId, ...rest } = run.attributes;
  assert.match(runId, /^[\da-f-]{36}$/);
  assert.deepEqual(rest, {
    ...shared,
    "nodestep.thread_id": "order-1",
    "nodestep.root_run_id": runId,
    "nodestep.branch_id": "main",
    "nodestep.resuming": false,
    "nodestep.input": JSON.stringify({ messages: [question] }),
    "nodestep.state.before": JSON.stringify({ messages: [question] }),
    "nodestep.status": "completed",
    "nodestep.graph.mermaid": [
      "graph TD",
      "  START([START])",
      '  think["think"]',
      "  START START-think@--> think",
      '  act["act"]',
      "  act act-think@--> think",
      '  think think-act@-->|"tools"| act',
      '  think think-END@-->|"done"| END([END])',
    ].join("\n"),
  });
  const call = { id: "call_1", name: "lookup", arguments: { id: "A-1001" } };
  const asking = {
    id: null,
    content: null,
    type: "ai",
    refusal: null,
    tool_calls: [{ ...call, arguments_error: null }],
    finish_reason: "tool_calls",
    usage: { input_tokens: 120, output_tokens: 18 },
  };
  assert.deepEqual(JSON.parse(after).messages.slice(1, 3), [
    { ...asking, id: result.messages[1].id },
    {
      id: result.messages[2].id,
      content: "shipped",
      type: "tool",
      name: "lookup",
      tool_call_id: "call_1",
      arguments: null,
    },
  ]);
  assert.deepEqual(json(think, "nodestep.state.before"), { messages: [question] });
  assert.deepEqual({ ...json(think, "nodestep.update").messages[0], id: null }, asking);
  assert.deepEqual(
    [think, act, answer].map(({ attributes: a }) =>
      ["node.name", "step", "task_id", "thread_id", "node.mermaid_id"].map((k) =>
        a[`nodestep.${k}`]
      )
    ),
    [
      ["think", 0, "think", "order-1", "think"],
      ["act", 1, "act", "order-1", "act"],
      ["think", 2, "think", "order-1", "think"],
    ],
  );
  const user = { role: "user", parts: [{ type: "text", content: question.content }] };
  const assistant = { role: "assistant", parts: [{ type: "tool_call", ...call }] };
  assert.deepEqual(chat.attributes, {
    ...shared,
    "nodestep.node.mermaid_id": "think",
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-6-luna",
    "gen_ai.response.model": "gpt-6-luna",
    "gen_ai.provider.name": "openai",
    "gen_ai.usage.input_tokens": 120,
    "gen_ai.usage.output_tokens": 18,
    "gen_ai.response.finish_reasons": ["tool_calls"],
    "gen_ai.input.messages": JSON.stringify([user]),
    "gen_ai.output.messages": JSON.stringify([{ ...assistant, finish_reason: "tool_calls" }]),
  });
  assert.deepEqual(json(lastChat, "gen_ai.input.messages"), [user, assistant, {
    role: "tool",
    parts: [{ type: "tool_call_response", id: "call_1", response: "shipped" }],
  }]);
  assert.deepEqual(tool.attributes, {
    ...shared,
    "nodestep.node.mermaid_id": "act",
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "lookup",
    "gen_ai.tool.call.id": "call_1",
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.arguments": '{"id":"A-1001"}',
    "gen_ai.tool.call.result": '{"result":"shipped"}',
  });
  assert.deepEqual(spans.all().map((span) => span.kind), [0, 0, 2, 0, 0, 0, 2]);
  assert.deepEqual(new Set(spans.all().map((span) => span.status.code)), new Set([0]));
});

for (
  const [how, use] of Object.entries({
    "stream": (graph) => drain(graph.stream(QUESTION)),
    "a stream of messages": (graph) => drain(graph.stream(QUESTION, { streamMode: "messages" })),
    "streamEvents v2": (graph) => drain(graph.streamEvents(QUESTION, { version: "v2" })),
    "streamEvents v3": (graph) => drain(graph.streamEvents(QUESTION, { version: "v3" })),
    "batch": (graph) => graph.batch([QUESTION]),
    "withConfig": (graph) => graph.withConfig({ tags: ["a"] }).invoke(QUESTION),
    "a call with its own callbacks": (graph) => graph.invoke(QUESTION, { callbacks: [{}] }),
  })
) {
  Deno.test(`a graph is traced through ${how}`, async () => {
    const { tracerProvider, ...spans } = recorder();
    await use(instrument(orderGraph(), { tracerProvider }));
    assert.deepEqual(spans.tree(), ORDER_TREE);
    assert.equal(spans.all()[0].attributes["nodestep.status"], "completed");
    assert.equal(spans.all()[2].attributes["gen_ai.usage.input_tokens"], 120);
  });
}

Deno.test("the original stays untraced, and instrumenting twice traces once", async () => {
  const first = recorder();
  const second = recorder();
  const graph = orderGraph();
  const once = instrument(graph, { tracerProvider: first.tracerProvider });
  const twice = instrument(once, { tracerProvider: second.tracerProvider });
  assert.ok(twice instanceof graph.constructor);
  await graph.invoke(QUESTION);
  await twice.invoke(QUESTION);
  assert.deepEqual(first.tree(), []);
  assert.deepEqual(second.tree(), ORDER_TREE);
});

Deno.test("tracing changes neither a result nor what is streamed", async () => {
  const graph = chain({ ask: async () => ({ log: [await orderModel().invoke("Hi")] }) });
  const traced = instrument(graph, { tracerProvider: recorder().tracerProvider });
  assert.deepEqual(await traced.invoke({ log: [] }), await graph.invoke({ log: [] }));
  const events = async (graph) =>
    (await drain(graph.streamEvents({ log: [] }, { version: "v2" })))
      .map(({ event, name }) => `${event} ${name}`);
  assert.deepEqual(await events(traced), await events(graph));
});

Deno.test("a graph with no provider runs as it would untraced", async () => {
  const { messages } = await instrument(orderGraph()).invoke(QUESTION);
  assert.equal(messages.at(-1).content, "It has shipped.");
});

Deno.test("a createAgent agent is copied with its checkpointer, also by withConfig", async () => {
  const { tracerProvider, ...spans } = recorder();
  const agent = createAgent({
    model: orderModel(),
    tools: [lookupTool()],
    systemPrompt: "Be brief",
  });
  agent.checkpointer = new MemorySaver();
  const traced = instrument(instrument(agent, { tracerProvider: recorder().tracerProvider }), {
    tracerProvider,
    providerName: "acme",
  });
  await traced.withConfig({ configurable: { thread_id: "t" } }).invoke(QUESTION);
  assert.deepEqual(
    spans.tree(),
    ORDER_TREE.map((line) =>
      line.replace("agent", "LangGraph").replace("think", "model_request").replace(/act$/, "tools")
    ),
  );
  const [run, node, chat] = spans.all();
  assert.equal(run.attributes["nodestep.thread_id"], "t");
  assert.equal(json(node, "nodestep.update").messages[0].tool_calls[0].name, "lookup");
  assert.equal(chat.attributes["gen_ai.provider.name"], "acme");
  assert.deepEqual(json(chat, "gen_ai.input.messages")[0], {
    role: "system",
    parts: [{ type: "text", content: "Be brief" }],
  });
  const thread = { configurable: { thread_id: "t" } };
  assert.equal((await agent.invoke(QUESTION, thread)).messages.length, 8);
  assert.equal(spans.all().length, 7);
});

Deno.test("copies of a node share a step, and steps count from 0 in each run", async () => {
  const { tracerProvider, ...spans } = recorder();
  const graph = new StateGraph(Log)
    .addNode("plan", () => new Command({ goto: [1, 2, 3].map((n) => new Send("work", { n })) }), {
      ends: ["work"],
    })
    .addNode("work", ({ n }) => ({ log: [n] }))
    .addEdge(START, "plan")
    .compile({ checkpointer: new MemorySaver() });
  const traced = instrument(graph, { tracerProvider });
  for (let i = 0; i < 2; i++) await traced.invoke({}, { configurable: { thread_id: "t" } });
  const steps = ["0 plan", "1 work", "1 work[1]", "1 work[2]"];
  assert.deepEqual(
    spans.all().filter((span) => span.name.startsWith("nodestep.node"))
      .map(({ attributes }) => `${attributes["nodestep.step"]} ${attributes["nodestep.task_id"]}`),
    [...steps, ...steps],
  );
  assert.deepEqual(json(spans.all()[1], "nodestep.update"), {
    update: null,
    goto: [1, 2, 3].map((n) => ({ node: { name: "work" }, payload: { n } })),
  });
  assert.match(spans.all()[0].attributes["nodestep.graph.mermaid"], /plan plan-work@-\.-> work/);
});

Deno.test("a subgraph nests under its node, and its command to the parent is no failure", async () => {
  const { tracerProvider, ...spans } = recorder();
  const leave = () => new Command({ graph: Command.PARENT, goto: "after", update: { log: ["x"] } });
  const graph = new StateGraph(Log)
    .addNode("child", instrument(chain({ leave })), { ends: ["after"] })
    .addNode("after", () => {})
    .addEdge(START, "child")
    .compile({ name: "outer" });
  await instrument(graph, { tracerProvider }).invoke({});
  assert.deepEqual(spans.tree(), [
    "nodestep.graph outer",
    "  nodestep.node child",
    "    nodestep.graph chain",
    "      nodestep.node leave",
    "  nodestep.node after",
  ]);
  assert.ok(spans.all().every((span) => span.status.code === 0));
  assert.equal(spans.one("nodestep.graph chain").attributes["nodestep.status"], "completed");
  assert.deepEqual(json(spans.one("nodestep.node leave"), "nodestep.update"), {
    update: { log: ["x"] },
    goto: { name: "after" },
  });
  assert.equal(json(spans.one("nodestep.node after"), "nodestep.update"), null);
});

Deno.test("a sub-agent nests under its tool, and an untraced one leaves its calls there", async () => {
  for (const wrap of [instrument, (graph) => graph]) {
    const { tracerProvider, ...spans } = recorder();
    const helper = wrap(chain({ ask: async () => void await orderModel().invoke("Hi") }));
    const lookup = lookupTool(async () => JSON.stringify(await helper.invoke({})));
    await instrument(orderGraph({ lookup }), { tracerProvider }).invoke(QUESTION);
    assert.deepEqual(
      spans.tree().slice(5, -2),
      wrap === instrument
        ? ["      nodestep.graph chain", "        nodestep.node ask", "          chat gpt-6-luna"]
        : ["      chat gpt-6-luna"],
    );
  }
});

Deno.test("a workflow of the functional API is one node, with a span for each task", async () => {
  const { tracerProvider, ...spans } = recorder();
  const ask = task("ask", async (text) => (await orderModel().invoke(text)).type);
  const workflow = entrypoint("flow", (text) => ask(text));
  assert.equal(await instrument(workflow, { tracerProvider }).invoke("Hi"), "ai");
  assert.deepEqual(spans.tree(), [
    "nodestep.graph flow",
    "  nodestep.node flow",
    "    nodestep.task ask",
    "      chat gpt-6-luna",
  ]);
  assert.equal(json(spans.all()[0], "nodestep.state.after"), "ai");
});

Deno.test("a model's stream is one span, also when it is left early", async () => {
  const { tracerProvider, ...spans } = recorder();
  const model = new FakeListChatModel({ responses: ["abcdefghijklmnopqrstuvwxyz"] });
  await instrument(
    chain({
      whole: async () => void await drain(model.stream("Hi")),
      part: async () => {
        for await (const _ of await model.stream("Hi")) break;
      },
    }),
    { tracerProvider },
  ).invoke({});
  const [whole, part] = spans.named("chat");
  const text = (span) => json(span, "gen_ai.output.messages")[0].parts[0].content;
  assert.equal(text(whole), "abcdefghijklmnopqrstuvwxyz");
  assert.match(text(part), /^ab?c?d?$/);
  assert.equal(part.status.code, 0);
});

Deno.test("one call with several prompts counts the tokens of all", async () => {
  const { tracerProvider, one } = recorder();
  const ask = async () => void await orderModel().generate([["one"], ["two"]]);
  await instrument(chain({ ask }), { tracerProvider }).invoke({});
  assert.equal(one("chat gpt-6-luna").attributes["gen_ai.usage.input_tokens"], 280);
});

Deno.test("tools that stream, carry an artifact or report an error are recorded", async () => {
  const toolSpan = async (lookup) => {
    const { tracerProvider, one } = recorder();
    await instrument(orderGraph({ lookup }), { tracerProvider }).invoke(QUESTION);
    return one("execute_tool lookup");
  };
  const result = async (lookup) => json(await toolSpan(lookup), "gen_ai.tool.call.result");
  assert.deepEqual(
    await result(lookupTool(async function* () {
      yield "looking";
      return { found: true };
    })),
    { result: { found: true } },
  );
  assert.deepEqual(
    await result(lookupTool(() => ["ok", { rows: 2 }], { responseFormat: "content_and_artifact" })),
    { result: "ok", artifact: { rows: 2 } },
  );
  const failure = new ToolMessage({ content: "no", status: "error", tool_call_id: "call_1" });
  assert.deepEqual((await toolSpan(lookupTool(() => failure))).status, {
    code: 2,
    message: "ToolError: no",
  });
});

Deno.test("a long conversation keeps its latest messages, and says that it was shortened", async () => {
  const { tracerProvider, ...spans } = recorder();
  const messages = Array.from(
    { length: 500 },
    (_, i) => new (i % 2 ? HumanMessage : AIMessage)({ id: `m${i}`, content: `${i} `.repeat(50) }),
  );
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("forget", () => ({ messages: [new RemoveMessage({ id: "m0" })] }))
    .addEdge(START, "forget")
    .compile();
  await instrument(graph, { tracerProvider, maxValueBytes: 16_384 }).invoke({ messages });
  const [run, node] = spans.all();
  const [first, mark, ...kept] = json(node, "nodestep.state.before").messages.map((item) =>
    item.id ?? item
  );
  assert.deepEqual([first, mark], ["m0", `…[${499 - kept.length} items left out]…`]);
  assert.deepEqual(kept, messages.slice(-kept.length).map(({ id }) => id));
  const { length } = node.attributes["nodestep.state.before"];
  assert.ok(length > 15_000 && length <= 16_384);
  assert.deepEqual(node.attributes["nodestep.truncated"], ["nodestep.state.before"]);
  assert.deepEqual(run.attributes["nodestep.truncated"], [
    "nodestep.input",
    "nodestep.state.before",
    "nodestep.state.after",
  ]);
  assert.deepEqual(json(node, "nodestep.update"), { messages: [{ id: "m0" }] });
});

Deno.test("internals that are not as expected cost detail and one warning, not the run", async () => {
  using warnings = captureWarnings();
  const { tracerProvider, ...spans } = recorder();
  const graph = orderGraph();
  Object.defineProperty(graph, "builder", { value: {}, enumerable: true });
  for (let i = 0; i < 2; i++) await instrument(graph, { tracerProvider }).invoke(QUESTION);
  // Without the builder, a router cannot be told from a lambda of the application's.
  const tree = spans.tree().filter((line) => !line.endsWith("RunnableLambda"));
  assert.deepEqual(tree, [...ORDER_TREE, ...ORDER_TREE]);
  assert.equal(spans.all()[0].attributes["nodestep.graph.mermaid"], undefined);
  assert.equal(warnings.lines.length, 1);
  assert.match(warnings.lines[0], /could not draw a graph/);
});

Deno.test("a provider that throws does not break the run", async () => {
  using _ = captureWarnings();
  const broken = new BasicTracerProvider({
    spanProcessors: [{ onStart() {}, onEnd: () => assert.fail("broken processor") }],
  });
  for (const tracerProvider of [broken, { getTracer: () => assert.fail("broken provider") }]) {
    const { messages } = await instrument(orderGraph(), { tracerProvider }).invoke(QUESTION);
    assert.equal(messages.at(-1).content, "It has shipped.");
  }
});

Deno.test("what cannot be instrumented is refused with the cause", () => {
  assert.throws(() => instrument(new StateGraph(Log)), /call compile\(\) first/);
  assert.throws(() => instrument(class {}), /For a class use @traced/);
  assert.throws(() => instrument(orderGraph(), { maxValueBytes: 3 }), /at least 256, not 3/);
});
