import assert from "node:assert/strict";
import { BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "../support/spans.ts";
import { becomes, failure, texts } from "./page_support.ts";

Deno.test("a timeline of 50,000 spans", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const selected = page.locator("[aria-selected=true]");
  const address = `/traces/${traceId(1)}/timeline`;
  // The first 10,000 are each inside the one before.
  await server.send(toProtobuf(Array.from({ length: 50_000 }, (_, at) =>
    jsonSpan(1, at + 1, {
      parent: at < 10_000 ? at : 1,
      ...at + 1 === 43_210 && failure("needle"),
    }))));

  async function isOnScreen(name: string) {
    const box = await page.getByRole("tree").getByText(name, { exact: true }).boundingBox();
    return box!.y > 200 && box!.y + box!.height <= 900;
  }

  await t.step("draws few rows, and reaches the last by scrolling", async () => {
    await visit(`${address}?span=${spanId(1)}`);
    await page.locator(".span-scroller").evaluate((tree) => tree.scrollTop = tree.scrollHeight);
    assert.ok(await isOnScreen("span 50000"));
    assert.ok(await page.getByRole("treeitem").count() < 100);
  });

  await t.step("jumps to its one error and filters all of its spans", async () => {
    await page.keyboard.press("e");
    await becomes(() => texts(page, ".span-pane h2"), ["span 43210"]);
    assert.ok(await isOnScreen("span 43210"));
    await page.getByLabel("Filter spans").fill("49999");
    await becomes(() => texts(page, ".span-name"), ["span 1", "span 49999"]);
  });

  await t.step("opens on a linked span, however deep it lies", async () => {
    await visit(`${address}?span=${spanId(9_999)}`);
    await becomes(() => isOnScreen("span 9999"), true);
    assert.deepEqual(await selected.locator(".span-level").allTextContents(), ["level 9999"]);
  });

  await t.step("stays at its end as spans arrive, for a reader who is there", async () => {
    await page.getByRole("tree").press("End");
    await becomes(() => isOnScreen("span 50000"), true);
    await server.send(
      toProtobuf(Array.from({ length: 200 }, (_, at) => jsonSpan(1, 50_001 + at, { parent: 1 }))),
    );
    await becomes(() => isOnScreen("span 50200"), true);
  });

  await t.step("pages without a script", async () => {
    await using plain = await openBrowser(server.url, { javaScriptEnabled: false });
    await plain.page.goto(address);
    await plain.page.getByText("Later spans").click();
    await becomes(async () => (await texts(plain.page, ".span-name"))[0], "span 43241");
    await plain.page.getByRole("tree").getByText("span 43245").click();
    await becomes(() => texts(plain.page, ".span-page h2"), ["span 43245"]);
  });
});
