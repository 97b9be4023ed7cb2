import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import type { Page, Route } from "playwright-core";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { exported, lines } from "../support/files.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { jsonSpan, toProtobuf, toRequest, traceId } from "../support/spans.ts";

const run = (trace: number) => lines(toRequest([jsonSpan(trace, 1, { name: `run ${trace}` })]));
const card = (page: Page) => page.getByRole("region", { name: "Import" });

async function choose(page: Page, name: string, content: string) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Import", exact: true }).click();
  await (await chooser).setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
}

Deno.test("a dropped folder is imported, and its problems are shown", BROWSER_TEST, async () => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  using folder = tempFolder();
  const { page } = browser;
  const root = `${folder.path}/runs`;
  await Deno.mkdir(`${root}/inner`, { recursive: true });
  await Deno.writeTextFile(`${root}/<b>.jsonl`, `${run(1)}${run(9).slice(0, 50)}`);
  await Deno.writeTextFile(`${root}/README.md`, "# Runs");
  await Deno.writeFile(`${root}/inner/two`, gzipSync(toProtobuf([jsonSpan(2, 1)])));
  await browser.visit("/");

  // Only the browser's own drag has folder entries.
  const session = await browser.context.newCDPSession(page);
  const data = { items: [], files: [root], dragOperationsMask: 1 };
  const drag = (type: "dragEnter" | "dragOver" | "drop") =>
    session.send("Input.dispatchDragEvent", { type, x: 700, y: 600, data });
  await drag("dragEnter");
  await drag("dragOver");
  await page.getByText("Drop to import").waitFor();
  await drag("drop");

  await card(page).getByText("Imported 2 spans from 2 files, with 1 problem.").waitFor();
  assert.equal(await page.getByText("Drop to import").count(), 0);
  assert.match(
    await card(page).innerText(),
    /runs\/<b>.jsonl\s+Line 2\s+the JSON that starts here is cut short\s+Skipped 1 file .*README.md/,
  );
  await page.getByRole("table").getByText("run 1").first().waitFor();
  await assertAccessible(page);
  await card(page).getByRole("button", { name: "Close" }).click();
  await card(page).waitFor({ state: "detached" });
});

Deno.test(
  "a chosen file is sent again after a 503, and links to its trace",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await page.route("**/api/v1/import?*", (route) => route.fulfill({ status: 503 }), { times: 1 });
    await browser.visit("/");
    await choose(page, "run.jsonl", run(1));
    await card(page).getByRole("link", { name: "Open the trace" }).click();
    await page.waitForURL(new RegExp(`/traces/${traceId(1)}`));
    assert.match(browser.problems.splice(0).join("\n"), /^[^\n]*503[^\n]*$/);
  },
);

Deno.test("an import can be stopped", BROWSER_TEST, async () => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  await page.route("**/api/v1/import?*", () => {});
  await browser.visit("/");
  const sent = page.waitForRequest(/import/);
  await choose(page, "run.jsonl", run(1));
  await sent;
  await card(page).getByRole("progressbar").waitFor();
  const aborted = page.waitForEvent("requestfailed", (request) => /import/.test(request.url()));
  await card(page).getByRole("button", { name: "Stop" }).click();
  await aborted;
  await card(page).getByText("Stopped.").waitFor();
});

Deno.test("an import is never interrupted silently", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, context } = browser;
  await server.send(toProtobuf([jsonSpan(1, 1, { name: "stored" })]));
  await browser.visit("/");
  async function beginImport(trace: number) {
    const held = Promise.withResolvers<Route>();
    await page.route("**/api/v1/import?*", held.resolve, { times: 1 });
    await choose(page, "run.jsonl", run(trace));
    await card(page).getByText("links open in a new tab").waitFor();
    return await held.promise;
  }

  await t.step("a row opens in a new tab, and the import goes on", async () => {
    const upload = await beginImport(2);
    const opened = context.waitForEvent("page");
    await page.getByRole("link", { name: "stored" }).click();
    await (await opened).getByRole("heading", { name: "stored", level: 1 }).waitFor();
    await upload.continue();
    await card(page).getByText("Imported 1 span").waitFor();
    await page.getByRole("link", { name: "stored" }).click();
    await page.waitForURL(/\/traces\//);
  });

  await t.step("a reload asks first, and the page then says what became of it", async () => {
    await browser.visit("/");
    await beginImport(3);
    const asked: string[] = [];
    page.on("dialog", (dialog) => asked.push(dialog.type()) && dialog.accept());
    await page.reload();
    assert.deepEqual(asked, ["beforeunload"]);
    await card(page).getByText("The import stopped when this page was left.").waitFor();
    await card(page).getByText("0 of 1 file had been sent").waitFor();
    await assertAccessible(page);
    await card(page).getByRole("button", { name: "Close" }).click();
    await browser.visit("/");
    assert.equal(await card(page).count(), 0);
  });
});

Deno.test("Download saves the search, trace or thread that is shown", BROWSER_TEST, async () => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  const values = { "gen_ai.conversation.id": "a/b" };
  await server.send(toProtobuf([jsonSpan(1, 1, { values, name: "wanted" }), jsonSpan(2, 2)]));
  const expected = await exported(server.url, `trace=${traceId(1)}`);
  for (
    const [path, name] of [
      ["/?q=wanted", "traces-wanted.jsonl"],
      [`/traces/${traceId(1)}/timeline`, `trace-${traceId(1)}.jsonl`],
      ["/threads/a%2Fb", "thread-a-b.jsonl"],
    ]
  ) {
    await browser.visit(path);
    const started = page.waitForEvent("download");
    await page.getByRole("link", { name: "Download", exact: true }).click();
    const download = await started;
    assert.equal(download.suggestedFilename(), name);
    assert.equal(await Deno.readTextFile(await download.path()), expected);
  }
});
