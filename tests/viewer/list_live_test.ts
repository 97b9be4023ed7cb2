import assert from "node:assert/strict";
import { BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { JSON_TYPE, startServer } from "../support/server.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import { becomes, run, texts } from "./page_support.ts";

const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, at) => from + at);
const orders = (from: number, to: number) =>
  toRequest(numbers(from, to).map((n) => run(n, `order ${n}`)));

const node = { "nodestep.node.name": "think", "nodestep.graph.name": "order" };
/** The first step of a run that `orders` ends. */
const begun = (n: number) => jsonSpan(n, 2, { parent: 1, start: n * 10, values: node });

Deno.test("a long, live trace list", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const newest = async () => (await texts(page, ".trace-link"))[0];
  await server.send(orders(1, 230));

  await t.step("pages through every trace once, without a script", async () => {
    await using plain = await openBrowser(server.url, { javaScriptEnabled: false });
    await plain.page.goto("/?q=order");
    const seen = await texts(plain.page, ".trace-link");
    for (
      const older = plain.page.getByRole("link", { name: "Older traces" });
      await older.count();
    ) {
      await plain.page.goto((await older.getAttribute("href"))!);
      seen.push(...await texts(plain.page, ".trace-link"));
    }
    assert.deepEqual(seen, numbers(1, 230).reverse().map((n) => `order ${n}`));
  });

  await t.step("gains only the rows that match, and keeps the search and its focus", async () => {
    await visit("/?q=order");
    await page.locator("[name=q]").focus();
    await server.send(toRequest([run(231, "order 231"), run(9000, "something else")]));
    await becomes(newest, "order 231");
    assert.equal(await page.locator(".trace-link").count(), 100);
    assert.equal(await page.locator("[name=q]:focus").inputValue(), "order");
  });

  await t.step("updates a row in place when its run ends", async () => {
    const status = () => texts(page, `#trace-${traceId(232)} .trace-status`);
    await server.send(toRequest([begun(232)]));
    await becomes(status, ["Running"]);
    await server.send(toRequest([run(232, "order 232")]));
    await becomes(status, ["Completed"]);
  });

  const reading = page.locator(`#trace-${traceId(135)} .trace-link:focus`);
  await t.step(
    "keeps the reader's row focused and in its place, even off the page's end",
    async () => {
      await page.locator(`#trace-${traceId(135)} .trace-link`).focus();
      const before = await reading.boundingBox();
      await server.send(orders(233, 260));
      await becomes(newest, "order 260");
      assert.deepEqual(await reading.boundingBox(), before);
      assert.match(
        (await page.getByText("Older traces").getAttribute("href"))!,
        new RegExp(traceId(133)),
      );
    },
  );

  await t.step(
    "holds back new rows when they would push the focused row off the list",
    async () => {
      const before = await reading.boundingBox();
      await server.send(orders(261, 400));
      await page.getByText("Show new traces").waitFor();
      assert.deepEqual(await reading.boundingBox(), before);
      await page.getByText("Show new traces").click();
      await becomes(newest, "order 400");
    },
  );

  await t.step(
    "keeps scrolled rows up to date, below the first page and while new rows wait",
    async () => {
      await using other = await startServer();
      await using reader = await openBrowser(other.url);
      const row = (trace: number) => reader.page.locator(`#trace-${traceId(trace)}`);
      const status = (trace: number) => row(trace).locator(".trace-status").textContent();
      await other.send(orders(1, 20));
      await other.send(
        toRequest([21, 22].map(begun)),
      );
      await other.send(orders(23, 110));
      await reader.visit("/");
      await row(12).locator(".trace-link").focus();

      for (const [from, to, ending, deleted] of [[111, 140, 21, 15], [141, 300, 22, 100]]) {
        await other.send(orders(from, to));
        await (to === 300 ? reader.page.getByText("Show new traces") : row(to)).waitFor();
        assert.equal(await status(ending), "Running");
        await other.send(orders(ending, ending));
        await other.store.deleteTraces([traceId(deleted)]);
        await becomes(() => status(ending), "Completed");
        await row(deleted).waitFor({ state: "detached" });
        assert.deepEqual(await texts(reader.page, ".trace-link:focus"), ["order 12"]);
      }

      await other.store.deleteTraces(numbers(1, 140).map(traceId));
      await row(300).waitFor();
      assert.equal(await row(12).count(), 0);
    },
  );

  await t.step("drops a kept row that no longer matches the search, and no other", async () => {
    await using other = await startServer();
    await using reader = await openBrowser(other.url);
    const begin = (from: number, to: number) => other.send(toRequest(numbers(from, to).map(begun)));
    const rows = () => reader.page.locator(".trace-link").count();
    await begin(1, 100);
    await reader.visit("/?q=status:running");
    await reader.page.locator(".trace-link").last().focus();
    await begin(101, 110);
    await becomes(rows, 110);
    await other.send(orders(5, 5));
    await reader.page.locator(`#trace-${traceId(5)}`).waitFor({ state: "detached" });
    assert.equal(await rows(), 109);
  });

  await t.step("refuses to read rows that are not a short list of ids", async () => {
    for (const ids of [{}, [1], numbers(1, 501).map(traceId)]) {
      const init = { method: "POST", headers: JSON_TYPE, body: JSON.stringify(ids) };
      const response = await fetch(`${server.url}/results`, init);
      assert.equal(response.status, 400);
      assert.match(await response.text(), /at most 500 trace ids/);
    }
  });

  await t.step("stands still while Live is off, and catches up after", async () => {
    const live = page.getByRole("switch", { name: "Live" });
    await live.click();
    await page.locator("[role=switch][aria-checked=false]").waitFor();
    await server.send(orders(401, 401));
    assert.equal(await newest(), "order 400");
    await live.click();
    await becomes(newest, "order 401");
  });

  await t.step("follows spans that another server process took, and deletions", async () => {
    await using other = await startServer({ database: server.database });
    await other.send(orders(402, 402));
    await becomes(newest, "order 402");
    await other.store.deleteTraces([traceId(402)]);
    await becomes(newest, "order 401");
  });
});
