import { Command, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { instrument } from "nodeartifact";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import assert from "node:assert/strict";
import { threadHeads } from "../../tracing/graph/lineage.ts";
import {
  chain,
  Log,
  lookupTool,
  never,
  orderGraph,
  orderModel,
  parallel,
  QUESTION,
} from "./agents.ts";
import { eventNames, json, recorder, until } from "./support.ts";

const THREAD = { configurable: { thread_id: "t" } };
const UNFINISHED = { code: 2, message: "the run failed before this node finished" };
const saved = () => ({ checkpointer: new MemorySaver() });
const status = (span) => span.attributes["nodestep.status"];

Deno.test("an interrupt pauses a run, and its resume is a new trace of the same thread", async () => {
  const { tracerProvider, ...spans } = recorder();
  const lookup = lookupTool(() => interrupt({ question: "May I?" }));
  const graph = instrument(orderGraph({ lookup, ...saved() }), { tracerProvider });
  const { __interrupt__: [{ id }] } = await graph.invoke(QUESTION, THREAD);
  const act = spans.one("nodestep.node act");
  const paused = spans.all()[0];
  for (const span of [paused, act]) {
    assert.deepEqual(span.events.map(({ name, attributes }) => [name, attributes]), [[
      "nodestep.interrupt",
      {
        "nodestep.interrupt.key": `act:${id}`,
        "nodestep.interrupt.id": id,
        "nodestep.interrupt.node": "act",
        "nodestep.interrupt.task_id": "act",
        "nodestep.interrupt.payload": '{"question":"May I?"}',
      },
    ]]);
  }
  assert.equal(status(paused), "paused");
  assert.equal(act.attributes["nodestep.update"], undefined);
  assert.equal(json(paused, "nodestep.state.after").messages.length, 2);

  // As in another process.
  threadHeads.clear();
  await graph.invoke(new Command({ resume: "yes" }), THREAD);
  const resumed = spans.named("nodestep.graph agent")[1];
  const { attributes } = resumed;
  assert.notEqual(resumed.spanContext().traceId, paused.spanContext().traceId);
  assert.equal(attributes["nodestep.resuming"], true);
  assert.equal(attributes["nodestep.resume"], '"yes"');
  assert.equal(attributes["nodestep.input"], undefined);
  assert.equal(attributes["nodestep.root_run_id"], paused.attributes["nodestep.run_id"]);
  assert.notEqual(attributes["nodestep.run_id"], paused.attributes["nodestep.run_id"]);
  assert.equal(json(resumed, "nodestep.state.before").messages.length, 2);
  assert.equal(status(resumed), "completed");
  assert.ok(spans.all().every((span) => span.status.code === 0));
});

Deno.test("each pending interrupt is an event, and a subgraph's has its outer task in front", async () => {
  const { tracerProvider, ...spans } = recorder();
  const inner = instrument(chain({ ask: () => ({ log: [interrupt("inner")] }) }));
  const graph = instrument(
    parallel({ inner, outer: () => ({ log: [interrupt("outer")] }) }, saved()),
    { tracerProvider },
  );
  const { __interrupt__: pending } = await graph.invoke({}, THREAD);
  assert.deepEqual(
    spans.one("nodestep.graph parallel").events
      .map(({ attributes }) => attributes["nodestep.interrupt.key"].split(":")[0]).sort(),
    ["inner/ask", "outer"],
  );
  assert.equal(status(spans.one("nodestep.graph chain")), "paused");

  const resume = Object.fromEntries(pending.map(({ id, value }) => [id, value]));
  await graph.invoke(new Command({ resume }), THREAD);
  assert.deepEqual(json(spans.named("nodestep.graph parallel")[1], "nodestep.resume"), resume);
  assert.equal(spans.named("nodestep.graph chain")[1].attributes["nodestep.resuming"], true);
});

Deno.test("a breakpoint pauses a run, and continuing has neither input nor answers", async () => {
  for (const breakpoint of [{ interruptBefore: ["b"] }, { interruptAfter: ["a"] }]) {
    const { tracerProvider, ...spans } = recorder();
    const nodes = { a: () => ({ log: ["a"] }), b: () => ({ log: ["b"] }) };
    const graph = instrument(chain(nodes, { ...saved(), ...breakpoint }), { tracerProvider });
    await graph.invoke({}, THREAD);
    await graph.invoke(null, THREAD);
    const [paused, continued] = spans.named("nodestep.graph chain");
    assert.deepEqual([paused, continued].map(status), ["paused", "completed"]);
    assert.deepEqual(json(paused, "nodestep.state.after"), { log: ["a"] });
    assert.equal(continued.attributes["nodestep.resuming"], true);
    assert.ok(!("nodestep.input" in continued.attributes));
    assert.ok(!("nodestep.resume" in continued.attributes));
  }
});

Deno.test("an agent's approval middleware pauses before any tool span exists", async () => {
  const { tracerProvider, ...spans } = recorder();
  const agent = instrument(
    createAgent({
      name: "agent",
      model: orderModel(),
      tools: [lookupTool()],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { lookup: true } })],
      ...saved(),
    }),
    { tracerProvider },
  );
  await agent.invoke(QUESTION, THREAD);
  assert.deepEqual(spans.named("execute_tool lookup"), []);
  await agent.invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), THREAD);
  assert.deepEqual(spans.named("nodestep.graph agent").map(status), ["paused", "completed"]);
  assert.equal(spans.named("execute_tool lookup").length, 1);
});

