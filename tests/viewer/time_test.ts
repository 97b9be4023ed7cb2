import assert from "node:assert/strict";
import { BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { texts } from "./page_support.ts";

function startingAt(trace: number, iso: string) {
  const time = String(BigInt(Date.parse(iso)) * 1_000_000n);
  const values = { "gen_ai.conversation.id": `thread-${trace}` };
  return jsonSpan(trace, 1, { startTimeUnixNano: time, endTimeUnixNano: time, values });
}

Deno.test("times are the reader's own, with UTC on hover", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await server.send(
    toRequest([startingAt(1, "2026-01-15T02:00:05.250Z"), startingAt(2, "2026-07-15T09:00:00Z")]),
  );
  await using browser = await openBrowser(server.url, { timezoneId: "America/New_York" });
  const { page, visit } = browser;
  const winter = "2026-01-14 21:00:05 EST";

  await t.step("each has the offset of its own day", async () => {
    await visit("/");
    assert.deepEqual(await texts(page, "time"), ["2026-07-15 05:00:00 EDT", winter]);
  });

  await t.step("on every page, whether or not an island draws them", async () => {
    const trace = `/traces/${traceId(1)}`;
    for (const path of [`${trace}/timeline`, `${trace}/spans/${spanId(1)}`, "/threads/thread-1"]) {
      await visit(path);
      const time = page.locator("time").first();
      assert.equal(await time.textContent(), winter, path);
      assert.equal(await time.getAttribute("title"), "2026-01-15 02:00:05.250 UTC");
    }
  });

  await t.step("without a script they say that they are in UTC", async () => {
    await using plain = await openBrowser(server.url, { javaScriptEnabled: false });
    await plain.page.setViewportSize({ width: 420, height: 800 });
    await plain.page.goto("/");
    assert.equal(await plain.page.locator("time").last().innerText(), "2026-01-15 02:00:05 UTC");
  });
});
