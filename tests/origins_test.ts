import assert from "node:assert/strict";
import { BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { bearer, serveOnLoopback } from "./support/http.ts";
import { startServer } from "./support/server.ts";
import { jsonSpan, toProtobuf, toRequest, traceId } from "./support/spans.ts";
import { becomes } from "./viewer/page_support.ts";

const TOKENS = { token: "the-full-token", ingestToken: "the-ingest-token" };

function serveApplication() {
  const headers = { "content-type": "text/html" };
  return serveOnLoopback(() => new Response("<p>An application</p>", { headers }));
}

/** The status that the page's script sees, with the browser's cookies sent along. */
function fetchFrom(page, url, init) {
  return page.evaluate(([url, init]) => {
    const body = init.bytes ? new Uint8Array(init.bytes) : init.body;
    return fetch(url, { ...init, body, credentials: "include" })
      .then(({ status }) => status, () => "blocked");
  }, [url, init]);
}

const exportRequest = (trace, token) => ({
  method: "POST",
  bytes: [...toProtobuf([jsonSpan(trace, 1)])],
  headers: {
    "content-type": "application/x-protobuf",
    ...token && bearer(token),
  },
});

Deno.test(
  "a page of a listed origin sends spans, and can do nothing else",
  BROWSER_TEST,
  async () => {
    await using listed = serveApplication();
    await using unlisted = serveApplication();
    const allowedOrigins = [`${listed.url}/`];
    await using open = await startServer({ allowedOrigins });
    await using closed = await startServer({
      ...TOKENS,
      allowedOrigins,
      basePath: "/tools/traces",
    });
    await using browser = await openBrowser(closed.url);
    const { page, context } = browser;
    await context.request.post(`${closed.url}/sign-in`, { form: { token: TOKENS.token } });

    await page.goto(listed.url);
    assert.equal(await fetchFrom(page, `${open.url}/v1/traces`, exportRequest(1)), 200);
    await page.evaluate(
      ([url, body]) => navigator.sendBeacon(url, new Blob([body], { type: "application/json" })),
      [`${open.url}/v1/traces`, JSON.stringify(toRequest([jsonSpan(2, 1)]))],
    );
    await becomes(() => open.countSpans(), 2);
    assert.equal(
      await fetchFrom(page, `${closed.url}/v1/traces`, exportRequest(1, TOKENS.ingestToken)),
      200,
    );
    // The page can read a refusal, and the reader's sign-in does not stand in for a token.
    assert.equal(await fetchFrom(page, `${closed.url}/v1/traces`, exportRequest(2)), 401);
    for (const { url } of [open, closed]) {
      const attempts = [
        ["/api/v1/traces", {}],
        [`/api/v1/traces/${traceId(1)}`, { method: "DELETE" }],
        ["/api/v1/import", exportRequest(3, TOKENS.token)],
      ];
      for (const [path, init] of attempts) {
        assert.equal(await fetchFrom(page, url + path, init), "blocked", path);
      }
    }

    await page.goto(unlisted.url);
    assert.equal(await fetchFrom(page, `${open.url}/v1/traces`, exportRequest(4)), "blocked");
    assert.deepEqual([await open.countSpans(), await closed.countSpans()], [2, 1]);
    browser.problems.length = 0;
  },
);

Deno.test("an origin is listed in full, and a refusal names the option", async () => {
  for (
    const origin of [
      "*",
      "null",
      "app.test",
      "localhost:5173",
      "https://*.test",
      "https://a.test/b",
    ]
  ) {
    await assert.rejects(
      startServer({ allowedOrigins: [origin], database: ":memory:" }),
      /Cannot allow the origin/,
    );
  }
  await using server = await startServer({
    allowedOrigins: ["HTTPS://App.Test:443", "chrome-extension://abc"],
  });
  const preflight = (origin) =>
    fetch(`${server.url}/v1/traces`, { method: "OPTIONS", headers: { origin } });
  for (const origin of ["https://app.test", "chrome-extension://abc"]) {
    assert.equal((await preflight(origin)).headers.get("access-control-allow-origin"), origin);
  }
  for (const origin of ["http://app.test", "https://app.test:8443", "null"]) {
    assert.match((await (await preflight(origin)).json()).message, /--allowed-origin/);
  }
});
