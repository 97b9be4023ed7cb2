import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { loopRun, nodeSpan } from "../support/graph_runs.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { spanId, toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";
import { becomes, run, texts } from "./page_support.ts";

const NOTICE = "This page may be out of date";

/** The browser logs each request that failed. Anything else stays a problem. */
function forgiveFailedRequests(problems: string[]) {
  problems.splice(0, Infinity, ...problems.filter((text) => !/Failed to load resource/.test(text)));
}

Deno.test("pages whose server goes away", BROWSER_TEST, async (t) => {
  using folder = tempFolder();
  const database = `${folder.path}/test.db`;
  await using first = await startServer({ database });
  const port = Number(new URL(first.url).port);
  await first.send(toRequest([
    run(1, "before", { "nodestep.thread_id": "t" }),
    nodeSpan(2, 1),
    ...loopRun(3, 6),
    ...loopRun(4, 1),
  ]));
  await using browser = await openBrowser(first.url);
  async function open(path: string) {
    const page = await browser.context.newPage();
    const opened = page.waitForResponse(/\/(live|presence)\?/);
    await page.goto(path);
    await opened;
    return page;
  }
  const list = await open("/");
  const graph = await open(`/traces/${traceId(2)}`);
  const finished = await open(`/traces/${traceId(3)}`);
  const pages = [list, finished, await open("/threads/t")];
  pages.push(await open(`/traces/${traceId(1)}/timeline`));
  await first.stop();

  await t.step("say Reconnecting, and not Live", async () => {
    for (const page of [...pages, graph]) await page.getByText(NOTICE).waitFor();
    assert.deepEqual(await texts(list, ".live-switch"), ["Reconnecting"]);
    assert.deepEqual(await texts(graph, ".run-following"), ["Reconnecting"]);
    await assertAccessible(list);
  });

  await finished.keyboard.press("Home");
  await finished.getByText("The step could not be loaded. The server did not answer.").waitFor();
  {
    await using elsewhere = await startServer({ database });
    await elsewhere.send(toRequest([run(900_000, "meanwhile")]));
    await elsewhere.store.deleteTraces([traceId(2)]);
  }

  await t.step("catch up when it is back, and load what had failed", async () => {
    await using _second = await startServer({ database, port });
    for (const page of pages) await page.getByText(NOTICE).waitFor({ state: "detached" });
    await list.getByRole("link", { name: "meanwhile" }).waitFor();
    assert.deepEqual(await texts(list, ".live-switch"), ["Live"]);
    await graph.getByText("This trace has been deleted.").waitFor();
    assert.equal(await graph.getByText(NOTICE).count(), 0);
    await finished.locator(".step-views").waitFor();
  });

  await t.step("say Signed out when it is back with a token that they lack", async () => {
    await using _third = await startServer({ database, port, token: "a-new-token" });
    for (const page of pages) await page.getByRole("heading", { name: "Signed out" }).waitFor();
  });
  forgiveFailedRequests(browser.problems);
});

Deno.test("a stream that misbehaves", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, server, visit } = view;

  await t.step("the empty list and a thread keep listening after ten quiet minutes", async () => {
    const idle = { contentType: "text/event-stream", body: "event: idle\ndata: {}\n\n" };
    for (const [trace, path] of [[1, "/"], [2, "/threads/t"]] as const) {
      await page.route("**/live?*", (route) => route.fulfill(idle), { times: 1 });
      await visit(path);
      await server.send(toRequest([run(trace, `late ${trace}`, { "nodestep.thread_id": "t" })]));
      await page.getByText(`late ${trace}`).waitFor();
    }
  });

  await t.step("a proxy's 404 is not taken for a deletion", async () => {
    await page.route("**/presence?*", (route) => route.fulfill({ status: 404 }));
    await visit(`/traces/${traceId(1)}/spans/${spanId(1)}`);
    for (let tries = 0; tries < 3; tries++) await page.waitForResponse("**/presence?*");
    await page.getByText(NOTICE).waitFor();
    assert.equal(await page.getByText("has been deleted").count(), 0);
  });

  await t.step("one that falls silent without closing counts as lost", async () => {
    await page.clock.install();
    await page.route("**/live?*", () => {});
    await visit("/");
    assert.deepEqual(await texts(page, ".live-switch"), ["Live"]);
    await page.clock.fastForward(30_000);
    await becomes(() => texts(page, ".live-switch"), ["Reconnecting"]);
  });
  forgiveFailedRequests(view.problems);
});

Deno.test("what failed to load can be tried again", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, visit } = view;

  async function failThenRetry(pattern: string, act: () => Promise<unknown>) {
    await page.route(pattern, (route) => route.fulfill({ status: 503 }));
    await act();
    await page.getByText("The server answered 503.").waitFor();
    await assertAccessible(page);
    await page.unrouteAll();
    await view.button("Try again").click();
    await view.button("Try again").waitFor({ state: "detached" });
  }

  await t.step("a step", async () => {
    await view.show(1, loopRun(1, 6));
    await failThenRetry("**/steps/*", () => view.button("First").click());
    await view.atStep(1);
  });

  await t.step("a span beside the timeline", async () => {
    await visit(`/traces/${traceId(1)}/timeline`);
    await failThenRetry("**/details", () => page.keyboard.press("j"));
    await page.locator('.span-pane[aria-busy="false"] .span-details').waitFor();
  });

  await t.step("a search, and until then the list is not called live", async () => {
    await view.server.send(toRequest([run(2, "apples")]));
    await visit("/");
    await failThenRetry("**/results?*", async () => {
      await page.locator("[name=q]").fill("apples");
      await page.locator(".live-switch[aria-checked=false]").waitFor();
    });
    await becomes(() => texts(page, ".trace-link"), ["apples"]);
    await page.locator(".live-switch[aria-checked=true]").waitFor();
  });
  forgiveFailedRequests(view.problems);
});
