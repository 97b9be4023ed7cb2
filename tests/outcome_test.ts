// Real LangGraph runs, read back from the real server as the pages and the commands say them.
import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as CallbackManager from "@langchain/core/callbacks/manager";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { Annotation, Command, END, interrupt, Send, START, StateGraph } from "@langchain/langgraph";
import { instrument } from "nodeartifact";
import assert from "node:assert/strict";
import { ScriptedModel } from "../examples/scripted_model.ts";
import { headingOf } from "../server/viewer/heading_data.ts";
import { openTrace } from "../server/viewer/open_run.ts";
import { chain, lookupTool, orderGraph, QUESTION } from "./library/agents.ts";
import { viewer } from "./library/viewing.ts";
import { callTool } from "./support/mcp.ts";
import {
  approvalAgent,
  DECISIONS,
  PROPOSAL,
  reviewGraph,
  says,
  threadConfig,
  transferGraph,
  withCheckpointer,
} from "./support/outcomes.ts";

const THREAD = threadConfig("t");
const resume = (answer) => new Command({ resume: answer });

/** Traces with this library, or with OpenInference. */
async function recording(sender = "nodeartifact") {
  const view = await viewer();
  const { server, tracerProvider } = view;
  const other = sender === "OpenInference"
    ? new LangChainInstrumentation({ tracerProvider })
    : undefined;
  other?.manuallyInstrument(CallbackManager);
  const seen = new Set();
  return {
    server,
    traced: (graph) => other ? graph : instrument(graph, { tracerProvider }),
    /** The trace that some work makes, with the outcome that the pages and the commands agree on. */
    async after(work) {
      const result = await work.catch((error) => error);
      await awaitAllCallbacks();
      const trace = (await view.traces()).find(({ traceId }) => !seen.has(traceId));
      seen.add(trace.traceId);
      const { outcome } = await headingOf(
        server.store,
        await openTrace(server.store, trace.traceId),
      );
      const { answer } = await server.json(`/api/v1/explorer/show?trace=${trace.traceId}`);
      assert.deepEqual([answer?.kind, answer?.text], [outcome?.kind, outcome?.text]);
      const told = await callTool(server.url, "show", { trace: trace.traceId });
      for (const line of outcome?.text.split("\n") ?? []) assert.ok(told.includes(line), told);
      return { ...trace, result, outcome, text: outcome?.text };
    },
    async [Symbol.asyncDispose]() {
      other?.disable();
      await view[Symbol.asyncDispose]();
    },
  };
}

function postGraph(options = {}) {
  const [writer, moderator] = ["Lamps are back in stock.", "SAFE"].map((text) =>
    new ScriptedModel([{ text }])
  );
  return new StateGraph(Annotation.Root({ topic: Annotation(), post: Annotation() }))
    .addNode("write", async ({ topic }) => ({ post: (await writer.invoke(topic)).content }))
    .addNode("moderate", async ({ post }) => (await moderator.invoke(post), {}))
    .addEdge(START, "write").addEdge("write", "moderate").addEdge("moderate", END)
    .compile(options);
}

function twoNodes(first, second) {
  return new StateGraph(Annotation.Root({ value: Annotation() }))
    .addNode("first", first, { ends: ["second"] }).addNode("second", second).addEdge(
      START,
      "first",
    );
}

