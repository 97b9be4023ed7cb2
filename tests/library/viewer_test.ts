import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import {
  configure,
  enableTracing,
  exporters,
  flushTraces,
  instrument,
  withSpan,
} from "nodeartifact";
import assert from "node:assert/strict";
import { findRun } from "../../model/run/run.ts";
import { stepValues } from "../../model/run/step_values.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { lookupTool, never, orderGraph, orderModel, QUESTION } from "./agents.ts";
import { ROOT, runDeno, until } from "./support.ts";
import { getTrace } from "../support/store.ts";

const traces = async (server) => (await server.json("/api/v1/traces")).traces.toReversed();

Deno.test("the order example is one trace of seven spans, 280 tokens in and 27 out", async () => {
  await using server = await startServer();
  const result = await runDeno("examples/order.ts", { env: { OTLP_ENDPOINT: server.url } });
  assert.deepEqual(result, { code: 0, stdout: "Order A-1001 has shipped.", stderr: "" });
  const [summary, ...others] = await traces(server);
  const { input, thread, service, status, inputTokens, outputTokens } = summary;
  assert.deepEqual([input, thread, service, status, inputTokens, outputTokens, others], [
    "Where is order A-1001?",
    "order-1",
    "my-app",
    "completed",
    280,
    27,
    [],
  ]);
  const { spans } = await server.json(`/api/v1/traces/${summary.traceId}`);
  assert.deepEqual(spans.map(({ name }) => name), [
    "nodestep.graph agent",
    "nodestep.node think",
    "chat gpt-6-luna",
    "nodestep.node act",
    "execute_tool get_order_status",
    "nodestep.node think",
    "chat gpt-6-luna",
  ]);
});

Deno.test("a first run can be watched while its tool is still running", async () => {
  await using server = await startServer();
  const tracerProvider = configure({ endpoint: server.url, scheduleDelayMillis: 10 });
  const { promise: answer, resolve } = Promise.withResolvers();
  const run = instrument(orderGraph({ lookup: lookupTool(() => answer) }), { tracerProvider })
    .invoke(QUESTION);
  const live = await until(async () => {
    const [summary] = await traces(server);
    const view = summary && await server.json(`/api/v1/traces/${summary.traceId}`);
    return view?.spans.length === 5 && view.run?.currentNode === "act" && view;
  });
  assert.deepEqual([live.trace.status, live.trace.input], ["running", "Where is order A-1001?"]);
  resolve("shipped");
  await run;
  await tracerProvider.shutdown();
  const [{ status, spanCount, inputTokens }] = await traces(server);
  assert.deepEqual([status, spanCount, inputTokens], ["completed", 7, 280]);
});

Deno.test("the viewer labels an edited question, and a run after a stop", async () => {
  await using server = await startServer();
  const tracerProvider = configure({ endpoint: server.url });
  const stop = new AbortController();
  const graph = instrument(
    new StateGraph(MessagesAnnotation)
      .addNode(
        "reply",
        ({ messages }) =>
          messages.at(-1).content === "Stop"
            ? (stop.abort(), never())
            : { messages: [{ role: "assistant", content: "Fine" }] },
      )
      .addEdge(START, "reply")
      .compile({ checkpointer: new MemorySaver() }),
    { tracerProvider },
  );
  const thread = { configurable: { thread_id: "t" } };
  await graph.invoke({ messages: [{ role: "user", content: "Hello" }] }, thread);
  const { config: afterHello } = await graph.getState(thread);
  await graph.invoke({ messages: ["Paris?"] }, thread);
  await graph.invoke({ messages: [["user", "Rome?"]] }, afterHello);
  await assert.rejects(graph.invoke({ messages: "Stop" }, { ...thread, signal: stop.signal }));
  await graph.invoke({ messages: "Go on" }, thread);
  await tracerProvider.shutdown();
  assert.deepEqual(
    (await traces(server)).map(({ input, status, labels }) => [input, status, labels]),
    [
      ["Hello", "completed", []],
      ["Paris?", "completed", []],
      ["Rome?", "completed", ["edit of Paris?"]],
      ["Stop", "stopped", []],
      ["Go on", "completed", ["after a stop"]],
    ],
  );
});

