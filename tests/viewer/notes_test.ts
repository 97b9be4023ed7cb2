import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { loopRun } from "../support/graph_runs.ts";
import { JSON_TYPE, startServer } from "../support/server.ts";
import { spanId, toRequest, traceId } from "../support/spans.ts";
import { becomes, texts } from "./page_support.ts";

Deno.test("notes are hard to lose", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  await server.send(toRequest(loopRun(1, 3)));
  const api = `/api/v1/traces/${traceId(1)}/notes`;
  const timeline = `/traces/${traceId(1)}/timeline?span=${spanId(2)}`;
  const stored = async () => (await server.json(api)).notes.map(({ comment }) => comment);
  const shown = () => texts(page, ".trace-header .note-body p");
  const header = page.getByRole("group", { name: "Notes on this trace" });
  const pane = page.getByRole("group", { name: "Notes on this span" });
  const bin = header.getByRole("button", { name: "Delete note" }).first();
  const undo = header.getByRole("button", { name: "Undo" });
  const all = ["one", "two", "three"];
  for (const [at, comment] of all.entries()) {
    const body = JSON.stringify({ comment, createdAt: `2026-01-0${at + 1}T00:00:00Z` });
    await (await fetch(server.url + api, { method: "POST", headers: JSON_TYPE, body })).text();
  }
  await visit(timeline);

  await t.step("a double click deletes one note, however fast the server is", async () => {
    await bin.click();
    await becomes(shown, ["two", "three"]);
    const deletions = [];
    page.on("request", (request) => request.method() === "DELETE" && deletions.push(request));
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.evaluate(() => fetch("/health"));
    assert.equal(deletions.length, 0);
    assert.deepEqual(await stored(), ["two", "three"]);
  });

  await t.step("Undo brings back every deleted note, each in its place", async () => {
    await bin.click();
    await header.getByText("2 notes deleted.").waitFor();
    await undo.click();
    await becomes(shown, ["two", "three"]);
    await undo.click();
    await becomes(shown, all);
    assert.deepEqual(await stored(), all);
    assert.equal(await undo.count(), 0);
  });

  const comment = pane.getByLabel("Comment");
  const select = async (key: "j" | "k") => {
    await page.getByRole("tree").focus();
    await page.keyboard.press(key);
  };

  await t.step("a draft stays with its span, and does not take the focus", async () => {
    await pane.getByRole("button", { name: "Add note" }).click();
    await page.keyboard.type("half a\nthought");
    await pane.getByLabel("Score").pressSequentially("-0.50");
    await select("j");
    await comment.waitFor({ state: "detached" });
    await select("k");
    assert.equal(await comment.inputValue(), "half a\nthought");
    assert.equal(await page.locator(".note-form :focus").count(), 0);
    await assertAccessible(page);
  });

  await t.step("a draft survives Add note and a change of page, until it is saved", async () => {
    await pane.getByRole("button", { name: "Add note" }).click();
    await visit(`/traces/${traceId(1)}/spans/${spanId(2)}`);
    await pane.getByRole("button", { name: "Save note" }).click();
    await comment.waitFor({ state: "detached" });
    const note = (await server.json(api)).notes.at(-1);
    assert.deepEqual([note.comment, note.score, note.spanId], ["half a\nthought", -0.5, spanId(2)]);
    await visit(timeline);
    await pane.getByRole("button", { name: "Add note" }).click();
    assert.equal(await comment.inputValue(), "");
  });

  await t.step("a span's Undo is still there after a look at another span", async () => {
    await pane.getByRole("button", { name: "Delete note" }).click();
    await becomes(shown, all);
    await select("j");
    await pane.getByRole("button", { name: "Undo" }).waitFor({ state: "detached" });
    await select("k");
    await pane.getByRole("button", { name: "Undo" }).click();
    await becomes(stored, [...all, "half a\nthought"]);
  });
});
