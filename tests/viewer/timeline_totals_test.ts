import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { COSTLY_TURN, longRun, SLOW_TURN, turnSpans } from "../support/long_run.ts";
import { startServer } from "../support/server.ts";
import { spanId, toProtobuf, traceId } from "../support/spans.ts";
import { assertFitsAPhone, becomes, texts } from "./page_support.ts";

const ADDRESS = `/traces/${traceId(1)}/timeline`;
const SLOWEST = `span-${spanId(5 * SLOW_TURN + 6)}`;
const COSTLIEST = `span-${spanId(5 * COSTLY_TURN + 3)}`;

Deno.test("the slowest and costliest of 10,000 spans", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await server.send(toProtobuf(longRun(2000)));
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const firstRow = () => page.getByRole("treeitem").first().getAttribute("id");
  const query = () => new URL(page.url()).search;
  const cells = async (name: RegExp) =>
    (await page.getByRole("row", { name }).locator("td").allTextContents()).map((text) =>
      text.trim()
    );

  await t.step("come first when sorted, in a view that has an address", async () => {
    await visit(ADDRESS);
    await page.getByLabel("Kind of span").selectOption("calls");
    await page.getByLabel("Order").selectOption("duration");
    await becomes(firstRow, SLOWEST);
    await page.getByRole("tree").press("ArrowDown");
    await page.locator(`#${SLOWEST}[aria-selected=true]`).waitFor();
    await page.getByLabel("Order").selectOption("cost");
    await becomes(firstRow, COSTLIEST);
    assert.equal((await texts(page, ".span-row .span-amount"))[0], "$0.0151");
    await assertAccessible(page);
    await assertFitsAPhone(page);
    await page.reload();
    await becomes(firstRow, COSTLIEST);
    await page.goBack();
    await becomes(firstRow, SLOWEST);
  });

  await t.step("are what a duration filter leaves, under their parents", async () => {
    await visit(ADDRESS);
    await page.getByLabel("Duration filter").fill("500");
    await page.getByText("A duration needs a unit").waitFor();
    await page.getByLabel("Duration filter").fill("500ms..1s");
    await becomes(() => texts(page, ".span-name"), ["agent", "act", "run_sql"]);
    await becomes(query, "?duration=500ms..1s");
  });

  await t.step("are added up by node, model and tool, with each call once", async () => {
    await visit(ADDRESS);
    assert.equal(await page.locator(`#span-${spanId(4)} .badge`).textContent(), "repeat");
    await page.getByRole("link", { name: "Time and cost" }).click();
    await becomes(query, "?view=totals");
    const think = ["2,000", "600.00 s 30%", "300.0 ms", "300.0 ms", "2,299,000", "$2.08"];
    await becomes(() => cells(/^think/), think);
    assert.deepEqual((await cells(/^run_sql/)).slice(0, 4), [
      "1,000",
      "100.59 s 5%",
      "100.6 ms",
      "690.0 ms",
    ]);
    const { trace } = await server.json(`/api/v1/traces/${traceId(1)}`);
    const { node, model } = await server.json(`/api/v1/traces/${traceId(1)}/totals`);
    assert.deepEqual([node[0].name, node[0].cost], ["think", trace.cost]);
    assert.deepEqual(model.map(({ name, count }) => [name, count]), [["gpt-4o-mini", 1500], [
      "gpt-4o",
      500,
    ]]);
    await assertAccessible(page);
    await assertFitsAPhone(page);

    await page.getByRole("row", { name: /^run_sql/ }).getByRole("link", { name: "690.0 ms" })
      .click();
    await becomes(() => texts(page, ".span-pane h2"), ["execute_tool run_sql"]);
    await page.getByRole("link", { name: "Cost", exact: true }).first().click();
    await becomes(() => texts(page, ".totals [data-type=model] th"), ["gpt-4o", "gpt-4o-mini"]);
    await page.getByRole("link", { name: "gpt-4o-mini" }).click();
    await becomes(firstRow, COSTLIEST);
    await page.getByText("1,500 of 10,001").waitFor();
  });

  await t.step("are found without a script", async () => {
    await using plain = await openBrowser(server.url, { javaScriptEnabled: false });
    await plain.page.goto(ADDRESS);
    await plain.page.getByRole("link", { name: "Time and cost" }).click();
    await plain.page.getByRole("link", { name: "run_sql" }).click();
    assert.equal(await plain.page.getByRole("treeitem").first().getAttribute("id"), SLOWEST);
  });
});

Deno.test("a watched trace sends only the rows that changed", BROWSER_TEST, async () => {
  await using server = await startServer();
  await server.send(toProtobuf(longRun(400)));
  await using browser = await openBrowser(server.url);
  const { page, context, visit } = browser;
  const network = await context.newCDPSession(page);
  const sizes: number[] = [];
  network.on("Network.eventSourceMessageReceived", ({ eventName, data }) => {
    if (eventName === "spans") sizes.push(data.length);
  });
  await network.send("Network.enable");
  await visit(`${ADDRESS}?view=totals`);
  for (const turn of [400, 401, 402]) {
    await server.send(toProtobuf(turnSpans(turn)));
    const steps = () => texts(page, "[data-type=node] .totals-count");
    await becomes(steps, [`${turn + 1}`, `${turn + 1}`]);
  }
  assert.deepEqual(sizes.map((size) => size < 3000), [false, true, true], String(sizes));
});
