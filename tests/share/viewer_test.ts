import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { manifest } from "../../build/manifest.ts";
import { readPrices, usePrices } from "../../model/reading/own_prices.ts";
import { agentRun, pages } from "../support/agent_runs.ts";
import { testInBothBrowsers } from "../support/both_browsers.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { imported, lines } from "../support/files.ts";
import { jsonLog, toLogsRequest } from "../support/logs.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { openOffline, shared, textOfFile, turnPage } from "../support/shared_files.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import { becomes } from "../viewer/page_support.ts";

async function newest(server) {
  return (await server.json("/api/v1/traces")).traces[0];
}

/** The words of a page, without the controls that only one of the two hosts has. */
function wordsOf(page) {
  return page.evaluate(() => {
    const main = document.querySelector("main").cloneNode(true);
    const others = "script, .button, .actions, .compare-edited, .diagram, time";
    for (const element of main.querySelectorAll(others)) element.remove();
    return main.textContent;
  });
}

Deno.test("a file shows what the server shows, and has no dead control", BROWSER_TEST, async () => {
  await using server = await startServer();
  using _ = { [Symbol.dispose]: () => usePrices(new Map()) };
  const rates = { input: 700, output: 900 };
  usePrices(readPrices({ "house-*": rates, "unrelated-deal": rates }));
  await server.sendSample("nodestep/approval.jsonl");
  const { thread } = await newest(server);
  const script = { model: "house-1", turns: pages(2) };
  await imported(
    server.url,
    lines(
      toRequest([...agentRun(1, script), ...agentRun(2, { ...script, answer: "It is lost." })]),
      toLogsRequest([jsonLog(1, 0x100001, "A logged line")]),
      { annotations: [{ session_id: "s", trace_id: traceId(1), comment: "Too slow", score: 0 }] },
    ),
  );
  await using live = await openBrowser(server.url);
  await using offline = await openOffline();
  const { page } = offline;
  const kinds = new Set();
  for (const request of [{ thread }, { traces: [traceId(1), traceId(2)] }]) {
    const { html } = await shared(server.url, request);
    assert.ok(html.length < 1_000_000 && !textOfFile(html).includes("unrelated-deal"));
    await offline.open(html);
    const seen = new Map([["", await page.evaluate(() => location.hash)]]);
    for (const fragment of seen.values()) {
      if (fragment !== await page.evaluate(() => location.hash)) {
        await turnPage(page, () => page.goto(page.url().split("#")[0] + fragment));
      }
      await live.visit(fragment.slice(1));
      await becomes(() => wordsOf(page), await wordsOf(live.page));
      if (await page.locator(".run").count()) {
        await page.locator(".diagram .node").first().waitFor();
      }

      const controls = await page.locator("a:visible, button:visible").evaluateAll((all) =>
        all.map((control) => ({
          href: control.getAttribute("href"),
          name: control.ariaLabel ?? control.textContent.trim(),
          isWords: control.matches("a:not([href], .button)"),
        }))
      );
      for (const { href, name, isWords } of controls) {
        assert.doesNotMatch(name, /^(?:Delete|Download|Add |Try$|Save|Share$|Compare|Change run)/);
        if (isWords || href === null) continue;
        assert.match(href, /^#\/(?:traces|threads|compare)/);
        const kind = href.replace(/[\da-f]{16,}|[?#](?!\/).*/g, "");
        if (!seen.has(kind)) seen.set(kind, href.replace(/(?<=.)#.*/, ""));
        kinds.add(kind);
      }
    }
  }
  for (const kind of ["#/traces//timeline", "#/traces//spans/", "#/compare"]) {
    assert.ok(kinds.has(kind), `${kind} is among ${[...kinds]}`);
  }
});

Deno.test(
  "steps, calls, spans, large values, Back and Reload work offline",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    const system = `${"Be kind. ".repeat(8000)}The last rule.`;
    await server.send(toRequest(agentRun(1, { system, turns: pages(3) })));
    await using offline = await openOffline();
    const { page } = offline;
    await offline.open((await shared(server.url, { traces: [traceId(1)] })).html);
    await page.locator(".diagram .node", { hasText: "think" }).waitFor();
    await assertAccessible(page);
    await page.keyboard.press("ArrowLeft");
    await page.locator(".step-panel").getByText("Page 2").first().waitFor();
    await page.waitForURL(/#\/traces\/\w+\?step=6$/);
    await page.reload();
    await page.locator(".step-panel").getByText("Page 2").first().waitFor();

    await turnPage(page, () => page.getByRole("link", { name: "Timeline", exact: true }).click());
    await page.locator(".span-row", { hasText: "chat gpt" }).first().click();
    await page.locator(".span-details h2", { hasText: "chat gpt" }).waitFor();
    await page.locator(".span-details").getByText("Be kind.").first().waitFor();
    await turnPage(page, () => page.keyboard.press("Enter"));
    await page.locator(".span-page h2", { hasText: "chat gpt" }).waitFor();
    await turnPage(page, () => page.goBack());
    await page.locator('.span-row[aria-selected="true"]', { hasText: "chat gpt" }).waitFor();
    const file = page.url().split("#")[0];
    await turnPage(page, () => page.goto(`${file}#/traces/${traceId(1)}/timeline?view=totals`));
    await page.locator(".timeline-spans table").first().waitFor();
    await turnPage(page, () => page.goto(`${file}#/traces/${traceId(2)}`));
    await page.getByText("That page is not in this file.").waitFor();

    // What a browser saves of the open page still opens, and is still read back.
    const session = await offline.context.newCDPSession(page);
    const saves = [await page.content(), (await session.send("Page.captureSnapshot")).data];
    for (const saved of saves) assert.equal((await imported(server.url, saved)).spans, 15);
    await offline.open(saves[0]);
    await page.locator(".diagram .node", { hasText: "think" }).waitFor();
    assert.equal(await page.locator("main").count(), 1);
  },
);

Deno.test("span text stays text, and the policy stops any request", BROWSER_TEST, async () => {
  await using server = await startServer();
  const hostile = `</div></script><img src=x onerror="window.ran=1"> ![a](${server.url}/health)`;
  const messages = [{ role: "user", content: hostile }];
  await server.send(toRequest([jsonSpan(1, 1, {
    name: `${hostile} nodeartifact-data:1::end`,
    values: { "gen_ai.input.messages": messages, "gen_ai.output.messages": messages, [hostile]: 1 },
  })]));
  const { html } = await shared(server.url, { traces: [traceId(1)] });
  assert.ok(!html.includes("onerror"));
  await using offline = await openOffline({ offline: false });
  const { page, problems } = offline;
  await offline.open(html);
  assert.ok((await page.locator(".span-details h2").textContent()).startsWith(hostile));
  assert.deepEqual([await page.locator("img").count(), problems], [0, []]);

  const refused = await page.evaluate(async (url) => {
    const directives = [];
    addEventListener(
      "securitypolicyviolation",
      (event) => directives.push(event.effectiveDirective),
    );
    document.head.append(Object.assign(document.createElement("script"), { text: "window.ran=1" }));
    await Object.assign(new Image(), { src: url }).decode().catch(() => {});
    await fetch(url).catch(() => {});
    while (directives.length < 3) await new Promise(requestAnimationFrame);
    return [globalThis.ran, ...directives.sort()];
  }, `${server.url}/health`);
  assert.deepEqual(refused, [undefined, "connect-src", "img-src", "script-src-elem"]);
  problems.length = 0;
});

Deno.test("a reader checks, previews and saves a file under a sub-path", BROWSER_TEST, async () => {
  const [token, readToken] = ["the-full-token", "the-reading-token"];
  await using server = await startServer({ basePath: "/tools/traces", token, readToken });
  await server.send(toRequest(agentRun(1, { question: "Write to ann@example.com" })));
  await using browser = await openBrowser(server.url);
  const { page, context } = browser;
  await browser.visit(`${server.url}/traces/${traceId(1)}`);
  await page.getByLabel("Token").fill(readToken);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Share" }).click();
  await page.locator(".share-contents > div", { hasText: "Email addressesann@example.com" })
    .waitFor();

  await page.getByLabel("Mask these texts").fill("ann@example.com\nx");
  await page.getByRole("button", { name: "Save the file" }).click();
  await page.getByText('"x" is too short to mask').waitFor();
  browser.problems.length = 0;
  await page.getByLabel("Mask these texts").fill("ann@example.com\nBob Ray");
  await page.getByRole("checkbox", { name: /^Notes/ }).check();
  await page.getByRole("button", { name: "Check" }).click();
  await page.getByText('"Bob Ray" was found nowhere.').waitFor();
  await page.getByText('"ann@example.com" is MASKED_1').waitFor();
  await assertAccessible(page);

  const opened = context.waitForEvent("page");
  await page.getByRole("button", { name: "Preview" }).click();
  const preview = await opened;
  await preview.getByRole("heading", { name: "Write to MASKED_1" }).waitFor();
  await preview.getByText("Left out: notes · 1 text masked").waitFor();

  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save the file" }).click();
  const download = await saving;
  assert.equal(download.suggestedFilename(), "trace-00000000.html");
  const text = textOfFile(readFileSync(await download.path(), "utf8"));
  assert.ok(text.includes("Write to MASKED_1") && !text.includes("ann@"));
});

Deno.test(
  "a file works in the sandboxed frames that tickets show it in",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    await server.send(toRequest(agentRun(1, { turns: pages(1) })));
    const { html } = await shared(server.url, { traces: [traceId(1)] });
    await using offline = await openOffline();
    for (const by of ["srcdoc", "src"]) {
      await offline.open("<html data-hydrated>");
      await offline.page.evaluate(([by, html]) => {
        const frame = Object.assign(document.createElement("iframe"), { width: 1300, height: 800 });
        frame.sandbox = "allow-scripts";
        frame[by] = by === "src"
          ? URL.createObjectURL(new Blob([html], { type: "text/html" }))
          : html;
        document.body.append(frame);
      }, [by, html]);
      const frame = offline.page.frameLocator("iframe");
      await frame.locator(".diagram .node", { hasText: "act" }).waitFor();
      await frame.locator(`a[href$="step=2"]`).first().click();
      await frame.locator(".step-panel").getByText("Page 0").first().waitFor();
      await frame.getByRole("link", { name: "Timeline", exact: true }).click();
      await frame.locator(".span-row", { hasText: "execute_tool" }).click();
      await frame.locator(".span-details h2", { hasText: "execute_tool" }).waitFor();
    }
  },
);

testInBothBrowsers("a file opens from disk and draws its graph", async (_t, openTab) => {
  using folder = tempFolder();
  await using server = await startServer();
  await server.sendSample("nodestep/order.jsonl");
  const { name, html } = await shared(server.url, { traces: [(await newest(server)).traceId] });
  Deno.writeTextFileSync(`${folder.path}/${name}`, html);
  const page = await openTab(pathToFileURL(`${folder.path}/${name}`).href);
  await page.waitForSelector(".diagram .node");
  await page.click('.tabs a[href$="/timeline"]');
  await page.waitForSelector(".span-row");
});

Deno.test("the file's viewer needs nothing of a server's runtime", async () => {
  const { default: asset } = await manifest.assets["standalone.js"].load();
  const code = gunzipSync(Buffer.from(asset, "base64")).toString();
  assert.deepEqual(code.match(/(?:from|import\(?)"node:\w+|\bDeno\.\w+|[;{}]using \w+=/g), null);
});