Deno.test("the viewer rebuilds from the journal the messages that plain OTLP carries", async () => {
  await using journaled = await startServer();
  await using plain = await startServer();
  enableTracing({ exporters: [exporters.journal(journaled.url), exporters.localOtlp(plain.url)] });
  const model = orderModel();
  await instrument({ answer: () => model.invoke([["system", "Be brief"], ["user", "Hi"]]) })
    .answer();
  await flushTraces();
  const [fromJournal, fromSpan] = await Promise.all([journaled, plain].map(async (server) => {
    const [{ traceId, inputTokens }] = await traces(server);
    const { spans } = await server.json(`/api/v1/traces/${traceId}`);
    const { messages } = await server.json(`/api/v1/traces/${traceId}/spans/${spans[1].spanId}`);
    return { messages, inputTokens };
  }));
  assert.deepEqual(fromJournal, fromSpan);
  assert.equal(fromSpan.inputTokens, 120);
  assert.match(JSON.stringify(fromSpan.messages), /Be brief.*Hi.*lookup.*A-1001/);
});

Deno.test("the demo starts a server, fills it with the examples, and stops it on a signal", async () => {
  using folder = tempFolder();
  const demo = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "scripts/demo.ts", "--port", "0", "--database", `${folder.path}/demo.db`],
    cwd: ROOT,
    stdout: "piped",
  }).spawn();
  let printed = "";
  const reading = demo.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (printed += text) }));
  try {
    const [, url] = await until(() => /Open (\S+) /.exec(printed));
    const { causes } = await (await fetch(`${url}api/v1/stats?period=7d`)).json();
    assert.equal(causes[0].isNew, true);
    const { traces } = await (await fetch(`${url}api/v1/traces?q=-service:lamp-shop`)).json();
    assert.deepEqual(traces.map((t) => [t.thread, t.status, t.spanCount, ...t.labels]), [
      ["order-1", "completed", 7],
      ["refund-8 (rerun)", "completed", 9, `rerun of ${traces[2].traceId.slice(0, 8)}`],
      ["refund-8", "completed", 9],
      ["faq-3", "completed", 9],
      ["refund-7", "completed", 5, "resumed: approve"],
      ["refund-7", "paused", 5],
      ["returns-3", "completed", 18],
      ["parcel-12", "completed", 7],
      ["billing-5", "completed", 6],
    ]);
  } finally {
    demo.kill("SIGINT");
    await reading;
  }
  assert.equal((await demo.status).code, 0);
});

Deno.test("the step before a fan-out changes only what it returned", async () => {
  await using server = await startServer();
  await runDeno("examples/fan_out.ts", { env: { OTLP_ENDPOINT: server.url } });
  const [{ traceId }] = await traces(server);
  const run = findRun((await getTrace(server.store, traceId)).spans);
  const firstSent = run.steps.findIndex((step) => step.parallel);
  const { before, update, after } = stepValues(run, firstSent - 1);
  assert.deepEqual(JSON.parse(after.text), {
    ...JSON.parse(before.text),
    ...JSON.parse(update.text),
  });
  assert.notEqual(stepValues(run, firstSent).before.text, after.text);
});

Deno.test("a provider's onTrace gets the page of each trace, on that provider's viewer", async () => {
  await using first = await startServer();
  await using second = await startServer();
  const heard = [];
  const providers = [first, second].map(({ url }) =>
    configure({ endpoint: url, onTrace: (trace) => heard.push(trace) })
  );
  await instrument(orderGraph(), { tracerProvider: providers[0] }).invoke(QUESTION);
  providers[1].getTracer("app").startSpan("own").end();
  await Promise.all(providers.map((provider) => provider.shutdown()));
  const pages = await Promise.all([first, second].map(async (server) => {
    const [{ traceId }] = await traces(server);
    return { traceId, url: `${server.url}/traces/${traceId}` };
  }));
  assert.deepEqual(heard, pages);
});

Deno.test("a journaled prompt is whole after the session's earlier trace was deleted", async () => {
  await using server = await startServer();
  enableTracing({ exporters: [exporters.journal(server.url)], maxValueBytes: 4 << 20 });
  const system = { role: "system", content: "Be brief. ".repeat(2000) };
  for (const content of ["First question", "Second question"]) {
    withSpan("ask", { model: "m", input: [system, { role: "user", content }] }, () => "Fine");
    await flushTraces();
    const [{ traceId }] = await traces(server);
    const exported = await (await fetch(`${server.url}/api/v1/export?trace=${traceId}`)).text();
    assert.doesNotMatch(exported, /missing block/);
    assert.ok(exported.includes(content) && exported.includes("Be brief. Be brief."));
    const deleted = await fetch(`${server.url}/api/v1/traces/${traceId}`, { method: "DELETE" });
    assert.ok(deleted.ok, await deleted.text());
  }
});
