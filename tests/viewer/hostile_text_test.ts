import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { loopRun, nodeSpan, runSpan } from "../support/graph_runs.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { assertFitsAPhone, failure, MARKUP, modelCall } from "./page_support.ts";

const REVERSE = "\u202e";
const IMAGE =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const TEXT = `${REVERSE}${MARKUP} [a](javascript:alert(1)) ![b](/missing.png) %%{init:{}}%%`;

/** A run with the text in every place that a sender fills. */
function hostileRun(trace: number, text: string, status: string) {
  const messages = [{ role: "user", content: text }, { role: "assistant", content: text }];
  const state = { ["__proto__"]: { [text]: text }, messages };
  const events = [{ name: text }];
  return toRequest([
    runSpan(trace, {
      "nodestep.graph.name": text,
      "nodestep.thread_id": text,
      "nodestep.status": status,
      "nodestep.input": JSON.stringify(text),
      "nodestep.resuming": true,
      "nodestep.resume": JSON.stringify(text),
      "nodestep.state.after": state,
    }),
    nodeSpan(trace, 1, { node: text, values: { "nodestep.update": state } }),
    jsonSpan(trace, 3, {
      parent: 2,
      name: text,
      events,
      values: {
        ...modelCall(text, 1, 2),
        "gen_ai.input.messages": messages,
        [text]: text,
        ["__proto__"]: text,
      },
    }),
    jsonSpan(trace, 4, {
      parent: 2,
      name: text,
      ...failure(text),
      values: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": text,
        "gen_ai.tool.call.arguments": state,
      },
    }),
  ], { "service.name": text, experiment: text });
}

/** The page's own words that a sender's right-to-left mark has reversed. */
function reversedWords(page: Page) {
  return page.evaluate((reverse) => {
    const found: string[] = [];
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const node = texts.currentNode as Text;
      const at = node.data.search(/\w\w/);
      if (at < 0 || node.parentElement!.closest(".markdown")) continue;
      if (node.data.includes(reverse)) continue;
      const [first, second] = [at, at + 1].map((offset) => {
        const range = new Range();
        range.setStart(node, offset);
        range.setEnd(node, offset + 1);
        return range.getBoundingClientRect();
      });
      if (first.top === second.top && first.left > second.left) found.push(node.data);
    }
    return found;
  }, REVERSE);
}

Deno.test("what a sender wrote stays text, and within its place", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  await server.send(hostileRun(1, TEXT, "completed"));
  await server.send(hostileRun(2, `${TEXT} again`, "failed"));
  const trace = `/traces/${traceId(1)}`;
  const named = encodeURIComponent(TEXT);
  const pages = {
    list: "/",
    search: "/?q=text:alert",
    graph: trace,
    update: `${trace}?view=update`,
    failure: `/traces/${traceId(2)}`,
    timeline: `${trace}/timeline`,
    "model call": `${trace}/spans/${spanId(3)}`,
    "tool call": `${trace}/spans/${spanId(4)}`,
    thread: `/threads/${named}`,
    comparison: `/compare?a=${traceId(1)}&b=${traceId(2)}`,
    picker: `/compare?a=${traceId(1)}`,
    experiments: "/experiments",
    experiment: `/experiments?a=${named}`,
    deletion: `/delete?thread=${named}`,
  };
  for (const [name, path] of Object.entries(pages)) {
    await t.step(name, async () => {
      await browser.visit(path);
      await page.locator("details").evaluateAll((all) =>
        all.forEach((one) => one.setAttribute("open", ""))
      );
      assert.match(await page.textContent("main") ?? "", /<b id="injected">/);
      assert.equal(await page.locator("#injected, main img, [href^=javascript i]").count(), 0);
      assert.deepEqual(await reversedWords(page), []);
      await assertFitsAPhone(page);
    });
  }
});

Deno.test("an embedded image never shows as base64", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const url = `data:image/png;base64,${IMAGE}`;
  const messages = [{ role: "user", content: `See ![chart](${url})` }];
  await server.send(toRequest([
    runSpan(1, {
      "nodestep.thread_id": "t",
      "nodestep.input": { photo: url },
      "nodestep.state.after": { answer: url, messages },
    }),
    nodeSpan(1, 1, {
      values: {
        "nodestep.update": {
          photo: url,
          caption: `See ${url}`,
          long: `${"word ".repeat(100)}${url} end`,
        },
      },
    }),
    jsonSpan(1, 3, {
      parent: 2,
      values: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "crop",
        "gen_ai.tool.call.arguments": { photo: url },
        "gen_ai.tool.call.result": url,
      },
    }),
    ...loopRun(2, 1),
  ]));
  const trace = `/traces/${traceId(1)}`;
  const views = ["", "?view=update", "/timeline", `/spans/${spanId(3)}`].map((view) =>
    trace + view
  );
  for (const path of ["/", ...views, "/threads/t", `/compare?a=${traceId(1)}&b=${traceId(2)}`]) {
    await t.step(path, async () => {
      await browser.visit(path);
      if (path.endsWith("update")) {
        await browser.page.getByRole("button", { name: "Expand all" }).click();
        assert.equal(await browser.page.getByAltText("Embedded image").count(), 3);
      }
      assert.equal((await browser.page.innerText("main")).match(/.*iVBOR.*/g), null);
    });
  }
});
