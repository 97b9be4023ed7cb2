import { Command, entrypoint, interrupt, MemorySaver, task } from "@langchain/langgraph";
import { instrument } from "nodeartifact";
import assert from "node:assert/strict";
import { chain, never } from "./agents.ts";
import { eventNames, json, recorder } from "./support.ts";
import { viewer } from "./viewing.ts";

/** The part of LangGraph's `BaseCache` that a run uses. */
function memoryCache() {
  const values = new Map();
  return {
    get: (keys) =>
      keys.filter((key) => values.has(`${key}`)).map((key) => ({
        key,
        value: values.get(`${key}`),
      })),
    set: (pairs) => pairs.forEach(({ key, value }) => values.set(`${key}`, structuredClone(value))),
  };
}

Deno.test("tasks nest under whoever calls them, with their arguments and results", async () => {
  const { tracerProvider, ...spans } = recorder();
  const double = task("double", (n) => 2 * n);
  const sum = task("sum", async (a, b) => await double(a) + b);
  const workflow = entrypoint("flow", () => Promise.all([sum(1, 2), sum(10, 20)]));
  assert.deepEqual(await instrument(workflow, { tracerProvider }).invoke({}), [4, 40]);
  assert.deepEqual(
    spans.named("nodestep.task double").map((inner) =>
      [spans.parentOf(inner), inner]
        .flatMap((span) => [json(span, "input.value").args, json(span, "output.value")])
    ),
    [[[1, 2], 4, [1], 2], [[10, 20], 40, [10], 20]],
  );
});

Deno.test("the error of a task is what the trace, its node and the page's header say", async () => {
  await using view = await viewer();
  const slow = task("slow", never);
  const charge = task("charge", () => {
    throw new RangeError("card declined");
  });
  const pay = () => Promise.all([slow(), charge()]);
  for (const graph of [entrypoint("flow", pay), chain({ pay })]) {
    await assert.rejects(instrument(graph, view).invoke({}));
  }
  for (const { traceId, error, spans, run } of await view.traces()) {
    assert.match(error, /RangeError: card declined/);
    assert.equal(run.steps[0].error.message, "card declined");
    assert.deepEqual(spans.slice(1).map((span) => span.errorMessage), [
      "RangeError: card declined",
      "the run failed before this task finished",
      "RangeError: card declined",
    ]);
    const page = await (await fetch(`${view.server.url}/traces/${traceId}`)).text();
    const [, header] = /<header class="trace-head(.*?)<\/header>/s.exec(page);
    assert.match(header, /RangeError: card declined/);
    assert.doesNotMatch(header, /before this|Multiple errors/);
  }
});

Deno.test("each attempt at a task is a span, and one that recovers is not blamed later", async () => {
  const { tracerProvider, ...spans } = recorder();
  let attempts = 0;
  const retry = { initialInterval: 1, jitter: false, logWarning: false };
  const flaky = task({ name: "flaky", retry }, () => assert.ok(attempts++ > 0));
  const charge = task("charge", () => Promise.reject(new Error("declined")));
  const workflow = entrypoint("flow", async () => [await flaky(), await charge()]);
  await assert.rejects(instrument(workflow, { tracerProvider }).invoke({}));
  assert.deepEqual(spans.named("nodestep.task flaky").map(({ status }) => status.code), [2, 0]);
  assert.equal(spans.one("nodestep.node flow").status.message, "Error: declined");
});

Deno.test("a resumed workflow shows the tasks that its checkpoint answers", async () => {
  const { tracerProvider, ...spans } = recorder();
  const quote = task("quote", () => 80);
  const ask = task("ask", (price) => interrupt(price));
  const workflow = instrument(
    entrypoint({ name: "flow", checkpointer: new MemorySaver() }, async () => ask(await quote())),
    { tracerProvider },
  );
  const thread = { configurable: { thread_id: "t" } };
  await workflow.invoke({}, thread);
  assert.equal(await workflow.invoke(new Command({ resume: "yes" }), thread), "yes");
  assert.deepEqual(
    spans.named("nodestep.task quote")
      .map(({ attributes }) => [attributes["nodestep.cached"], attributes["output.value"]]),
    [[undefined, "80"], [true, "80"]],
  );
  assert.ok(spans.all().every(({ status }) => status.code === 0));
  const [paused] = spans.named("nodestep.graph flow");
  assert.deepEqual([paused.attributes["nodestep.status"], eventNames(paused)], [
    "paused",
    ["nodestep.interrupt"],
  ]);
});

Deno.test("a task that never ends is stopped with its run", async () => {
  const { tracerProvider, one } = recorder();
  const stop = new AbortController();
  const wait = task("wait", () => (stop.abort(), never()));
  const workflow = instrument(entrypoint("flow", () => wait()), { tracerProvider });
  await assert.rejects(workflow.invoke({}, { signal: stop.signal }));
  assert.deepEqual(eventNames(one("nodestep.task wait")), ["nodestep.cancelled"]);
});

Deno.test("a node or a task that the cache answers is still a step", async () => {
  await using view = await viewer();
  let runs = 0;
  const price = task({ name: "price", cachePolicy: {} }, () => ++runs);
  const graph = instrument(
    chain({
      look: [() => ({ log: [++runs] }), { cachePolicy: {} }],
      quote: async () => ({ log: [await price()] }),
    }, { cache: memoryCache() }),
    view,
  );
  for (let i = 0; i < 2; i++) assert.deepEqual(await graph.invoke({}), { log: [1, 2] });
  const [first, second] = await view.traces();
  const outline = ({ spans }) =>
    spans.map(({ name, attributes: a }) => [name, a["nodestep.step"], a["nodestep.update"]]);
  assert.deepEqual(outline(second), outline(first));
  assert.deepEqual(second.spans.map(({ attributes }) => attributes["nodestep.cached"]), [
    undefined,
    true,
    undefined,
    true,
  ]);
  assert.deepEqual(second.run.steps.map(({ edges }) => edges), [["START-look"], ["look-quote"]]);
});

Deno.test("a run that several tasks fail names their errors", async () => {
  await using view = await viewer();
  const charge = task("charge", (card) => Promise.reject(new Error(`${card} declined`)));
  const workflow = entrypoint("flow", () => Promise.allSettled([charge("visa"), charge("amex")]));
  await assert.rejects(instrument(workflow, view).invoke({}), AggregateError);
  const [{ error }] = await view.traces();
  assert.match(error, /^AggregateError: .*\(Error: visa declined; Error: amex declined\)$/);
});
