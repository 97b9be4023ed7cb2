import assert from "node:assert/strict";
import { agentRun, pages } from "../support/agent_runs.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { toRequest, traceId } from "../support/spans.ts";

const PAIR = `a=${traceId(1)}&b=${traceId(2)}`;

Deno.test("the API gives the aligned rows, the first divergence and the changes", async () => {
  await using server = await startServer();
  for (const [trace, result] of [[1, '{"n": 9007199254740993}'], [2, '{"n": 1}']] as const) {
    await server.send(toRequest(agentRun(trace, { turns: [[{ name: "count", result }]] }), {}));
  }
  const { divergence, selected, rows, rowCount, changes } = await server.json(
    `/api/v1/compare?${PAIR}&offset=3&limit=2`,
  );
  assert.deepEqual([divergence, selected.name, selected.differs], [5, "count", ["result"]]);
  assert.deepEqual([rowCount, rows.map(({ row }: { row: number }) => row)], [7, [4, 5]]);
  assert.equal(changes.durationMs, 60);
  assert.match(
    await (await fetch(`${server.url}/api/v1/compare?${PAIR}`)).text(),
    /"before":9007199254740993/,
  );

  for (
    const [query, status, message] of [
      ["a=1", 400, /Name two traces/],
      ["a=0&b=0", 400, /Several trace ids/],
      ["a=f&b=f", 404, /No trace id/],
      [`${PAIR}&row=8`, 404, /the last is 7/],
      [`${PAIR}&row=x`, 400, /row must be/],
    ] as const
  ) {
    const response = await fetch(`${server.url}/api/v1/compare?${query}`);
    assert.equal(response.status, status);
    assert.match((await response.json()).message, message);
  }
});

Deno.test("a comparison follows the spans that arrive after it was first asked for", async () => {
  await using server = await startServer();
  const late = agentRun(2, { turns: pages(1) });
  await server.send(toRequest([...agentRun(1, { turns: pages(1) }), ...late.slice(0, 2)], {}));
  assert.equal((await server.json(`/api/v1/compare?${PAIR}`)).counts.onlyA, 4);
  await server.send(toRequest(late.slice(2), {}));
  assert.equal((await server.json(`/api/v1/compare?${PAIR}`)).divergence, null);
});

Deno.test("the page compares two runs", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await server.sendSample("nodestep/edited.jsonl");
  const markup = '<img src=x onerror="alert(1)"></script>';
  const turns = pages(150);
  const changed = turns
    .with(100, [{ name: "read", args: { page: 100 }, result: { text: markup } }])
    .toSpliced(120, 0, [{ name: markup, error: "Timeout" }]);
  await server.send(
    toRequest([
      ...agentRun(1, { turns, history: 2 }),
      ...agentRun(2, { turns: changed, history: 2 }),
    ], {}),
  );
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const title = () => page.locator("#row-title").innerText();
  async function press(key: string, row: number) {
    await page.waitForSelector("html[data-hydrated]", { state: "attached" });
    await page.keyboard.press(key);
    await page.waitForURL(new RegExp(`row=${row}$`));
  }

  await t.step("the picker offers the run that one edits, and puts it first", async () => {
    await visit("/compare?a=5a84");
    assert.deepEqual(await page.locator("main h2").allInnerTexts(), [
      "The run that this one edits",
      "The same thread",
      "Recent runs",
    ]);
    await assertAccessible(page);
    await page.locator(".run-choices a").first().click();
    await page.waitForURL(/a=49b77e89\w+&b=5a846d9b\w+$/);
    assert.match(await title(), /gpt-6-luna differs in its prompt and answer/);
    const prompt = page.locator(".compare-section").first();
    assert.deepEqual(await prompt.locator("del, ins").allInnerTexts(), ["store", "region"]);
    assert.match(await page.locator(".compare-header").innerText(), /21 → 17\s+−4 \(−19%\)/);
    await assertAccessible(page);
  });

  await t.step("the picker searches, and offers runs of the same question", async () => {
    await visit("/compare");
    await page.getByLabel("Search for a run to compare").fill("my order");
    await page.keyboard.press("Enter");
    await page.waitForURL(/q=my/);
    assert.equal(await page.locator(".run-choices a").count(), 2);
    await page.locator(".run-choices a").last().click();
    await page.locator("section", { hasText: "The same question" }).getByRole("link").click();
    await page.waitForURL(`**/compare?${PAIR}`);
  });

  await t.step(
    "a long run opens with its first divergence in sight, and markup is text",
    async () => {
      await visit(`/compare?${PAIR}`);
      assert.match(await title(), /read differs in its result/);
      const box = (await page.locator(".compare-row[aria-current]").boundingBox())!;
      assert.ok(box.y > 200 && box.y < 860);
      assert.equal(await page.locator(".compare-row").count(), 200);
      assert.equal(await page.locator("main img").count(), 0);
      assert.match(await page.locator(".compare-detail").innerText(), /<img src=x/);
      await assertAccessible(page);
    },
  );

  await t.step("keys move between rows and differences, and back returns", async () => {
    await press("n", 482);
    assert.match(await title(), /think ran only in B/);
    await press("j", 483);
    await page.goBack();
    await page.waitForURL(/row=482$/);
    await press("p", 405);
  });

  await t.step("a narrow window needs no sideways scrolling", async () => {
    await page.setViewportSize({ width: 420, height: 800 });
    for (const path of [`/compare?${PAIR}&row=485`, "/compare?b=5a84"]) {
      await visit(path);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 420);
    }
  });
});
