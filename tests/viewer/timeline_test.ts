import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { readSample } from "../support/samples.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import {
  assertFitsAPhone,
  assertLittleScript,
  becomes,
  failure,
  figures,
  MARKUP,
  modelCall,
  texts,
} from "./page_support.ts";

Deno.test("the timeline", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const names = () => texts(page, ".span-name");
  const shown = async () => (await texts(page, ".span-pane h2"))[0];
  const row = (span: number) => page.locator(`#span-${spanId(span)}`);
  const query = (name: string) => new URL(page.url()).searchParams.get(name);
  async function press(...keys: string[]) {
    for (const key of keys) await page.keyboard.press(key);
  }
  async function visitSample(file: string) {
    await server.sendSample(file);
    await visit(`/traces/${readSample(file)[0].traceId}/timeline`);
  }
  await server.send(toRequest([
    jsonSpan(1, 1, { name: "root", start: 0, endTimeUnixNano: "1790000000100000000" }),
    jsonSpan(1, 2, { name: "plan", parent: 1, start: 10 }),
    jsonSpan(1, 3, { name: "ask", parent: 2, start: 11, values: modelCall("gpt-4o-mini", 12, 3) }),
    jsonSpan(1, 4, { name: "fetch", parent: 2, start: 20, ...failure("timed out") }),
    jsonSpan(1, 5, { name: "act", parent: 1, start: 50 }),
    jsonSpan(1, 6, { name: "save", parent: 5, start: 60, ...failure("disk full") }),
  ]));
  const ALL = ["root", "plan", "ask", "fetch", "act", "save"];
  const open = (view = `span=${spanId(1)}`) => visit(`/traces/${traceId(1)}/timeline?${view}`);

  await t.step("shows the answer, and a sub-agent with its input under its tool", async () => {
    await visitSample("nodestep/subagent.jsonl");
    assert.deepEqual(await texts(page, ".outcome-text"), ["Yes, you have 30 days."]);
    assert.equal((await figures(page, ".trace-header")).Tokens, "540 in 69 out");
    const [nested] = await texts(page, '[aria-level="4"] .span-text');
    assert.match(nested, /^nodestep\.graph researcher What is the return window/);
    assert.equal((await names()).length, 14);
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("opens a long answer as Markdown, on under 50 KB of gzipped script", async () => {
    const answer = {
      "nodestep.status": "completed",
      "nodestep.state.after": {
        final_text: `# Done\n\n**All** of it: data:image/png;base64,${"AAAA".repeat(40)}`,
      },
    };
    await server.send(toRequest([jsonSpan(4, 1, { values: answer })]));
    await visit(`/traces/${traceId(4)}/timeline`);
    assert.deepEqual(await texts(page, ".outcome-text"), ["Done All of it: (image)"]);
    await page.locator(".outcome summary").click();
    await page.locator(".outcome-whole strong", { hasText: "All" }).waitFor();
    assert.deepEqual(await texts(page, ".outcome-whole p"), ["All of it: (image)"]);
    await assertAccessible(page);
    await assertLittleScript(page);
  });

  await t.step("opens a failed run on the cause of its failure", async () => {
    await visitSample("nodestep/failed.jsonl");
    assert.deepEqual(await texts(page, ".outcome-text"), ["ValueError: no order A-9999"]);
    assert.equal(await shown(), "execute_tool refund_order");
    await assertAccessible(page);
  });

  await t.step("shows orphans at the top level, a cycle once, and names as text", async () => {
    await server.send(toRequest([
      jsonSpan(2, 1, { name: MARKUP, parent: 99 }),
      jsonSpan(2, 2, { parent: 3 }),
      jsonSpan(2, 3, { parent: 2 }),
      jsonSpan(2, 4, { parent: 4, startTimeUnixNano: "0" }),
    ]));
    await visit(`/traces/${traceId(2)}/timeline`);
    assert.deepEqual(await texts(page, '[aria-level="1"] .span-name'), [
      MARKUP,
      "span 2",
      "span 4",
    ]);
    assert.deepEqual(await texts(page, '[aria-level="2"] .span-name'), ["span 3"]);
    assert.deepEqual(await texts(page, ".trace-header .run-label"), ["root span missing"]);
    assert.match((await texts(page, ".tick"))[1], / ms$/);
    assert.equal(await page.locator("#injected").count(), 0);
  });

  await t.step("shows a span beside the tree without a page load, in the address", async () => {
    await open();
    await page.evaluate(() => document.body.dataset.same = "page");
    await row(3).click();
    await becomes(shown, "ask");
    assert.equal(query("span"), spanId(3));
    await page.goBack();
    await becomes(shown, "root");
    assert.equal(await page.locator("body").getAttribute("data-same"), "page");
  });

  await t.step("folds, and says what a fold hides", async () => {
    await row(2).locator(".span-fold").click();
    await becomes(names, ["root", "plan", "act", "save"]);
    assert.deepEqual(await texts(page, ".span-row .badge"), ["+2", "1 failed"]);
    await page.getByRole("button", { name: "Fold all", exact: true }).click();
    await becomes(names, ["root", "plan", "act"]);
    await page.getByRole("button", { name: "Unfold all" }).click();
    await becomes(names, ALL);
  });

  await t.step("goes from error to error, through folds and filters", async () => {
    await page.getByRole("button", { name: "Fold all", exact: true }).click();
    await page.getByRole("button", { name: "Next error" }).click();
    await becomes(() => texts(page, "[aria-selected=true] .span-name"), ["fetch"]);
    await page.getByLabel("Filter spans").fill("plan");
    await page.getByRole("button", { name: "Next error" }).click();
    await becomes(shown, "save");
    assert.equal(await page.getByLabel("Filter spans").inputValue(), "");
    await press("e");
    await becomes(shown, "fetch");
  });

  await t.step("filters by text and kind, keeps the ancestors, and reloads the same", async () => {
    await press("f");
    await page.keyboard.type("DISK");
    await becomes(names, ["root", "act", "save"]);
    await press("Enter");
    await becomes(() => [query("filter"), query("span")], ["DISK", spanId(6)]);
    await visit(page.url());
    assert.deepEqual([await names(), await shown()], [["root", "act", "save"], "save"]);
    await page.getByLabel("Kind of span").selectOption("model");
    await page.getByRole("button", { name: "Show all spans" }).waitFor();
    await page.getByLabel("Filter spans").fill("");
    await becomes(names, ["root", "plan", "ask"]);
  });

  await t.step("is walked with the keyboard", async () => {
    await open();
    await page.getByRole("tree").focus();
    await press("ArrowDown", "ArrowLeft", "ArrowDown");
    await becomes(shown, "act");
    await press("ArrowUp", "ArrowRight", "ArrowRight", "j");
    await becomes(shown, "fetch");
    await press("?");
    await page.getByRole("heading", { name: "Keyboard shortcuts" }).waitFor();
    await assertAccessible(page);
    await press("Escape", "End", "Enter");
    await page.waitForURL(`**/spans/${spanId(6)}`);
  });

  await t.step("zooms by dragging, keys and the wheel", async () => {
    const bar = (span: number) =>
      row(span).locator(".span-bar").evaluateAll((bars) =>
        bars.map(({ style }) => [style.left, style.width]).flat()
      );
    await open("zoom=50000000-70000000");
    assert.deepEqual([await bar(6), await bar(3)], [["50%", "5%"], []]);
    await press("0");
    await becomes(() => bar(6), ["60%", "1%"]);

    const { x, y, width } = (await page.locator(".ruler").boundingBox())!;
    await page.mouse.move(x + width * 0.1, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.3, y + 5);
    await page.mouse.up();
    const zoom = () => query("zoom")?.split("-").map((ns) => Math.round(Number(ns) / 1e7));
    await becomes(zoom, [1, 3]);
    await page.keyboard.down("Shift");
    await page.mouse.wheel(0, width);
    await page.keyboard.up("Shift");
    await becomes(zoom, [3, 5]);
    await row(5).dblclick();
    await becomes(() => bar(5), ["4.545%", "90.909%"]);
  });

  await t.step("follows a live trace, and keeps the selected span", async () => {
    const run = { "nodestep.input": '"Where is it?"' };
    const announced = [jsonSpan(3, 1, { values: run }), jsonSpan(3, 2, { parent: 1 })];
    await server.send(toRequest(announced), "/v1/traces/open");
    await visit(`/traces/${traceId(3)}/timeline?span=${spanId(2)}`);
    assert.deepEqual(await texts(page, ".span-row .span-duration"), ["running", "running"]);
    await assertAccessible(page);
    await server.send(toRequest([
      jsonSpan(3, 2, { parent: 1, values: { rows: 7 } }),
      jsonSpan(3, 3, { parent: 1 }),
      jsonSpan(3, 1, { values: { ...run, "nodestep.status": "completed" } }),
    ]));
    await becomes(() => texts(page, ".trace-title .badge"), ["Completed"]);
    assert.deepEqual(await names(), ["span 1", "span 2", "span 3"]);
    await page.locator(".span-pane .attribute", { hasText: "rows 7" }).waitFor();
    await server.store.deleteTraces([traceId(3)]);
    await page.getByText("This trace has been deleted.").waitFor();
  });
});
