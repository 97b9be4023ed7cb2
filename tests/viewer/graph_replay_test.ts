import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST } from "../support/browser.ts";
import { largeJson, loopRun, nodeSpan, runSpan } from "../support/graph_runs.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { eventually } from "../support/wait.ts";
import { openGraphView } from "./graph_page.ts";

Deno.test("replaying a run", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, button, atStep } = view;
  const stepInUrl = (step: number) => page.waitForURL(new RegExp(`step=${step}$`));
  await view.show(1, loopRun(1, 9));
  await view.drawn();

  await t.step("numbers the visited nodes and marks the edges taken so far", async () => {
    await atStep(9);
    assert.deepEqual(await page.locator(".node-badge").allTextContents(), ["×5", "×4"]);
    assert.deepEqual(await view.ids('.edge[data-phase="past"]'), [
      "START-think",
      "think-END",
      "think-act",
    ]);
    await button("First").click();
    await atStep(1);
    assert.deepEqual(await view.ids('.node[data-phase="current"]'), ["think"]);
    assert.deepEqual(await view.ids('.edge:not([data-phase="ahead"])'), ["START-think"]);
  });

  await t.step("the buttons move the step, which the URL and the back button keep", async () => {
    for (const [name, step] of [["Next", 2], ["Last", 9], ["Previous", 8]] as const) {
      await button(name).click();
      await Promise.all([atStep(step), stepInUrl(step)]);
    }
    await page.goBack();
    await atStep(9);
    await page.goBack();
    await atStep(2);
    await page.reload();
    await atStep(2);
    await view.drawn();
  });

  await t.step("the keys move the step, except while typing", async () => {
    const presses = [["ArrowRight", 3], ["ArrowLeft", 2], ["End", 9], ["Home", 1]] as const;
    for (const [key, step] of presses) {
      await page.keyboard.press(key);
      await atStep(step);
    }
    await view.panel.getByRole("link", { name: "Update" }).click();
    await view.panel.getByRole("searchbox").press("ArrowRight");
    assert.match(page.url(), /step=1&view=update$/);
  });

  await t.step("a node leads to its next visit, and a row or the slider to its step", async () => {
    await view.visit(`/traces/${traceId(1)}`);
    await view.node("act").click();
    await atStep(2);
    await view.node("act").press("Enter");
    await atStep(4);
    await page.locator(".step").nth(6).click();
    await atStep(7);
    await page.getByRole("slider").fill("5");
    await Promise.all([atStep(5), stepInUrl(5)]);
  });

  await t.step("a step outside the run is the nearest one", async () => {
    for (const [asked, shown] of [["99", 9], ["0", 1], ["x&view=y", 9]] as const) {
      await view.visit(`/traces/${traceId(1)}?step=${asked}`);
      await atStep(shown);
    }
  });

  await t.step("all of 2,000 steps can be reached", async () => {
    await view.show(2, loopRun(2, 2000));
    await atStep(2000);
    const row = (step: number) => page.locator(`.step[href$="step=${step}"]`);
    assert.ok(await page.locator(".step").count() < 200);
    const [box, list] = [
      await row(2000).boundingBox(),
      await page.locator(".step-list").boundingBox(),
    ];
    assert.ok(box!.y + box!.height <= list!.y + list!.height);
    await page.locator(".step-list").evaluate((list) => list.scrollTop = 1233 * 46);
    await row(1234).click();
    await atStep(1234);
    assert.equal(await view.panel.locator(".change-text").textContent(), "1233 → 1234");
    await assertAccessible(page);
  });

  await t.step("Replay starts over, takes a step each 1.2 s, and Space pauses it", async () => {
    await page.clock.install();
    await view.show(3, loopRun(3, 3));
    await page.clock.pauseAt(Date.now() + 60_000);
    const position = () => page.locator(".replay-position").textContent();
    await button("Replay").click();
    await button("Pause").waitFor();
    await page.clock.runFor(1100);
    assert.equal(await position(), "Step 1 of 3");
    await page.clock.runFor(200);
    assert.equal(await position(), "Step 2 of 3");
    await page.keyboard.press("Space");
    await page.clock.runFor(5000);
    assert.equal(await position(), "Step 2 of 3");
    await page.keyboard.press("Space");
    await page.clock.runFor(1400);
    await Promise.all([atStep(3), stepInUrl(3), button("Replay").waitFor()]);
  });
});

Deno.test("a run can be read and stepped through without scripts", BROWSER_TEST, async () => {
  await using view = await openGraphView({ javaScriptEnabled: false });
  const { page, panel } = view;
  await view.server.sendSample("nodestep/order.jsonl");
  await page.goto("/traces/c3fe082069d2f1f48da4e72357e88807");
  await view.button("Previous").click();
  await view.atStep(2);
  await panel.getByRole("link", { name: "State before" }).click();
  await panel.locator(".message > summary").first().click();
  await panel.locator(".message-body").getByText("Where is order A-1001?").waitFor();
});

Deno.test("without scripts, a long list says that it has more rows", BROWSER_TEST, async () => {
  await using view = await openGraphView({ javaScriptEnabled: false });
  await view.server.send(toRequest(loopRun(1, 100)));
  await view.page.goto(`/traces/${traceId(1)}?step=1`);
  assert.match(
    await view.page.locator(".step-list").ariaSnapshot(),
    /More rows show when scripts are on/,
  );
});

Deno.test(
  "a step with many calls lists the first and the failed, and all on request",
  BROWSER_TEST,
  async () => {
    await using view = await openGraphView();
    const calls = Array.from({ length: 300 }, (_, at) =>
      jsonSpan(1, at + 10, {
        parent: 2,
        status: at === 250 ? { code: 2, message: "No stock" } : {},
        values: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": `tool_${at}` },
      }));
    await view.show(1, [nodeSpan(1, 1), ...calls, runSpan(1)]);
    await view.panel.getByText("Tool error in tool_250").waitFor();
    const detail = await view.server.json(`/traces/${traceId(1)}/steps/${spanId(2)}`);
    assert.deepEqual([detail.calls.length, detail.callCount], [101, 300]);

    await view.button("Show all 300 calls").click();
    await eventually(async () => {
      await view.panel.locator(".step-body").evaluate((body) => body.scrollTop = body.scrollHeight);
      assert.match(await view.panel.locator(".call-title").last().textContent(), /tool_299/);
    });
  },
);

Deno.test(
  "a large final state is left out of the page, and loaded by it",
  BROWSER_TEST,
  async () => {
    await using view = await openGraphView();
    await view.show(1, [nodeSpan(1, 1), runSpan(1, { "nodestep.state.after": largeJson(1e6) })]);
    await view.atStep(1);
    const html = await (await fetch(view.page.url())).text();
    assert.ok(html.length < 200_000, `${html.length} characters`);
  },
);

Deno.test("a step that the server refuses shows the server's reason", BROWSER_TEST, async () => {
  await using view = await openGraphView();
  await view.show(1, loopRun(1, 5));
  await view.server.store.deleteTraces([traceId(1)]);
  await view.button("First").click();
  await view.panel.getByText(`There is no trace ${traceId(1)}.`).waitFor();
  const others = view.problems.splice(0).filter((problem) => !problem.includes("404"));
  assert.deepEqual(others, []);
});
