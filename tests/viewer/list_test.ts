import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { SAMPLES } from "../support/samples.ts";
import { JSON_TYPE, startServer } from "../support/server.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import {
  assertFitsAPhone,
  assertLittleScript,
  becomes,
  MARKUP,
  modelCall,
  run,
  texts,
} from "./page_support.ts";

const EXPECTED = JSON.parse(Deno.readTextFileSync(new URL("nodestep/expected.json", SAMPLES)));

Deno.test("the trace list", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const cell = (id: string, column: string) => texts(page, `#trace-${id} .trace-${column}`);

  await t.step("shows how to send a first trace, and then that trace", async () => {
    await visit("/");
    await assertLittleScript(page);
    await assertAccessible(page);
    await assertFitsAPhone(page);
    const command = (await page.locator(".first-trace pre").last().textContent())!;
    const [, url, body] = /^curl (\S+) .* -d '(.*)'$/s.exec(command)!;
    assert.equal(url, `${server.url}/v1/traces`);
    const sent = body.replaceAll("'$(date +%s)'", "1700000000");
    assert.equal(
      await (await fetch(url, { method: "POST", headers: JSON_TYPE, body: sent })).text(),
      "{}",
    );
    await becomes(() => texts(page, ".trace-link"), ["Hello"]);
  });

  await t.step("shows each sample's input, thread, status, labels and tokens", async () => {
    for (const file of Object.keys(EXPECTED)) await server.sendSample(`nodestep/${file}`);
    await visit("/");
    for (const [id, row] of Object.values(EXPECTED).flatMap((file) => Object.entries(file))) {
      assert.deepEqual(await cell(id, "link"), [row.input]);
      assert.deepEqual(await cell(id, "thread"), [row.thread]);
      assert.deepEqual(await cell(id, "status"), [row.status]);
      assert.deepEqual(await texts(page, `#trace-${id} .run-label`), row.labels);
      const tokens = row.inputTokens ? `${row.inputTokens} in ${row.outputTokens} out` : "-";
      assert.equal((await cell(id, "tokens"))[0].replace("≥ ", ""), tokens);
    }
    assert.deepEqual(await texts(page, ".trace-error"), ["ValueError: no order A-9999", "1 error"]);
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("says when a cost is partial or unknown", async () => {
    const priced = { values: modelCall("gpt-4o-mini", 1_000_000, 0) };
    const unpriced = { values: modelCall("house-model", 10, 5) };
    await server.send(toRequest([
      jsonSpan(11, 1, priced),
      jsonSpan(12, 1, priced),
      jsonSpan(12, 2, { parent: 1, ...unpriced }),
      jsonSpan(13, 1, unpriced),
      jsonSpan(14, 1),
    ]));
    await becomes(
      () => Promise.all([11, 12, 13, 14].map((trace) => cell(traceId(trace), "cost"))),
      [["$0.15"], ["≥ $0.15 partial"], ["unknown"], ["-"]],
    );
  });

  await t.step("cuts an input at 80 characters, keeps it whole on hover, and as text", async () => {
    const input = `${MARKUP} ${"word ".repeat(30)}end`;
    await server.send(toRequest([run(20, input, { "nodestep.thread_id": MARKUP })]));
    await visit("/");
    const link = page.locator(`#trace-${traceId(20)} .trace-link`);
    assert.equal(await link.textContent(), `${input.slice(0, 79).trimEnd()}…`);
    assert.equal(await link.getAttribute("title"), input);
    assert.equal(await page.locator("#injected").count(), 0);
  });

  await t.step("searches as you type, in the address, and back again", async () => {
    const all = await texts(page, ".trace-link");
    await page.keyboard.press("/");
    await page.keyboard.type("refund failed");
    await becomes(() => texts(page, ".trace-link"), ["Refund order A-9999."]);
    await becomes(() => page.url(), `${server.url}/?q=refund+failed`);
    await page.keyboard.type(" nothing");
    await page.getByText("No trace matches this search").waitFor();
    await page.goBack();
    await becomes(() => texts(page, ".trace-link"), all);
    assert.equal(await page.locator("[name=q]").inputValue(), "");
  });

  await t.step("waits for an input method to finish composing", async () => {
    await server.send(toRequest([run(21, "注文はどこですか")]));
    await page.clock.install();
    await visit("/");
    await page.locator("[name=q]").focus();
    const input = await browser.context.newCDPSession(page);
    await input.send("Input.imeSetComposition", {
      text: "ちゅ",
      selectionStart: 2,
      selectionEnd: 2,
    });
    await page.clock.fastForward(5000);
    await server.send(toRequest([run(22, "Arrives meanwhile")]));
    await page.getByText("Arrives meanwhile").waitFor();
    assert.equal(page.url(), `${server.url}/`);
    assert.equal(await page.locator("[name=q]").inputValue(), "ちゅ");
    await input.send("Input.insertText", { text: "注文" });
    await becomes(() => texts(page, ".trace-link"), ["注文はどこですか"]);
  });

  await t.step("explains a search that it cannot read, and recovers", async () => {
    await page.locator("[name=q]").fill("status:nonsense");
    await page.getByRole("alert").getByText("nonsense").waitFor();
    await page.locator("[name=q]").fill("A-9999");
    await becomes(() => texts(page, "[role=alert], .trace-link"), ["Refund order A-9999."]);
  });

  await t.step("is walked and opened with the keyboard", async () => {
    await visit("/?q=th-c04e");
    for (const key of ["j", "ArrowDown", "ArrowDown", "k"]) await page.keyboard.press(key);
    await page.keyboard.press("Enter");
    await becomes(() => texts(page, ".trace-title h1"), ["Show sales by store."]);
  });
});