for (const sender of ["nodeartifact", "OpenInference"]) {
  Deno.test(`the outcome of a LangGraph run traced by ${sender}`, async (t) => {
    await using run = await recording(sender);
    const { traced, after } = run;

    await t.step("a resumed run does not answer with what the paused one said", async () => {
      const endings = [
        [() => ({ status: "cancelled" }), '{"status": "cancelled"}'],
        [(_, state) => ({ ...state, status: "cancelled" }), '{"status": "cancelled"}'],
        [() => ({ messages: [{ role: "assistant", content: "Cancelled." }] }), "Cancelled."],
        [() => ({ messages: [{ role: "assistant", content: PROPOSAL }] }), PROPOSAL],
        [(answer) => says(answer), undefined],
        [() => ({}), undefined],
      ];
      for (const [decide, expected] of endings) {
        const graph = traced(transferGraph(decide));
        assert.equal((await after(graph.invoke(says("Pay Bob"), THREAD))).text, "Transfer?");
        const { status, labels, text } = await after(graph.invoke(resume("no"), THREAD));
        assert.deepEqual([status, labels, text], ["completed", ["resumed: no"], expected]);
      }
    });

    await t.step("an answer that is an object keeps its key", async () => {
      const graph = traced(transferGraph(() => ({})));
      await after(graph.invoke(says("Pay Bob"), THREAD));
      const { labels } = await after(graph.invoke(resume({ rejected: true }), THREAD));
      assert.deepEqual(labels, ["resumed: rejected: true"]);
    });

    await t.step("a graph without messages answers with what it wrote, each time", async () => {
      const graph = traced(postGraph(withCheckpointer("posts")));
      for (const _ of [1, 2]) {
        const { text } = await after(graph.invoke({ topic: "lamps" }, THREAD));
        assert.equal(text, "Lamps are back in stock.");
      }
    });

    await t.step("parallel questions have the keys that their answers have", async () => {
      const graph = traced(reviewGraph());
      const { result, text } = await after(graph.invoke({ legalSaid: "" }, THREAD));
      const [legal, finance] = [/contract/, /budget/].map((words) =>
        result.__interrupt__.find(({ value }) => words.test(JSON.stringify(value))).id
      );
      assert.deepEqual(text.split("\n").map((line) => line.slice(4)).sort(), [
        `finance: Is there a budget? [${finance.slice(0, 8)}]`,
        `legal: Is the contract sound? [${legal.slice(0, 8)}]`,
      ]);
      const { labels } = await after(
        graph.invoke(resume({ [legal]: "yes", [finance]: "no" }), THREAD),
      );
      assert.deepEqual(labels, [`resumed: ${legal.slice(0, 8)}: yes, ${finance.slice(0, 8)}: no`]);
    });

    await t.step("the approval middleware asks for each call in words", async () => {
      const agent = traced(approvalAgent());
      assert.equal(
        (await after(agent.invoke(says("Pay both"), THREAD))).text,
        '(1) Approve transfer(to: "Bob", amount: 500)\n(2) Approve transfer(to: "Eve", amount: 9000)',
      );
      const { labels, text } = await after(agent.invoke(resume(DECISIONS), THREAD));
      assert.deepEqual([labels, text], [
        ["resumed: approve, reject (message: Too much)"],
        "Eve was not paid.",
      ]);
    });

    await t.step("a breakpoint is a pause, with the call that waits", async () => {
      const graph = traced(orderGraph({ ...withCheckpointer("agent"), interruptBefore: ["act"] }));
      const { status, outcome } = await after(graph.invoke(QUESTION, THREAD));
      assert.deepEqual(
        [status, outcome?.text, outcome?.unasked],
        ["paused", 'At a breakpoint after think. Not yet run: lookup(id: "A-1001")', true],
      );
      const { labels, text } = await after(graph.invoke(null, THREAD));
      assert.deepEqual([labels, text], [["resumed"], "It has shipped."]);
    });

    await t.step("a breakpoint after a Command or a Send is a pause", async () => {
      const builders = [
        twoNodes(() => new Command({ goto: "second" }), () => ({})),
        twoNodes(() => ({}), () => ({})).addConditionalEdges("first", () => new Send("second", {})),
      ];
      for (const builder of builders) {
        const graph = traced(
          builder.compile({ ...withCheckpointer("two"), interruptBefore: ["second"] }),
        );
        const { status, text } = await after(graph.invoke({ value: 1 }, THREAD));
        assert.equal(status, "paused");
        assert.match(text, /^At a breakpoint after first/);
        assert.equal((await after(graph.invoke(null, THREAD))).status, "completed");
      }
    });

    await t.step("a router's label that leads to the end is no pause", async () => {
      const builder = twoNodes(() => ({}), () => ({}))
        .addConditionalEdges("first", () => "enough", { enough: END, more: "second" });
      const graph = traced(builder.compile(withCheckpointer("two")));
      assert.equal((await after(graph.invoke({ value: 1 }, THREAD))).status, "completed");
    });

    await t.step("an aborted run is stopped, but a node's own timeout is a failure", async () => {
      const statusOf = async (work, signal?) => {
        const graph = traced(twoNodes(() => new Command({ goto: "second" }), work).compile());
        return (await after(graph.invoke({ value: 1 }, { signal }))).status;
      };
      const controller = new AbortController();
      const abortLater = (_, { signal }) =>
        new Promise((_, reject) => {
          signal.addEventListener("abort", () => reject(signal.reason));
          setTimeout(() => controller.abort());
        });
      assert.equal(await statusOf(abortLater, controller.signal), "stopped");
      assert.equal(await statusOf(() => AbortSignal.abort().throwIfAborted()), "failed");
    });
  });
}

