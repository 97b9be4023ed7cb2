import assert from "node:assert/strict";
import { Annotation, StateGraph } from "@langchain/langgraph";
import { configure, instrument } from "@nodeartifact/tracing";
import { assertAccessible, BROWSER_TEST } from "../support/browser.ts";
import { loopRun, nodeSpan, runSpan } from "../support/graph_runs.ts";
import { spawnServer } from "../support/process.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";

Deno.test("following a live run", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, server, atStep } = view;
  const live = page.getByText("Live", { exact: true });
  const running = (id: string) => page.waitForSelector(`.node[data-running][data-id="${id}"]`);
  const steps = (count: number) => page.locator(".step").nth(count - 1).waitFor();

  await t.step("a first run shows its steps, and its diagram and status when it ends", async () => {
    await view.show(1, [nodeSpan(1, 1)]);
    await page.getByText("No diagram yet").waitFor();
    await page.evaluate("window.samePage = true");
    await server.send(toRequest([nodeSpan(1, 2)]));
    await atStep(2);
    await assertAccessible(page);
    await server.send(toRequest([nodeSpan(1, 3), runSpan(1)]));
    await Promise.all([view.drawn(), atStep(3), live.waitFor({ state: "detached" })]);
    await page.locator(".trace-header").getByText("Completed").waitFor();
    assert.equal(await page.evaluate("window.samePage"), true);
  });

  await t.step("a later run borrows the diagram, and stays on the chosen step", async () => {
    await view.show(2, [nodeSpan(2, 1)], "?step=1");
    await running("act");
    await server.send(toRequest([nodeSpan(2, 2)]));
    await running("think");
    // The state after the step is known only now.
    await view.panel.getByText("0 → 1").waitFor();
    await server.send(toRequest([nodeSpan(2, 3), runSpan(2)]));
    await Promise.all([steps(3), live.waitFor({ state: "detached" })]);
    await atStep(1);
    assert.match(page.url(), /step=1$/);
    assert.deepEqual(await view.ids(".node[data-running]"), []);
  });

  await t.step("the chosen step stays chosen when an earlier one arrives late", async () => {
    await view.show(3, [nodeSpan(3, 2)], "?step=1");
    await server.send(toRequest([nodeSpan(3, 1)]));
    await Promise.all([atStep(2), page.waitForURL(/step=2$/)]);
  });

  await t.step("an announced run has its own diagram and node from the start", async () => {
    const graph = { "nodestep.graph.name": "fresh" };
    const diagram = { "nodestep.graph.mermaid": "graph TD\n START --> plan\n plan --> write" };
    await server.send(toRequest([runSpan(4, { ...graph, ...diagram })]), "/v1/traces/open");
    await view.visit(`/traces/${traceId(4)}`);
    await page.getByText("Waiting for the first step").waitFor();
    await running("plan");
    const write = nodeSpan(4, 1, { node: "write", values: graph });
    await server.send(toRequest([write]), "/v1/traces/open");
    await Promise.all([running("write"), page.waitForSelector('.step[data-status="running"]')]);
    await assertAccessible(page);
    await server.send(toRequest([write]));
    await page.waitForSelector('.step[data-status="completed"]');
  });

  await t.step("our library's first run of a graph is watched node by node", async () => {
    const gates = { fetch: Promise.withResolvers<object>(), sum: Promise.withResolvers<object>() };
    const graph = new StateGraph(Annotation.Root({ total: Annotation<number> }))
      .addNode("fetch", () => gates.fetch.promise)
      .addNode("sum", () => gates.sum.promise)
      .addEdge("__start__", "fetch")
      .addEdge("fetch", "sum")
      .compile({ name: "first_ever" });
    const tracerProvider = configure({ endpoint: server.url, scheduleDelayMillis: 20 });
    await view.visit("/?q=first_ever");
    const result = instrument(graph, { tracerProvider }).invoke({ total: 0 });
    await page.locator('main a[href^="/traces/"]').first().click();
    await running("fetch");
    gates.fetch.resolve({ total: 1 });
    await running("sum");
    gates.sum.resolve({ total: 2 });
    await result;
    await view.panel.getByText("1 → 2").waitFor();
    await tracerProvider.shutdown();
  });

  await t.step("an inferred graph grows as its calls arrive", async () => {
    const call = (span: number, name: string) =>
      jsonSpan(20, span, {
        parent: 1,
        start: span * 10,
        values: {
          "gen_ai.operation.name": "execute_tool",
          "gen_ai.tool.name": name,
          "gen_ai.tool.call.result": "ok",
        },
      });
    await view.show(20, [call(2, "search")], "?graph");
    await server.send(toRequest([call(3, "read")]));
    await Promise.all([atStep(2), page.locator(".node", { hasText: "read" }).waitFor()]);
  });

  await t.step("a hidden tab gives up its connection, and catches up when shown", async () => {
    const setHidden = (value: boolean) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    const isStream = (request: { url(): string }) => request.url().includes("/live?");
    const [stream] = await Promise.all([
      page.waitForResponse(isStream),
      view.show(5, [nodeSpan(5, 1)]),
    ]);
    await Promise.all([
      page.waitForEvent("requestfailed", (request) => request === stream.request()),
      setHidden(true),
    ]);
    await server.send(toRequest([nodeSpan(5, 2)]));
    await setHidden(false);
    await atStep(2);
  });

  await t.step("spans that another process stored arrive", async () => {
    await using other = await spawnServer(server.database);
    await other.send(toRequest([nodeSpan(5, 3)]));
    await atStep(3);
  });

  await t.step("a stream that is dropped, then refused, resumes", async () => {
    const answers = [
      { contentType: "text/event-stream", body: "retry: 10\n\n" },
      { status: 502, body: "" },
    ];
    await page.route("**/live?*", (route) => {
      const answer = answers.shift();
      return answer ? route.fulfill(answer) : route.continue();
    });
    await view.show(6, [nodeSpan(6, 1)]);
    await server.send(toRequest(loopRun(6, 3)));
    await atStep(3);
    assert.match(view.problems.splice(0).join(), /^[^,]*502[^,]*$/);
    await page.unrouteAll();
  });

  await t.step("the page says when it has stopped following, or the trace is gone", async () => {
    await view.show(7, [nodeSpan(7, 1)]);
    await fetch(`${server.url}/api/v1/traces/${traceId(7)}`, { method: "DELETE" });
    await page.getByText("This trace has been deleted").waitFor();
    const idle = { contentType: "text/event-stream", body: "event: idle\ndata: {}\n\n" };
    await page.route("**/live?*", (route) => route.fulfill(idle));
    await view.show(8, [nodeSpan(8, 1)]);
    await page.getByText("No spans for ten minutes").waitFor();
  });
});