Deno.test("a stopped run marks itself and its running node, and nothing fails", async () => {
  const { tracerProvider, ...spans } = recorder();
  const stop = new AbortController();
  const lookup = lookupTool(() => (stop.abort(), never()));
  const graph = instrument(orderGraph({ lookup }), { tracerProvider });
  await assert.rejects(graph.invoke(QUESTION, { signal: stop.signal }));
  const [run, think, , act, tool] = spans.all();
  assert.equal(status(run), "cancelled");
  assert.deepEqual([run, think, act, tool].map(eventNames), [
    ["nodestep.cancelled"],
    [],
    ["nodestep.cancelled"],
    [],
  ]);
  assert.equal(json(run, "nodestep.state.after").messages.length, 2);
  assert.equal(tool.attributes["gen_ai.tool.call.result"], undefined);
  assert.ok(spans.all().every((span) => span.status.code === 0));
});

Deno.test("leaving a stream, or starting with an aborted signal, stops the run", async () => {
  const { tracerProvider, ...spans } = recorder();
  const graph = instrument(chain({ a: () => ({ log: ["a"] }), b: never }), { tracerProvider });
  for await (const _ of await graph.stream({})) break;
  await assert.rejects(graph.invoke({}, { signal: AbortSignal.abort() }));
  await until(() => spans.named("nodestep.graph chain").length === 2);
  assert.deepEqual(spans.named("nodestep.graph chain").map(status), ["cancelled", "cancelled"]);
});

Deno.test("a run whose stream nobody reads still ends", async () => {
  const { tracerProvider, ...spans } = recorder();
  await instrument(orderGraph(), { tracerProvider }).stream(QUESTION);
  await until(() => spans.all().length === 7);
  assert.equal(status(spans.all()[0]), "completed");
});

Deno.test("a failing node fails its run and the nodes beside it", async () => {
  const { tracerProvider, ...spans } = recorder();
  const error = new RangeError("out of stock");
  const graph = parallel({ slow: never, bad: () => Promise.reject(error) });
  await assert.rejects(
    instrument(graph, { tracerProvider }).invoke({ log: ["start"] }),
    (thrown) => thrown === error,
  );
  const run = spans.one("nodestep.graph parallel");
  for (const span of [run, spans.one("nodestep.node bad")]) {
    assert.deepEqual(span.status, { code: 2, message: "RangeError: out of stock" });
    assert.equal(span.events[0].name, "exception");
    assert.equal(span.events[0].attributes["exception.type"], "RangeError");
  }
  assert.deepEqual(spans.one("nodestep.node slow").status, UNFINISHED);
  assert.equal(status(run), "failed");
  assert.deepEqual(json(run, "nodestep.state.after"), { log: ["start"] });
});

Deno.test("each attempt of a retried node is a span of the same task", async () => {
  const { tracerProvider, ...spans } = recorder();
  let attempts = 0;
  const flaky = () => ++attempts < 3 ? Promise.reject(new Error("again")) : {};
  const retryPolicy = { initialInterval: 1, jitter: false, logWarning: false };
  await instrument(chain({ flaky: [flaky, { retryPolicy }] }), { tracerProvider }).invoke({});
  assert.deepEqual(
    spans.named("nodestep.node flaky").map(({ attributes, status }) =>
      [attributes["nodestep.step"], attributes["nodestep.task_id"], status.code].join()
    ),
    ["0,flaky,2", "0,flaky,2", "0,flaky,0"],
  );
  assert.equal(status(spans.all()[0]), "completed");
});

Deno.test("a node that runs out of time fails; it is not stopped", async () => {
  const { tracerProvider, ...spans } = recorder();
  const graph = instrument(chain({ slow: [never, { timeout: 50 }] }), { tracerProvider });
  await assert.rejects(graph.invoke({}), { name: "NodeTimeoutError" });
  assert.equal(status(spans.all()[0]), "failed");
  for (const span of spans.all()) assert.match(span.status.message, /^NodeTimeoutError/);
});