Deno.test("a breakpoint names the next node where the diagram leaves no doubt", async () => {
  await using run = await recording();
  const nodes = { draft: () => {}, "send mail": () => ({}) };
  const pausedBefore = (node) =>
    run.traced(chain(nodes, { ...withCheckpointer("mail"), interruptBefore: [node] }));
  const textOf = async (graph) => (await run.after(graph.invoke({}, THREAD))).text;
  assert.equal(await textOf(pausedBefore("draft")), "At a breakpoint before draft.");
  assert.equal(
    await textOf(pausedBefore("send mail")),
    "At a breakpoint after draft, before send mail.",
  );

  const outer = run.traced(
    chain({ mail: chain(nodes, { interruptBefore: ["send mail"] }) }, withCheckpointer("outer")),
  );
  const { text, run: { steps } } = await run.after(outer.invoke({}, THREAD));
  assert.deepEqual([text, steps.map(({ status }) => status)], [
    "At a breakpoint inside mail.",
    ["paused"],
  ]);
});

Deno.test("a failure leads to the tool whose error was wrapped", async () => {
  await using run = await recording();
  const lookup = lookupTool(() => Promise.reject(new RangeError("no such order")));
  const apology = new ScriptedModel([{ text: "Sorry." }]);
  const wrappers = [
    (cause) => new Error("The order step failed", { cause }),
    (cause) => new Error(`Could not look it up: ${cause.message}`),
    () => new Error("Gave up"),
    async (cause) => (await apology.invoke("Apologise"), new Error("Gave up", { cause })),
  ];
  for (const wrap of wrappers) {
    const act = () =>
      lookup.invoke({ id: "A-1" }).catch(async (error) => Promise.reject(await wrap(error)));
    const { outcome, traceId } = await run.after(run.traced(chain({ act })).invoke({}));
    assert.deepEqual([outcome.text, outcome.spanName], [
      "RangeError: no such order",
      "execute_tool lookup",
    ]);
    const { causes: [cause] } = await run.server.json(`/api/v1/explorer/errors?trace=${traceId}`);
    assert.deepEqual([cause.span.spanId, cause.fatal], [outcome.spanId, true]);
  }
});

Deno.test("an agent around a graph answers with what it returned", async () => {
  await using run = await recording();
  const [posts, bank] = [postGraph(), transferGraph(() => ({ status: "cancelled" }))].map(
    run.traced,
  );
  const judge = run.traced(new ScriptedModel([{ text: "SAFE" }]));
  const agent = run.traced({
    publish: async () => `Published: ${(await posts.invoke({ topic: "lamps" })).post}`,
    review: async () => (await judge.invoke("Safe?"), { id: 7, state: "live" }),
    cancel: () => bank.invoke(resume("no"), THREAD),
  });
  assert.equal((await run.after(agent.publish())).text, "Published: Lamps are back in stock.");
  assert.equal((await run.after(agent.review())).text, '{"id": 7, "state": "live"}');
  await run.after(bank.invoke(says("Pay Bob"), THREAD));
  assert.equal((await run.after(agent.cancel())).text, '{"status": "cancelled"}');
});

Deno.test("the outcome of a long run with a large state is read from the store", async () => {
  await using run = await recording();
  const log = Array.from({ length: 3000 }, (_, at) => `Order ${at} is packed and ready`);
  const State = Annotation.Root({ log: Annotation(), count: Annotation(), decision: Annotation() });
  const graph = run.traced(
    new StateGraph(State)
      .addNode("work", ({ count }) => ({ count: count + 1 }))
      .addNode("ask", () => ({ decision: interrupt("Ship them?") }))
      .addEdge(START, "work").addConditionalEdges(
        "work",
        ({ count }) => count < 60 ? "work" : "ask",
      )
      .compile(withCheckpointer("orders")),
  );
  const config = { ...THREAD, recursionLimit: 100 };
  assert.equal((await run.after(graph.invoke({ log, count: 0 }, config))).text, "Ship them?");
  assert.equal((await run.after(graph.invoke(resume("no"), config))).text, '{"decision": "no"}');
});
