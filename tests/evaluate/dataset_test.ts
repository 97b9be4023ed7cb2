import assert from "node:assert/strict";
import { reactGraph } from "../../examples/react_graph.ts";
import { ScriptedModel } from "../../examples/scripted_model.ts";
import { currentTrace, flushTraces, instrument, withSpan } from "../../mod.ts";
import { evaluate, readDataset } from "../../testing.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { runCli } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";
import { echo, numbered, startViewer } from "./support.ts";

const LONG = `${"It has shipped. ".repeat(2000)}The end.`;

async function record({ tracerProvider }, input, work, options) {
  let traceId;
  await Promise.try(() =>
    withSpan(
      "answer",
      { tracerProvider, input, ...options },
      () => (traceId = currentTrace().traceId, work()),
    )
  ).catch(() => {});
  await flushTraces();
  return traceId;
}

Deno.test("dataset add makes cases that the same graph can be evaluated on", async () => {
  await using viewer = await startViewer();
  using folder = tempFolder();
  const agent = instrument(reactGraph(new ScriptedModel([{ text: LONG }]), []).compile(), {
    tracerProvider: viewer.tracerProvider,
  });
  await agent.invoke({ messages: ["Where is A-1?"] });
  await agent.invoke({ messages: [{ role: "user", content: "Where is A-2?" }] });
  await record(viewer, "Where is A-3?", () => Promise.reject(new Error("No order")));
  await record(viewer, LONG, () => "Too long", { maxValueBytes: 1024 });
  await record(viewer, "Tell me all", () => LONG, { maxValueBytes: 1024 });

  const add = (file, ...args) =>
    runCli(["dataset", "add", `${folder.path}/${file}`, ...args, "--server", viewer.url]);
  for (const file of ["cases.jsonl", "cases.csv"]) {
    const { stdout, stderr } = await add(file, "--search", "is:run");
    assert.match(stdout, /^Added 4 cases to .* Fill in the expected value of 2,/, stderr);
    assert.match(stderr, /^Left out \w+: the input of answer was shortened/);
  }
  const cases = await readDataset(`${folder.path}/cases.jsonl`);
  assert.deepEqual(await readDataset(`${folder.path}/cases.csv`), cases);
  assert.deepEqual(cases.slice(1).map(({ input, expected }) => [input, expected]), [
    [{ messages: [{ role: "user", content: "Where is A-2?" }] }, LONG],
    ["Where is A-3?", undefined],
    ["Tell me all", undefined],
  ]);
  assert.match(
    (await add("cases.csv", cases[0].traceId.slice(0, 8))).stdout,
    /Added 0 cases.* already had 1/,
  );
  assert.match((await add("cases.csv")).stderr, /Give trace ids, --thread or --search/);

  const task = async ({ input }) => (await agent.invoke(input)).messages.at(-1).content;
  assert.deepEqual((await evaluate(echo("again", [], { data: cases.slice(0, 2), task }))).scores, {
    exact: 1,
  });
});

Deno.test("diff --exit-code tells the same from different, and both from not known", async () => {
  await using viewer = await startViewer();
  const run = (output, options) => record(viewer, "Where is A-1?", () => output, options);
  const short = { maxValueBytes: 1024 };
  const pairs = [
    [await run("Sent"), await run("Sent")],
    [await run("Sent"), await run("Lost")],
    [await run(LONG, short), await run(LONG, short)],
    [await run("Sent"), "f".repeat(32)],
  ];
  const codes = [];
  for (const pair of pairs) {
    codes.push((await runCli(["diff", ...pair, "--exit-code", "--server", viewer.url])).code);
  }
  assert.deepEqual(codes, [0, 1, 2, 2]);
});

Deno.test(
  "Add to dataset saves a trace's case with its answer corrected",
  BROWSER_TEST,
  async () => {
    await using viewer = await startViewer();
    const traceId = await record(viewer, "<img src=x> Where is A-1?", () => "It is lost.");
    await using browser = await openBrowser(viewer.url);
    const { page } = browser;
    // The picker is the system's own window, so a file of the browser's private folder stands in.
    await page.addInitScript(() => {
      globalThis.showOpenFilePicker = async () => [
        await (await navigator.storage.getDirectory()).getFileHandle("mine.jsonl", {
          create: true,
        }),
      ];
    });
    await browser.visit(`/traces/${traceId}/timeline`);
    await page.getByRole("link", { name: "Add to dataset" }).click();
    await page.getByRole("button", { name: "Add to a file" }).waitFor();
    await page.getByText("<img src=x> Where is A-1?").waitFor();
    assert.equal(await page.getByLabel("Expected").inputValue(), "It is lost.");
    await page.getByLabel("Expected").fill("It has shipped.");
    await assertAccessible(page);
    const line = JSON.stringify({
      id: traceId.slice(-12),
      input: "<img src=x> Where is A-1?",
      expected: "It has shipped.",
      traceId,
    });

    const saving = page.waitForEvent("download");
    await page.getByRole("button", { name: "Download" }).click();
    assert.equal(Deno.readTextFileSync(await (await saving).path()), `${line}\n`);

    await page.evaluate(async () => {
      const writer = await (await showOpenFilePicker())[0].createWritable();
      await writer.write('{"input": "Hi"}');
      await writer.close();
    });
    for (const said of ["Added 1 case to mine.jsonl.", "It already had 1."]) {
      await page.getByRole("button", { name: "Add to a file" }).click();
      await page.getByText(said).waitFor();
    }
    assert.equal(
      await page.evaluate(async () => (await (await showOpenFilePicker())[0].getFile()).text()),
      `{"input": "Hi"}\n${line}\n`,
    );
  },
);

Deno.test(
  "two experiments show their cases side by side, the broken ones first",
  BROWSER_TEST,
  async () => {
    await using viewer = await startViewer();
    const data = numbered(60);
    const old = await evaluate(echo("old", [2], { data }));
    const task = ({ input }) =>
      input === 9 ? Promise.reject(new Error("<b>No order</b>")) : input === 7 ? "seven" : input;
    const now = await evaluate(echo("new", [], { data, task }));
    await using browser = await openBrowser(viewer.url);
    const { page } = browser;
    await browser.visit("/experiments?a=old&b=new");
    await page.getByText("2 broken and 1 fixed, of 60 cases in both").waitFor();
    const rows = page.getByRole("table", { name: "Cases" }).locator("tbody tr");
    const texts = (await rows.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
    assert.deepEqual(texts.slice(0, 2), [
      "c7 7 Expected 7 Passed exact 1 7 Failed exact 0 , not passed seven Broken Compare",
      "c9 9 Expected 9 Passed exact 1 9 Error Error: <b>No order</b> Broken Compare",
    ]);
    assert.equal(
      await rows.first().getByRole("link", { name: "Compare" }).getAttribute("href"),
      `/compare?a=${old.cases[6].traceId}&b=${now.cases[6].traceId}`,
    );
    await assertAccessible(page);
    await page.getByRole("link", { name: "All 60 cases" }).click();
    await page.getByRole("link", { name: "More cases" }).click();
    await page.getByText("c60").waitFor();
    assert.equal(await rows.count(), 10);
    await page.setViewportSize({ width: 420, height: 800 });
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 420);
  },
);
