import { RunnableLambda } from "@langchain/core/runnables";
import { AlwaysOffSampler, BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { createAgent } from "langchain";
import { currentTrace, instrument, withContext, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { chain, drain, lookupTool, orderGraph, orderModel, QUESTION } from "./agents.ts";
import { captureWarnings, recorder, until } from "./support.ts";
import { viewer } from "./viewing.ts";

const labelsOf = ({ attributes: a }) => [a["user.id"], a["tag.tags"], a.metadata];

Deno.test("withContext labels every span, and concurrent calls do not mix", async () => {
  const { tracerProvider, ...spans } = recorder();
  await Promise.all(Array.from({ length: 20 }, (_, user) =>
    withContext(
      { session: `s${user}`, user, tags: [`t${user}`], metadata: { user } },
      () => instrument(orderGraph(), { tracerProvider }).invoke(QUESTION),
    )));
  const byTrace = Map.groupBy(spans.all(), (span) => span.spanContext().traceId);
  assert.equal(byTrace.size, 20);
  for (const trace of byTrace.values()) {
    const user = trace[0].attributes["session.id"].slice(1);
    assert.deepEqual(trace.map(labelsOf), Array(7).fill([user, [`t${user}`], `{"user":${user}}`]));
  }
});

Deno.test("an inner withContext adds to the outer one, also for a generator's later steps", async () => {
  const { tracerProvider, ...spans } = recorder();
  const mark = () => withSpan("mark", { tracerProvider }, () => {});
  const steps = withContext({ user: "ada", tags: ["a"], metadata: { plan: "free", n: 1 } }, () => {
    mark();
    return withContext({ tags: ["b", "a"], metadata: { plan: "pro" } }, async function* () {
      yield mark();
    });
  });
  await drain(steps);
  mark();
  assert.deepEqual(spans.all().map(labelsOf), [
    ["ada", ["a"], '{"plan":"free","n":1}'],
    ["ada", ["a", "b"], '{"plan":"pro","n":1}'],
    [undefined, undefined, undefined],
  ]);
});

Deno.test("labels are masked once, and stay when capture is off", async () => {
  await using view = await viewer();
  const options = {
    tracerProvider: view.tracerProvider,
    captureContent: false,
    redact: (text) => text.replace("ada", "[name]"),
  };
  const labels = { user: "ada", tags: ["ada"], metadata: { by: "ada", password: "hunter2" } };
  withContext(labels, () => withSpan("work", options, () => {}));
  assert.deepEqual(labelsOf((await view.traces())[0].spans[0]), [
    "[name]",
    ["[name]"],
    '{"by":"[name]","password":"[REDACTED]"}',
  ]);
});

Deno.test("withContext refuses what it would otherwise drop", () => {
  for (
    const [options, cause] of [
      [{ userId: "ada" }, /"userId" is no option. Use user$/],
      [{ user: { id: 1 } }, /user must be a string or a number/],
      [{ tags: "beta" }, /tags must be a list of strings/],
      [{ metadata: new Map() }, /metadata must be an object/],
      [{ session: "" }, /non-empty string/],
      [{ onTrace: "log" }, /onTrace must be a function/],
      ["ada", /pass an object and a function/],
    ]
  ) assert.throws(() => withContext(options, () => {}), cause);
});

Deno.test("LangChain's tags, metadata, run name and user are picked up, and the engine's are not", async () => {
  await using view = await viewer();
  const inner = instrument(chain({ a: () => {} }));
  const lookup = lookupTool(async (_, config) => JSON.stringify(await inner.invoke({}, config)));
  const agent = createAgent({ name: "desk", model: orderModel(), tools: [lookup] });
  await instrument(agent, view).withConfig({ tags: ["v2"], metadata: { region: "eu" } })
    .invoke(QUESTION, {
      runName: "nightly",
      tags: ["beta"],
      metadata: { plan: "pro" },
      configurable: { thread_id: "t", user_id: 42, db_url: "not metadata" },
    });
  const [{ spans, name, run }] = await view.traces();
  assert.deepEqual([spans[0].name, run.graphName], ["nodestep.graph nightly", "desk"]);
  assert.equal(name, spans[0].name);
  assert.deepEqual(spans.filter(({ type }) => type === "run").at(-1).name, "nodestep.graph chain");
  assert.deepEqual(
    spans.map(labelsOf),
    Array(9).fill(["42", ["v2", "beta"], '{"region":"eu","plan":"pro"}']),
  );
});

Deno.test("a node's or a call's own config labels that part alone, and withContext names the user", async () => {
  const { tracerProvider, ...spans } = recorder();
  const config = { runName: "triage", tags: ["cheap"], metadata: { prompt: 3 } };
  const graph = chain({
    ask: [async (_, inherited) => {
      await orderModel().invoke("Hi", config);
      await RunnableLambda.from(String).invoke("Hi", inherited);
    }, { metadata: { team: "a" } }],
  });
  await withContext(
    { user: "ada" },
    () => instrument(graph, { tracerProvider }).invoke({}, { configurable: { user_id: "bob" } }),
  );
  assert.deepEqual(
    spans.all().map((span) => [span.attributes["nodestep.run_name"], ...labelsOf(span)]),
    [
      [undefined, "ada", undefined, undefined],
      [undefined, "ada", undefined, '{"team":"a"}'],
      ["triage", "ada", ["cheap"], '{"team":"a","prompt":3}'],
      [undefined, "ada", undefined, '{"team":"a"}'],
    ],
  );
});

Deno.test("currentTrace and onTrace give the address of the trace's page", async () => {
  await using view = await viewer();
  const heard = { graph: [], context: [], inside: [] };
  const graph = instrument(chain({ a: () => void heard.inside.push(currentTrace()) }), {
    tracerProvider: view.tracerProvider,
    onTrace: (trace) => heard.graph.push(trace),
  });
  await withContext({ onTrace: (trace) => heard.context.push(trace) }, async () => {
    assert.equal(currentTrace(), undefined);
    await graph.invoke({});
    await drain(graph.stream({}));
  });
  const traces = (await view.traces())
    .map(({ traceId }) => ({ traceId, url: `${view.server.url}/traces/${traceId}` }));
  assert.deepEqual(heard, { graph: traces, context: traces, inside: traces });
  const page = await fetch(traces[0].url);
  assert.match(await page.text(), /chain/);
});

Deno.test("onTrace hears of a trace once, and its failure costs only a warning", async () => {
  using warnings = captureWarnings();
  const { tracerProvider, ...spans } = recorder();
  const heard = [];
  const agent = instrument({ outer: () => agent.inner(), inner: () => 7 }, {
    tracerProvider,
    onTrace: (trace) => Promise.reject(new Error(`call ${heard.push(trace)}`)),
  });
  assert.equal(agent.outer(), 7);
  assert.deepEqual(heard, [{ traceId: spans.all()[0].spanContext().traceId, url: undefined }]);
  assert.match(await until(() => warnings.lines[0]), /onTrace failed: Error: call 1/);
});

Deno.test("a trace that is not recorded has no id to give", () => {
  const tracerProvider = new BasicTracerProvider({ sampler: new AlwaysOffSampler() });
  const heard = [];
  const onTrace = (trace) => heard.push(trace);
  assert.deepEqual([withSpan("work", { tracerProvider, onTrace }, currentTrace), heard], [
    undefined,
    [],
  ]);
});
