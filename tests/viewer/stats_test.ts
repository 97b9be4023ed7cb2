import assert from "node:assert/strict";
import { sendHelpDeskTraffic, STALE_SOURCE } from "../../scripts/help_desk_traffic.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, toRequest } from "../support/spans.ts";
import { assertFitsAPhone, becomes, failure, MARKUP, texts } from "./page_support.ts";

Deno.test("the pages across runs", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const search = () => new URL(page.url()).searchParams.get("q");
  const follow = async (locator, path) => {
    await Promise.all([page.waitForURL(path), locator.click()]);
    await page.waitForSelector("html[data-hydrated]", { state: "attached" });
  };
  const LIST = /\/\?q=/;

  await t.step("say what to do while there are no runs", async () => {
    for (const path of ["/stats", "/stats/map", "/stats/common", "/threads"]) {
      await visit(path);
      assert.equal(await page.locator(".empty").count(), 1, path);
    }
    await sendHelpDeskTraffic(server.url);
  });

  await t.step("chart a week, and a bar leads to its runs", async () => {
    await visit("/stats?by=tool&sort=p95");
    await becomes(() => page.locator("canvas[width]").count(), 6);
    assert.equal((await texts(page, ".groups tbody th"))[0], "track_parcel");
    assert.match((await texts(page, ".causes tbody th"))[0], /^New The carrier/);
    await page.getByText("The charts as a table").click();
    await assertAccessible(page);
    await assertFitsAPhone(page);
    const links = await page.locator(".bar-table tbody th a").evaluateAll((all) =>
      all.map(({ href }) => href)
    );
    await follow(page.locator("canvas").nth(4), LIST);
    assert.ok(links.includes(page.url()), page.url());
  });

  await t.step("keep the page, the period and the grouping when the search changes", async () => {
    await visit("/stats?period=30d&by=user");
    await page.getByRole("searchbox").fill("status:odd");
    await Promise.all([page.waitForURL(/odd/), page.keyboard.press("Enter")]);
    assert.match(page.url(), /\/stats\?q=status%3Aodd&period=30d&by=user$/);
    assert.match(await page.getByRole("alert").textContent(), /status: takes/);
    browser.problems.length = 0;
  });

  await t.step("lead from a node of the map to its runs, and to that step", async () => {
    await visit("/stats/map?q=status:failed");
    const tools = page.locator('.node[data-id="n_tools"]');
    assert.match(await tools.textContent(), /\d+ visits\s*\d+ failed/);
    assert.equal(await page.locator(".edge:not([data-phase])").count(), 3);
    await assertAccessible(page);
    await assertFitsAPhone(page);
    await follow(tools, LIST);
    await follow(page.locator(".trace-link").first(), /step=4$/);
    assert.match((await texts(page, ".trace-context"))[0], /^Useru-\d+Tags\w+plan/);
  });

  await t.step("find the stale source from the menus alone, and compare a pair", async () => {
    await visit("/");
    await page.getByRole("button", { name: "Score", exact: true }).click();
    await page.getByRole("button", { name: /^thumbs/ }).click();
    const down = page.locator(".value-menu li a", { hasText: /^0/ });
    const count = Number(await down.locator(".number").textContent());
    await assertAccessible(page);
    await follow(down, LIST);
    assert.equal(search(), "score.thumbs:=0");
    assert.deepEqual(await texts(page, ".trace-score"), Array(count).fill("thumbs 0"));
    await follow(page.getByRole("link", { name: "What they have in common" }), /common/);
    assert.equal((await texts(page, ".trait strong"))[0], STALE_SOURCE);
    await assertAccessible(page);
    await assertFitsAPhone(page);
    await follow(
      page.getByRole("link", { name: "Compare the nearest pair" }),
      /compare\?a=\w{32}&b=/,
    );
  });

  await t.step("sort the list, show answers, and keep both while a search is typed", async () => {
    await visit("/");
    await follow(page.getByRole("link", { name: "Duration" }), /sort=duration/);
    await follow(page.getByRole("link", { name: "Show answers" }), /answers/);
    await page.getByRole("searchbox").fill("status:completed tag:");
    await page.locator(".search-help").getByRole("button", { name: /tag:=mobile \d+ runs/ })
      .click();
    const q = "status:completed tag:=mobile";
    const { traces } = await server.json(
      `/api/v1/traces?${new URLSearchParams({ q, sort: "duration" })}`,
    );
    await becomes(() => texts(page, ".trace-answer"), traces.map(({ answer }) => answer));
    await assertFitsAPhone(page);
  });

  await t.step("list threads", async () => {
    await visit("/threads?q=user:u-1000");
    assert.ok(
      (await texts(page, ".threads tbody th")).every((name) => name.startsWith("ticket-0-")),
    );
    await assertAccessible(page);
    await assertFitsAPhone(page);
    await follow(page.locator(".threads tbody th a").first(), /threads\/ticket-0-/);
  });

  await t.step("keep a sender's names as text", async () => {
    const names = {
      "nodestep.graph.name": MARKUP,
      "user.id": MARKUP,
      "tag.tags": [MARKUP],
      metadata: { [MARKUP]: MARKUP },
      "session.id": MARKUP,
    };
    await server.send(toRequest([
      jsonSpan(1, 1, { values: { ...names, "nodestep.status": "failed" }, ...failure(MARKUP) }),
      jsonSpan(1, 2, { parent: 1, values: { ...names, "nodestep.node.name": MARKUP } }),
    ], { "service.name": "odd" }));
    for (const path of ["/", "/stats", "/stats/common", "/threads", "/stats/map"]) {
      await visit(`${path}?q=service:odd&period=all&by=node`);
      if (path === "/stats/map") await page.waitForSelector(".node a");
      assert.equal(await page.locator("#injected").count(), 0, path);
      assert.ok((await page.locator("main").textContent()).includes(MARKUP), path);
    }
  });
});
