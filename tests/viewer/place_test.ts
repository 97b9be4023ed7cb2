import assert from "node:assert/strict";
import { BROWSER_TEST } from "../support/browser.ts";
import { loopRun, nodeSpan, runSpan } from "../support/graph_runs.ts";
import { toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";
import { becomes, run, texts } from "./page_support.ts";

Deno.test("the reader keeps their place", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, server, visit } = view;

  async function enterAndGoBack(url: RegExp, meanwhile = async () => {}) {
    await page.keyboard.press("Enter");
    await page.waitForURL(url);
    await meanwhile();
    await page.goBack();
  }

  await t.step("Find keeps its word from step to step", async () => {
    const updates = [{ a: "lamp" }, { a: "desk" }, { a: { b: { c: "Lamp" } }, d: "lamp" }];
    const nodes = updates.map((update, at) =>
      nodeSpan(1, at + 1, { values: { "nodestep.update": update } })
    );
    await view.show(1, [...nodes, runSpan(1)], "?step=1&view=update");
    const find = view.panel.getByRole("searchbox");
    await find.fill("lamp");
    for (const [step, count] of [[2, "No matches"], [3, "1 of 2"]] as const) {
      await view.button("Next").click();
      await view.atStep(step);
      await becomes(() => texts(page, ".value-count"), [count]);
      assert.equal(await find.inputValue(), "lamp");
    }
    await find.fill("");
    await view.button("Previous").click();
    await view.atStep(2);
    assert.equal(await find.inputValue(), "");
  });

  await t.step("Back returns to the list's row, also under newer ones", async () => {
    await server.send(toRequest([11, 12, 13, 14].map((n) => run(n, `order ${n}`))));
    await visit("/");
    await page.locator("[name=q]").fill("order");
    await becomes(() => page.locator(".trace-link").count(), 4);
    for (let row = 0; row < 3; row++) await page.keyboard.press("ArrowDown");
    await enterAndGoBack(/\/traces\//, () => server.send(toRequest([run(15, "order 15")])));
    await becomes(() => page.locator(".trace-link").count(), 5);
    await becomes(() => texts(page, ".trace-link:focus"), ["order 12"]);
    await page.keyboard.press("j");
    assert.deepEqual(await texts(page, ".trace-link:focus"), ["order 11"]);
  });

  await t.step("Back returns to the timeline's tree", async () => {
    await server.send(toRequest(loopRun(2, 3)));
    await visit(`/traces/${traceId(2)}/timeline`);
    await page.getByRole("tree").focus();
    await page.keyboard.press("ArrowDown");
    await page.waitForURL(/span=/);
    await enterAndGoBack(/\/spans\//);
    await page.locator("[role=tree]:focus-within").waitFor();
  });

  await t.step("a new visit starts at the top", async () => {
    await visit("/?q=order");
    assert.equal(await page.locator(".trace-link:focus").count(), 0);
  });

  await t.step("on a phone the search field spans the page, above the content", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    const field = (await page.locator(".search .field").boundingBox())!;
    assert.ok(field.width > 280, `${field.width} px`);
    assert.ok(field.y + field.height <= (await page.locator("main").boundingBox())!.y);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
});
