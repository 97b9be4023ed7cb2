import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { manifest } from "../../build/manifest.ts";
import { BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, toProtobuf, traceId } from "../support/spans.ts";
import { becomes, run, texts } from "./page_support.ts";

const basePath = "/tools/traces";
const token = "the-full-token";

async function pagePatterns() {
  const patterns = [];
  for (const [file, load] of Object.entries(manifest.routes)) {
    if (file.startsWith("_") || !(await load()).default) continue;
    const path = `/${file}`.replace(/\/\(\w+\)|\/index$/g, "").replace(/\[(\w+)\]/g, ":$1") || "/";
    patterns.push(new URLPattern({ pathname: basePath + path }));
  }
  return patterns;
}

/** A page that no link leads to fails this test: give the store what makes its link show. */
async function fillStore(server) {
  await server.sendSample("nodestep/order.jsonl");
  await server.send(toProtobuf([
    run(1, "first", { "session.id": "a/b", "experiment": "base", "large": "x".repeat(300_000) }),
    run(2, "second", { "session.id": "a/b", "experiment": "next" }),
    jsonSpan(3, 1, {
      start: 30,
      values: { "session.id": "a/b", "gen_ai.input.messages": '[{"role":"user","content":"Hi"}]' },
    }),
  ]));
}

// `openBrowser` fails the test on a request for anything outside `server.url`, which has the base.
Deno.test(
  "every page's links, forms and requests stay under the sub-path",
  BROWSER_TEST,
  async () => {
    await using server = await startServer({ basePath });
    await fillStore(server);
    await using browser = await openBrowser(server.url);
    const patterns = await pagePatterns();
    const kindOf = (url) => {
      const page = patterns.find((pattern) => pattern.test(url));
      return page && `${page.pathname} ${[...url.searchParams.keys()].slice(0, 1)}`;
    };
    const queue = new Map([[`${basePath}/ `, `${server.url}/`]]);
    const visited = new Set();
    for (const address of queue.values()) {
      // Each kind of page runs its script once. Of its other forms, the server's HTML is enough.
      const page = patterns.find((pattern) => pattern.test(address));
      if (!visited.has(page)) await browser.visit(address);
      visited.add(page);
      const served = await (await fetch(address)).text();
      const links = await browser.page.evaluate((served) => {
        const beforeScript = new DOMParser().parseFromString(served, "text/html");
        return [document, beforeScript].flatMap((page) =>
          ["href", "src", "action"].flatMap((name) =>
            [...page.querySelectorAll(`[${name}]`)].map((element) => element.getAttribute(name))
          )
        );
      }, served);
      for (const link of links) {
        const url = new URL(link, address);
        if (url.origin !== new URL(address).origin) continue;
        assert.ok(url.href.startsWith(`${server.url}/`), `${address} leads to ${link}`);
        assert.ok(!url.pathname.startsWith(basePath.repeat(2)), `${address} leads to ${link}`);
        const kind = kindOf(url);
        if (kind && !queue.has(kind)) queue.set(kind, url.href);
      }
    }
    const unseen = patterns.filter((page) => !visited.has(page));
    assert.deepEqual(unseen.map(({ pathname }) => pathname), [`${basePath}/sign-in`]);
  },
);

Deno.test(
  "under a sub-path a reader signs in, searches, steps, imports, deletes and signs out",
  BROWSER_TEST,
  async () => {
    await using server = await startServer({ basePath, token });
    await using browser = await openBrowser(server.url);
    const { page, context } = browser;
    const hydrated = () => page.waitForSelector("html[data-hydrated]", { state: "attached" });
    await browser.visit(`${server.url}/`);
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await page.getByText(`endpoint: "${server.url}"`).waitFor();
    assert.deepEqual((await context.cookies()).map(({ path }) => path), [basePath]);

    await hydrated();
    await server.send(toProtobuf([run(1, "sent live")]));
    await becomes(() => texts(page, ".trace-link"), ["sent live"]);
    await page.locator("input[type=file]").setInputFiles("tests/samples/nodestep/order.jsonl");
    await becomes(() => page.locator(".trace-link").count(), 2);
    await page.locator("input[name=q]").fill("-live");
    await page.waitForURL(`${server.url}/?q=-live`);
    await becomes(() => page.locator(".trace-link").count(), 1);

    await page.locator(".trace-link").click();
    await page.locator(".diagram .node").first().waitFor();
    await page.keyboard.press("ArrowLeft");
    await page.waitForURL((url) => url.href.startsWith(server.url) && url.searchParams.has("step"));
    await page.getByRole("link", { name: "Delete" }).click();
    await page.getByRole("button", { name: "Delete 1 trace" }).click();
    await page.waitForURL(`${server.url}/`);

    await hydrated();
    await page.evaluate(() => sessionStorage.setItem("another application's", "kept"));
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.waitForURL(`${server.url}/sign-in`);
    assert.deepEqual(await context.cookies(), []);
    assert.equal(
      await page.evaluate(() => sessionStorage.getItem("another application's")),
      "kept",
    );
  },
);

Deno.test("a sub-path may be a route's name, and the server's own port needs none", async () => {
  await using server = await startServer({ basePath: "traces/" });
  const { origin } = new URL(server.url);
  await server.send(toProtobuf([jsonSpan(1, 1)]));
  for (const root of [`${origin}/traces`, origin]) {
    const response = await fetch(`${root}/traces/${traceId(1)}/step`);
    await response.body.cancel();
    assert.deepEqual([response.status, response.url], [
      200,
      `${origin}/traces/traces/${traceId(1)}`,
    ]);
    assert.equal(await (await fetch(`${root}/health`)).text(), "ok");
  }
  for (const basePath of ["https://example.com/a", "/a b", "/a/../b", "//a", "/a?b", "/a;b"]) {
    await assert.rejects(startServer({ basePath, database: ":memory:" }), /Cannot serve under/);
  }
});

Deno.test("every script that navigates or fetches adds the base path", () => {
  const handsOver =
    /\b(?:fetch|location\.(?:assign|replace)|(?:push|replace)State|State`\]|request\.open)\((?![^;]*withBase)/;
  const forgetful = ["components", "islands"].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`)
  ).filter((file) => /\.tsx?$/.test(file) && handsOver.test(readFileSync(file, "utf8")));
  assert.deepEqual(forgetful, []);
});