Deno.test("a tool's error or refused arguments stay on its span when the model is told", async () => {
  const failing = { lookup: lookupTool(() => Promise.reject(new Error("database is down"))) };
  for (const [options, said] of [[failing, /is down/], [{ model: orderModel({}) }, /schema/]]) {
    const { tracerProvider, ...spans } = recorder();
    await instrument(orderGraph(options), { tracerProvider }).invoke(QUESTION);
    const tool = spans.one("execute_tool lookup");
    assert.deepEqual(spans.all().filter((span) => span.status.code === 2), [tool]);
    assert.match(tool.status.message, said);
    assert.deepEqual(eventNames(tool), ["exception"]);
    assert.match(json(spans.all().at(-1), "gen_ai.input.messages").at(-1).parts[0].response, said);
  }
});

Deno.test("a model that throws fails its span, and one left running is closed by its node", async () => {
  const { tracerProvider, ...spans } = recorder();
  const modelThat = (_generate) => Object.assign(orderModel(), { _generate });
  const graph = chain({
    leave: () => void modelThat(never).invoke("Hi"),
    fail: () => modelThat(() => Promise.reject(new Error("quota"))).invoke("Hi"),
  });
  await assert.rejects(instrument(graph, { tracerProvider }).invoke({}), /quota/);
  assert.deepEqual(spans.named("chat gpt-6-luna").map((span) => span.status.message), [
    "the call raised an error before it returned a result",
    "Error: quota",
  ]);
});

Deno.test("a result of the wrong type fails the node, and a wrong route only the run", async () => {
  const { tracerProvider: wrongTypeProvider, ...wrongType } = recorder();
  await assert.rejects(
    instrument(chain({ a: () => 42 }), { tracerProvider: wrongTypeProvider }).invoke({}),
  );
  assert.deepEqual(wrongType.one("nodestep.node a").status, UNFINISHED);
  assert.deepEqual(wrongType.all().map(eventNames), [["exception"], []]);

  const { tracerProvider: wrongRouteProvider, ...wrongRoute } = recorder();
  const graph = new StateGraph(Log).addNode("a", () => ({ log: ["a"] })).addEdge(START, "a")
    .addConditionalEdges("a", () => "nowhere", { again: "a" }).compile();
  await assert.rejects(instrument(graph, { tracerProvider: wrongRouteProvider }).invoke({}));
  assert.deepEqual(wrongRoute.all().map((span) => span.status.code), [2, 0]);
  assert.deepEqual(json(wrongRoute.one("nodestep.node a"), "nodestep.update"), { log: ["a"] });
});

Deno.test("a run fails when it cannot start, save a checkpoint or stay within its steps", async () => {
  const checkpointer = new MemorySaver();
  checkpointer.put = () => Promise.reject(new Error("disk full"));
  for (
    const [graph, config, said] of [
      [orderGraph(), { recursionLimit: 0 }, /recursionLimit/],
      [orderGraph({ checkpointer }), THREAD, /disk full/],
      [orderGraph(), { recursionLimit: 1 }, /GraphRecursionError/],
    ]
  ) {
    const { tracerProvider, one } = recorder();
    await assert.rejects(instrument(graph, { tracerProvider }).invoke(QUESTION, config));
    const run = one("nodestep.graph agent");
    assert.equal(status(run), "failed");
    assert.match(run.status.message, said);
    assert.match(run.attributes["nodestep.input"], /Where is order/);
  }
});

Deno.test("a fork opens a branch that later turns stay on, in this process or another", async () => {
  const { tracerProvider, ...spans } = recorder();
  const graph = instrument(chain({ a: () => ({ log: ["a"] }) }, saved()), { tracerProvider });
  await graph.invoke({ log: ["first"] }, THREAD);
  const { config: afterFirst } = await graph.getState(THREAD);
  await graph.invoke({ log: ["second"] }, afterFirst);
  const { config: afterSecond, parentConfig: beforeA } = await graph.getState(THREAD);
  await graph.invoke({ log: ["edited"] }, afterFirst);
  await graph.invoke({ log: ["third"] }, THREAD);
  threadHeads.clear();
  await graph.invoke({ log: ["fourth"] }, THREAD);
  await graph.invoke({ log: ["back"] }, afterSecond);
  await graph.invoke(null, beforeA);
  await graph.invoke(null, await graph.updateState(beforeA, { log: ["changed"] }));
  const ids = spans.named("nodestep.graph chain").map((run) =>
    run.attributes["nodestep.branch_id"]
  );
  assert.equal(ids[0], "main");
  assert.deepEqual(ids.map((id) => [...new Set(ids)].indexOf(id)), [0, 0, 1, 1, 1, 0, 2, 3]);
});
