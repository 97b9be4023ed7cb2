import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, toProtobuf } from "../support/spans.ts";
import { assertFitsAPhone, becomes, failure, MARKUP, texts } from "./page_support.ts";

Deno.test("what a search leads to", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const says = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });
  const log = Array.from({ length: 30_000 }, (_, at) => `Line ${at} of the log is fine.`);
  log[20_000] = `${MARKUP} The Zu\u0308rich  parcel was lost.`;
  const turns = Array.from({ length: 60 }, (_, at) => says("user", `Turn ${at}`));
  turns[3] = says("assistant", "I promised a voucher.");
  turns[9] = says("user", "Where is my voucher now?");
  await server.send(toProtobuf([
    jsonSpan(1, 1, {
      values: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.call.result": { log: log.join("\n") },
      },
    }),
    jsonSpan(2, 1, { values: { "gen_ai.input.messages": turns }, ...failure("Timeout") }),
  ]));

  async function openHit(q: string) {
    await visit(`/?q=${encodeURIComponent(q)}`);
    await page.locator(".search-hit").click();
    const mark = page.getByRole("region", { name: "Search match" }).locator("mark");
    const { y, height } = (await mark.boundingBox())!;
    assert.ok(y > 0 && y + height < page.viewportSize()!.height, `the match is at ${y}`);
    return await mark.textContent();
  }

  await t.step("a hit deep in a long value opens a page that shows it", async () => {
    assert.equal(await openHit('text:"zürich parcel"'), "Zu\u0308rich  parcel");
    const [shown] = await texts(page, ".search-match");
    assert.match(shown, /^Found in gen_ai.tool.call.result at character 6\d\d,\d+ of 9/);
    assert.ok(shown.includes(`Line 19999 of the log is fine. ${MARKUP}`));
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("a hit among folded messages shows the message that was found", async () => {
    await page.setViewportSize({ width: 420, height: 800 });
    await openHit("text.prompt:voucher");
    assert.deepEqual(await texts(page, ".search-match p"), ["Where is my voucher now?"]);
  });

  await t.step("a misspelt filter is corrected with a click", async () => {
    const { message } = await (await fetch(`${server.url}/api/v1/traces?q=staus:failed`)).json();
    assert.match(message, /Did you mean status:failed\?/);
    await visit("/?q=eror:timeout");
    await page.getByText("Did you mean error:timeout?").waitFor();
    await page.getByRole("link", { name: "Correct the search" }).click();
    await becomes(() => page.locator("tbody tr").count(), 1);
  });
});
