import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { loopRun } from "../support/graph_runs.ts";
import { startServer } from "../support/server.ts";
import { spanId, toRequest, traceId } from "../support/spans.ts";
import { assertFitsAPhone, becomes, MARKUP, run, texts } from "./page_support.ts";

const path = (trace: number, rest = "") => `/traces/${traceId(trace)}${rest}`;
const inThread = (thread: string) => ({ "nodestep.thread_id": thread });

Deno.test("what a reader can do with traces", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const link = (name: string) => page.getByRole("link", { name, exact: true });
  const compared = async () => {
    await page.waitForURL(/\/compare/);
    const { searchParams } = new URL(page.url());
    return [searchParams.get("a"), searchParams.get("b")];
  };

  await t.step("a note on the trace or a span shows at once, and on every view", async () => {
    await server.send(toRequest(loopRun(1, 3)));
    await visit(path(1, `/timeline?span=${spanId(2)}`));
    assert.equal(await page.locator(".note-list").count(), 0);
    for (const [subject, comment] of [["trace", MARKUP], ["span", "Too slow"]]) {
      const notes = page.getByRole("group", { name: `Notes on this ${subject}` });
      await notes.getByRole("button", { name: "Add note" }).click();
      await notes.getByLabel("Comment").fill(comment);
      if (subject === "span") await assertAccessible(page);
      await notes.getByRole("button", { name: "Save note" }).click();
      await notes.locator(".note", { hasText: comment }).waitFor();
    }
    for (const view of ["", `/spans/${spanId(2)}`]) {
      await visit(path(1, view));
      assert.deepEqual(await texts(page, ".trace-header .note-body p"), [MARKUP, "Too slow"]);
      await assertFitsAPhone(page);
    }
    assert.deepEqual(await texts(page, ".span-details .note-body p"), ["Too slow"]);
    await page.locator(".span-details .note").getByRole("button").click();
    await becomes(() => texts(page, ".note-body p"), [MARKUP]);
    await visit(path(1, `/spans/${spanId(2)}`));
    assert.deepEqual(await texts(page, ".note-body p"), [MARKUP]);
  });

  await t.step("two runs picked on the list, across a search, are compared", async () => {
    await server.send(toRequest([run(2, "apples"), run(3, "pears"), run(4, "plums")]));
    await visit("/");
    const box = (trace: number) => page.locator(`#trace-${traceId(trace)}`).getByRole("checkbox");
    await box(2).check();
    await box(3).check();
    await assertAccessible(page);
    await assertFitsAPhone(page);
    await page.locator("[name=q]").fill("plums");
    await becomes(() => texts(page, ".trace-link"), ["plums"]);
    await box(4).check();
    await link("Compare").click();
    assert.deepEqual(await compared(), [traceId(2), traceId(4)]);
  });

  await t.step("a trace leads to the picker, and an edit to the run that it edits", async () => {
    await visit(path(2, "/timeline"));
    assert.equal(await page.locator(".compare-edited").count(), 0);
    await link("Compare").click();
    assert.deepEqual(await compared(), [traceId(2), null]);
    await server.sendSample("nodestep/edited.jsonl");
    const [edit, original] = (await server.json("/api/v1/traces?q=thread:th-c04e")).traces;
    for (const from of [`/traces/${edit.traceId}/timeline`, "/threads/th-c04e"]) {
      await visit(from);
      await link("Compare with the run this one edits").click();
      assert.deepEqual(await compared(), [original.traceId, edit.traceId]);
    }
  });

  await t.step("Delete asks, then removes a trace, a thread or a search's results", async () => {
    const runs = [10, 11, 12, 13, 14].map((n) => run(n, `doomed ${n}`, inThread(`a/${n >> 1}`)));
    await server.send(toRequest(runs));
    await visit("/");
    assert.equal(await link("Delete").count(), 0);
    for (
      const [from, button, left] of [
        [path(14, "/timeline"), "Delete 1 trace", 4],
        ["/threads/a%2F6", "Delete 2 traces", 2],
        ["/?q=doomed", "Delete 2 traces", 0],
      ] as const
    ) {
      await visit(from);
      await link("Delete").click();
      await page.getByRole("button", { name: button }).click();
      await page.waitForURL(`${server.url}/`);
      assert.equal((await server.json("/api/v1/traces?q=doomed")).traces.length, left);
    }
  });

  await t.step("every view of a finished trace says when it is deleted elsewhere", async () => {
    for (const [at, view] of ["", "/timeline", `/spans/${spanId(2)}`].entries()) {
      await server.send(toRequest(loopRun(120 + at, 2)));
      await visit(path(120 + at, view));
      await server.store.deleteTraces([traceId(120 + at)]);
      await page.getByText("This trace has been deleted.").waitFor();
      assert.equal(await link("Download").count(), 0);
    }
    await assertAccessible(page);
  });

  await t.step("a thread loses a deleted run, and says when the last has gone", async () => {
    await server.send(toRequest([30, 31, 32].map((n) => run(n, `turn ${n}`, inThread("t")))));
    await visit("/threads/t");
    await server.store.deleteTraces([traceId(30)]);
    await becomes(() => texts(page, ".turn-question"), ["turn 31", "turn 32"]);
    await server.store.deleteTraces([traceId(31)]);
    await becomes(() => texts(page, ".turn-question"), ["turn 32"]);
    await server.store.deleteTraces([traceId(32)]);
    await page.getByText("This thread has been deleted.").waitFor();
  });

  await t.step("an open server has no Sign out", async () => {
    assert.equal(await page.getByRole("button", { name: "Sign out" }).count(), 0);
  });
});
