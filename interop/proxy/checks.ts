// The manual's set-up with a real nginx and TLS. Needs Linux, micromamba, OpenSSL and Python 3.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Conversations } from "../../bench/conversations.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { BROWSER_TEST, openBrowser } from "../../tests/support/browser.ts";
import { MAIN, succeed } from "../../tests/support/process.ts";
import { startServer, tempFolder } from "../../tests/support/server.ts";
import { toProtobuf } from "../../tests/support/spans.ts";
import { becomes, run, texts } from "../../tests/viewer/page_support.ts";
import { sendFromPython } from "../support/python_sender.ts";
import { PROXY_HOST, startNginx, startPrometheus } from "./programs.ts";

const TOKENS = { token: "the-full-token", readToken: "the-read-token", ingestToken: "ingest" };

/** Writes a file that is larger than any one export may be, and gives its number of spans. */
function writeLargeFile(path, seed) {
  const conversations = new Conversations(seed, ALL_DIALECTS[0]);
  let count = 0;
  do {
    const { spans, request } = conversations.next();
    Deno.writeTextFileSync(path, `${JSON.stringify(request)}\n`, { append: true });
    count += spans.length;
  } while (Deno.statSync(path).size < 60e6);
  return count;
}

for (const basePath of ["", "/tools/traces"]) {
  Deno.test(`behind nginx at ${basePath}/`, BROWSER_TEST, async (t) => {
    using folder = tempFolder();
    const options = { ...TOKENS, basePath, grpcPort: 0, allowedHosts: [PROXY_HOST] };
    await using server = await startServer(options);
    await using proxy = await startNginx(folder.path, server, basePath);
    const url = proxy.origin + basePath;
    await using browser = await openBrowser(url, { ignoreHTTPSErrors: true });
    const { page, context } = browser;
    const env = { NODE_EXTRA_CA_CERTS: proxy.certificate, NO_PROXY: `127.0.0.1,${PROXY_HOST}` };
    const deno = (args, more = {}) =>
      succeed([Deno.execPath(), "run", "-A", "-q", ...args], { env: { ...env, ...more } });
    const cli = (...args) =>
      deno([MAIN, ...args, "--server", url], { NODEARTIFACT_TOKEN: TOKENS.token });

    await t.step("signing in gives a Secure cookie for this path alone", async () => {
      await browser.visit(`${url}/?q=`);
      await page.getByLabel("Token").fill(TOKENS.token);
      await page.keyboard.press("Enter");
      await page.getByText(`endpoint: "${url}"`).waitFor();
      const [{ secure, httpOnly, path }] = await context.cookies();
      assert.deepEqual([secure, httpOnly, path], [true, true, basePath || "/"]);
    });

    await t.step("the list follows each span that arrives", async () => {
      const threads = ["a/b?c %", "../../x"];
      for (const [at, thread] of threads.entries()) {
        await server.send(toProtobuf([run(at + 1, thread, { "session.id": thread })]));
        await becomes(() => page.locator(".trace-link").count(), at + 1);
      }
      for (const thread of threads) {
        await browser.visit(`${url}/`);
        await page.locator(`a[title="${thread}"]:not(.trace-link)`).click();
        await becomes(() => page.title(), `Thread ${thread} · nodeartifact`);
      }
    });

    await t.step("the library sends, and its link opens the trace", async () => {
      const link = await deno([join(import.meta.dirname, "traced.ts"), url, TOKENS.ingestToken]);
      await browser.visit(link.trim());
      assert.deepEqual(await texts(page, "h1"), ["from the library"]);
    });

    await t.step("Python sends by gRPC over TLS", async () => {
      const HEADERS = `authorization=Bearer%20${TOKENS.ingestToken}`;
      const settings = { ENDPOINT: proxy.origin, CERTIFICATE: proxy.certificate };
      assert.match(await sendFromPython(settings, 600), /UNAUTHENTICATED/);
      assert.equal(await sendFromPython({ ...settings, HEADERS }, 600), "");
      assert.equal(await server.countSpans(), 603);
    });

    await t.step("the command line and the page each import 60 MB", async () => {
      const [first, second] = ["first.jsonl", "second.jsonl"].map((name) =>
        join(folder.path, name)
      );
      const spans = 603 + writeLargeFile(first, 1) + writeLargeFile(second, 2);
      await cli("import", first);
      await browser.visit(`${url}/`);
      await page.locator("input[type=file]").setInputFiles(second);
      await becomes(() => server.countSpans(), spans);
    });

    await t.step("the command line searches and exports", async () => {
      assert.match(await cli("search", "from the library"), /from the library/);
      assert.match(await cli("export", "--thread", "../../x"), /"resourceSpans"/);
    });

    await t.step("Prometheus reads the metrics", async () => {
      await using prometheus = await startPrometheus(
        folder.path,
        proxy,
        basePath,
        TOKENS.readToken,
      );
      const spans = await server.countSpans();
      await becomes(() => prometheus.query("nodeartifact_accepted_spans_total"), [spans]);
      const [median] = await prometheus.query(
        "histogram_quantile(0.5, nodeartifact_commit_seconds_bucket)",
      );
      assert.ok(median > 0);
      assert.ok((await prometheus.query("nodeartifact_store_size_bytes"))[0] > 1e6);
    });

    await t.step("a form deletes, and signing out drops the cookie", async () => {
      await browser.visit(`${url}/delete?thread=../../x`);
      await page.getByRole("button", { name: "Delete 1 trace" }).click();
      await page.waitForURL(`${url}/`);
      await page.waitForSelector("html[data-hydrated]", { state: "attached" });
      await page.getByRole("button", { name: "Sign out" }).click();
      await page.waitForURL(`${url}/sign-in`);
      assert.deepEqual(await context.cookies(), []);
    });
    assert.equal(proxy.log(), "");
  });
}
