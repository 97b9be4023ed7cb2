import assert from "node:assert/strict";
import { testInBothBrowsers } from "../support/both_browsers.ts";
import { nodeSpan, runSpan } from "../support/graph_runs.ts";
import { startServer } from "../support/server.ts";
import { toRequest, traceId } from "../support/spans.ts";

testInBothBrowsers("what is copied can be pasted", async (_, openTab) => {
  await using server = await startServer();
  const update = '{"ship to": {"id": 12345678901234567890, "city": "Zürich 🏔"}}';
  await server.send(
    toRequest([nodeSpan(1, 1, { values: { "nodestep.update": update } }), runSpan(1)]),
  );
  const page = await openTab(`${server.url}/traces/${traceId(1)}?view=update`);
  await page.click(".trace-header .notes button");

  async function pressWithControl(key: "a" | "v") {
    await page.keyboard.down("Control");
    await page.keyboard.press(key, { commands: [key === "a" ? "SelectAll" : "Paste"] });
    await page.keyboard.up("Control");
  }

  async function copied(label: string) {
    const button = (await page.waitForSelector(`button[aria-label="${label}"]`))!;
    const before = await button.evaluate(({ innerHTML }) => innerHTML);
    await button.focus();
    await page.keyboard.press("Enter");
    // The button shows how the copying went.
    await page.waitForFunction((button, before) => button.innerHTML !== before, {}, button, before);
    await page.focus("textarea");
    await pressWithControl("a");
    await pressWithControl("v");
    return await page.$eval("textarea", ({ value }) => value);
  }

  assert.equal(await copied("Copy the trace id"), traceId(1));
  assert.equal(await copied("Copy Update"), update);
  assert.equal(await copied("Copy path"), '["ship to"]');
  assert.equal(
    await copied("Copy value"),
    '{\n  "id": 12345678901234567890,\n  "city": "Zürich 🏔"\n}',
  );
});
