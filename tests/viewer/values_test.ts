import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST } from "../support/browser.ts";
import { largeJson, nodeSpan, runSpan } from "../support/graph_runs.ts";
import { openGraphView } from "./graph_page.ts";

const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

Deno.test("reading a recorded value", BROWSER_TEST, async (t) => {
  await using view = await openGraphView({ permissions: ["clipboard-read", "clipboard-write"] });
  const { page, panel } = view;
  const value = panel.getByRole("group", { name: "Update" });
  const search = value.getByRole("searchbox").first();
  const current = value.locator("mark[aria-current]");
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  let trace = 0;
  async function show(update: string | object, values = {}) {
    const node = nodeSpan(++trace, 1, { values: { "nodestep.update": update, ...values } });
    await view.show(trace, [node, runSpan(trace)], "?view=update");
  }

  await t.step(
    "a tree folds, and copies a value or a path with large integers intact",
    async () => {
      await show('{"order": {"ship to": [{"id": 12345678901234567890}]}, "__proto__": "<b>x</b>"}');
      const row = value.locator(".json-row", { hasText: "12345678901234567890" });
      await row.getByRole("button", { name: "Copy path" }).click();
      assert.equal(await clipboard(), 'order["ship to"][0].id');
      await value.getByRole("button", { name: "Copy value" }).nth(2).click();
      assert.equal(await clipboard(), '{\n  "id": 12345678901234567890\n}');
      await value.getByText('"<b>x</b>"').waitFor();

      await value.getByRole("button", { name: /^order/ }).click();
      await row.waitFor({ state: "detached" });
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("Enter");
      assert.equal(await clipboard(), "<b>x</b>");
      await value.getByRole("button", { name: "Expand all" }).click();
      await row.waitFor();
      await assertAccessible(page);
    },
  );

  await t.step("Enter and Shift+Enter go from match to match, into what is folded", async () => {
    await show({ lamp: 1, deep: { text: "a Lamp (2) and a LAMP" }, other: 2 });
    await value.getByRole("button", { name: "Collapse all" }).click();
    await search.fill("lamp");
    const seen = [];
    for (const key of ["Enter", "Enter", "Enter", "Shift+Enter"]) {
      await search.press(key);
      seen.push(`${await value.getByRole("status").textContent()} ${await current.textContent()}`);
    }
    assert.deepEqual(seen, ["2 of 3 Lamp", "3 of 3 LAMP", "1 of 3 lamp", "3 of 3 LAMP"]);
    await assertAccessible(page);
    await search.fill("(2");
    await value.getByText("1 of 1").waitFor();
    await search.fill("absent");
    await value.getByText("No matches").waitFor();
  });

  await t.step("text that is not JSON shows as text, and says when it was cut", async () => {
    const cut = '{"messages": [{"content": "Where is';
    const truncated = {
      key: "nodestep.truncated",
      value: { arrayValue: { values: [{ stringValue: "nodestep.update" }] } },
    };
    const node = nodeSpan(++trace, 1, { values: { "nodestep.update": cut } });
    node.attributes.push(truncated);
    await view.show(trace, [node, runSpan(trace)], "?view=update");
    assert.equal(await value.locator(".json-tree").textContent(), cut);
    await value.getByText("the end is cut off").waitFor();
  });

  await t.step("messages are rows that open to Markdown, with a raw view", async () => {
    const text =
      "## Totals\n\n**Brno** &amp; <u>Graz</u> [x](javascript:alert(1))\n\n| a |\n|-|\n| 1 |";
    const call = { id: "c1", name: "run_sql", arguments: { sql: "SELECT 1" } };
    await show([
      { type: "human", content: "word ".repeat(100) },
      { type: "ai", content: null, tool_calls: [call] },
      { type: "tool", content: '{"rows": 3}', tool_call_id: "c1" },
      {
        role: "assistant",
        parts: [{ type: "reasoning", content: "Secret plan" }, { type: "text", content: text }],
      },
    ]);
    const previews = await value.locator(".message-preview").allTextContents();
    assert.deepEqual([previews[0].length, previews[1], previews[2]], [
      240,
      'run_sql(sql: "SELECT 1")',
      'run_sql → {"rows": 3}',
    ]);
    const answer = value.locator(".message").last();
    assert.match(previews[3], /Totals Brno &amp;/);
    await answer.locator("> summary").click();
    await answer.getByRole("heading", { name: "Totals" }).waitFor();
    assert.equal(await answer.locator(".markdown > p").textContent(), "Brno & <u>Graz</u> x");
    assert.deepEqual([await answer.locator("a, u").count(), await answer.locator("td").count()], [
      0,
      1,
    ]);
    assert.equal(await answer.getByText("Secret plan").isVisible(), false);
    await answer.locator(".message-reasoning > summary").click();
    await answer.getByText("Secret plan").waitFor();
    await assertAccessible(page);
    await answer.getByRole("button", { name: "Raw" }).click();
    assert.equal(await answer.locator(".message-body > .plain-text").textContent(), text);

    await search.fill("select");
    assert.equal(await current.textContent(), "SELECT");
    await value.getByRole("button", { name: "JSON" }).click();
    await value.getByText("tool_call_id", { exact: true }).waitFor();
  });

  await t.step("Markdown that comes with the page is formatted, and loads no parser", async () => {
    const answer = (content: string) => ({
      "nodestep.state.after": { answer: { type: "ai", content } },
    });
    await view.show(++trace, [nodeSpan(trace, 1), runSpan(trace, answer("It has **shipped**."))]);
    await view.drawn();
    assert.equal(await panel.locator(".markdown strong").textContent(), "shipped");
    const loaded = await page.evaluate(() => performance.getEntries().map(({ name }) => name));
    assert.deepEqual(loaded.filter((name) => name.includes("markdown")), []);
    await panel.getByRole("button", { name: "Raw" }).click();
    await panel.getByRole("button", { name: "Raw" }).click();
    await panel.locator(".markdown strong").waitFor();

    // The parser's time grows with the square of such marks.
    await view.show(++trace, [nodeSpan(trace, 1), runSpan(trace, answer("_a_ _".repeat(10_000)))]);
    assert.equal(await panel.locator(".message-body .plain-text").count(), 1);
  });

  await t.step("embedded images are drawn, and remote ones are not fetched", async () => {
    const image = (url: string) => ({ type: "image_url", image_url: { url } });
    const remote = "https://images.invalid/cat.png";
    const content = [
      image(PIXEL),
      image(remote),
      image("data:image/png;base64,…"),
      { type: "text", text: `![chart](${PIXEL}) and ![cat](${remote})` },
    ];
    await show({ avatar: PIXEL, messages: [{ role: "user", content }] });
    await value.locator(".message > summary").click();
    await value.getByText("cat, not loaded").waitFor();
    await page.waitForFunction(() =>
      Array.from(document.querySelectorAll<HTMLImageElement>(".value .media-image img"))
        .filter((image) => image.naturalWidth === 1).length === 3
    );
    await value.getByText("damaged or cut short").waitFor();
    assert.doesNotMatch(await value.innerText(), /iVBOR/);
    await assertAccessible(page);
  });

  await t.step("nothing is left out of 5 MB of JSON or of text", async () => {
    const json = largeJson(5_000_000);
    await show(json);
    await search.fill(`row ${json.rows.length - 1}`);
    await current.waitFor();
    const [mark, box] = [await current.boundingBox(), await value.boundingBox()];
    assert.ok(
      mark!.y > box!.y && mark!.y < box!.y + box!.height,
      "the match is scrolled into view",
    );
    await search.fill("");
    await value.getByRole("button", { name: "Expand all" }).click();
    await value.locator(".value-body").press("End");
    await value.getByText("the needle").waitFor();
    assert.ok(await value.locator(".json-row").count() < 500);

    await show(`${"A line of a long log.\n".repeat(230_000)}the needle`);
    await search.fill("needle");
    assert.equal(await current.textContent(), "needle");
  });

  await t.step("very deep nesting shows and searches", async () => {
    await show(`${"[".repeat(20_000)}"core"${"]".repeat(20_000)}`);
    await search.fill("core");
    assert.equal(await current.textContent(), "core");
  });
});
