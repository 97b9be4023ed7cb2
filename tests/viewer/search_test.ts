import { setTimeout as delay } from "node:timers/promises";
import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";

Deno.test(
  "the search field teaches its syntax, and a hit leads to its span",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    const result = `${"前".repeat(60)}<b>Quokka</b> is out of stock`;
    await server.send(toRequest([
      jsonSpan(1, 1),
      jsonSpan(1, 2, { parent: 1, values: { "gen_ai.tool.call.result": { result } } }),
      jsonSpan(2, 3, { status: { code: 2 } }),
    ]));
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    const field = page.getByRole("searchbox");
    const help = page.locator(".search-help");
    await browser.visit("/");

    await field.click();
    await help.waitFor();
    await assertAccessible(page);
    await help.getByRole("button", { name: /^text:/ }).click();
    await page.locator("mark", { hasText: "out of stock" }).waitFor();
    await page.keyboard.type("<b>quokka");
    assert.equal(await field.inputValue(), 'text:"<b>quokka"');
    await page.locator("mark", { hasText: "<b>Quokka" }).waitFor();
    await assertAccessible(page);

    await field.fill("span -sta");
    await help.waitFor();
    await page.keyboard.press("Escape");
    await help.waitFor({ state: "detached" });
    await page.keyboard.type("t");
    await help.waitFor();
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    assert.equal(await field.inputValue(), "span -status:failed");
    await page.getByText("1 trace matching “span -status:failed”").waitFor();

    await field.fill("quokka");
    await page.getByRole("link", { name: "Search inside messages" }).click();
    await page.waitForURL("**/?q=text%3Aquokka");
    await page.setViewportSize({ width: 420, height: 800 });
    const mark = (await page.locator("mark").boundingBox())!;
    assert.ok(mark.width > 30 && mark.x + mark.width < 420);
    await page.locator("mark").click();
    await page.waitForURL(`**/traces/${traceId(1)}/spans/${spanId(2)}?*`);
  },
);

Deno.test(
  "a long search shows its newest hits, can be stopped, and goes on to its end",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    const spans = Array.from(
      { length: 600 },
      (_, at) => jsonSpan(at + 1, at + 1, { name: `Run ${at + 1}.` }),
    );
    await server.send(toRequest(spans));
    let isOpen = false;
    const scan = server.store.scan.bind(server.store);
    // A store so large that the search takes its time over the oldest hundred.
    server.store.scan = async function* (options) {
      let reached = options.after;
      for await (const { matches, searched } of scan(options)) {
        for (const match of matches) {
          while (match.row.name === "Run 100." && !isOpen) {
            await delay(20, undefined, { signal: options.signal });
            yield { matches: [], reached, searched };
          }
          yield { matches: [match], reached: reached = match.position, searched };
        }
      }
      yield { matches: [], reached: null, searched: 1 };
    };
    await using browser = await openBrowser(server.url);
    const { page } = browser;

    await browser.visit("/?q=00.");
    await page.getByText("5 traces so far").waitFor();
    await page.getByRole("button", { name: "Stop searching" }).click();
    await page.getByRole("button", { name: "Search on" }).click();
    isOpen = true;
    await page.getByText("6 traces matching").waitFor();
    assert.deepEqual(
      await page.locator(".trace-link").allInnerTexts(),
      [6, 5, 4, 3, 2, 1].map((hundreds) => `Run ${hundreds}00.`),
    );

    await server.send(toRequest([jsonSpan(700, 700, { name: "Run 700." })]));
    await page.getByText("7 traces matching").waitFor();
  },
);
