import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { bearer, sessionCookie, statusOf } from "./support/http.ts";
import { callTool } from "./support/mcp.ts";
import { runCli } from "./support/process.ts";
import { routePaths } from "./support/routes.ts";
import { clientFor, JSON_TYPE, startServer } from "./support/server.ts";
import { spanId, toProtobuf, traceId } from "./support/spans.ts";
import { assertFitsAPhone, becomes, run, texts } from "./viewer/page_support.ts";

const TOKENS = { token: "the-full-token", readToken: "the-read-token" };
const AS_READER = bearer(TOKENS.readToken);
const ID = traceId(1);

async function serverWithRun() {
  const server = await startServer(TOKENS);
  await server.send(toProtobuf([run(1, "the question", { "session.id": ID })]));
  const note = await fetch(`${server.url}/api/v1/traces/${ID}/notes`, {
    method: "POST",
    headers: { ...JSON_TYPE, ...bearer(TOKENS.token) },
    body: JSON.stringify({ comment: "a good run", spanId: spanId(1) }),
  });
  assert.equal(note.status, 201, await note.text());
  return server;
}

Deno.test("with the read token no route writes, whatever the method", async () => {
  await using server = await serverWithRun();
  await server.store.flush();
  using kv = await Deno.openKv(server.database);
  const rows = async () =>
    (await Array.fromAsync(kv.list({ prefix: [] }))).map(({ key }) => `${key[0]}`);
  const before = await rows();
  const [closedToGet, openToOthers] = [[], []];
  for (const path of [...routePaths(), "/added/later"]) {
    for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
      const status = await statusOf(server, `${path}?trace=${ID}`, { method, headers: AS_READER });
      assert.ok(status < 500, `${method} ${path}`);
      if (method === "GET" && status === 403) closedToGet.push(path);
      if (method !== "GET" && status !== 403 && !/^\/(health|sign-in)$/.test(path)) {
        openToOthers.push(`${method} ${path}`);
      }
    }
  }
  assert.deepEqual(openToOthers, [
    "POST /api/v1/share",
    "POST /mcp",
    "POST /results",
    "POST /share",
    "POST /sign-out",
  ]);
  assert.ok(closedToGet.includes("/delete") && closedToGet.includes("/api/v1/deletion"));
  assert.deepEqual(await rows(), before);
});

Deno.test("the read token serves the API, MCP and the command line", async () => {
  await using server = await serverWithRun();
  assert.equal(await clientFor(server.url, TOKENS.readToken).countSpans(), 1);
  assert.match(await callTool(server.url, "list", {}, TOKENS.readToken), /the question/);
  const env = { NODEARTIFACT_READ_TOKEN: TOKENS.readToken, NODEARTIFACT_SERVER: server.url };
  assert.match((await runCli(["list"], { env })).stdout, /the question/);
  const { code, stderr } = await runCli(["delete", ID, "--yes"], { env });
  assert.deepEqual([code, await server.countSpans()], [1, 1]);
  assert.match(stderr, /The read token can only read/);
});

Deno.test("a reader's cookie cannot be turned into a full one, and ends with its own token", async () => {
  await using server = await serverWithRun();
  const reader = await sessionCookie(server, TOKENS.readToken);
  const owner = await sessionCookie(server, TOKENS.token);
  const statusesFor = async (server, cookie) => [
    await statusOf(server, "/results", { headers: { cookie } }),
    await statusOf(server, `/delete?trace=${ID}`, { headers: { cookie } }),
  ];
  assert.deepEqual(await statusesFor(server, reader), [200, 403]);
  assert.deepEqual(await statusesFor(server, reader.replace("=read.", "=")), [401, 401]);
  assert.deepEqual(await statusesFor(server, `${reader}; ${owner}`), [200, 200]);
  for (const readToken of ["another", undefined]) {
    await using changed = await startServer({ ...TOKENS, readToken, database: server.database });
    assert.deepEqual(await statusesFor(changed, reader), [401, 401]);
    assert.deepEqual(await statusesFor(changed, owner), [200, 200]);
  }
  await using promoted = await startServer({ token: TOKENS.readToken, database: server.database });
  assert.deepEqual(await statusesFor(promoted, reader), [401, 401]);
});

Deno.test("a read token that would protect nothing is refused", async () => {
  const cases = [
    { readToken: "a" },
    { token: "a", readToken: "a" },
    { token: "a", readToken: "b", ingestToken: "b" },
  ];
  for (const tokens of cases) {
    await assert.rejects(startServer({ ...tokens, database: ":memory:" }), /READ_TOKEN/);
  }
});

Deno.test(
  "a reader signs in, follows runs live, and sees no control that changes anything",
  BROWSER_TEST,
  async () => {
    await using server = await serverWithRun();
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await browser.visit("/");
    await page.getByLabel("Token").fill(TOKENS.readToken);
    await page.keyboard.press("Enter");
    await page.getByText("Read-only").waitFor();
    await server.send(toProtobuf([run(2, "sent live")]));
    await becomes(() => texts(page, ".trace-link"), ["sent live", "the question"]);
    await assertAccessible(page);
    await assertFitsAPhone(page);

    const trace = `/traces/${ID}`;
    for (
      const path of [
        "/?q=question",
        `/threads/${ID}`,
        trace,
        `${trace}/timeline`,
        `${trace}/spans/${spanId(1)}`,
      ]
    ) {
      await browser.visit(path);
      const name = /delete|import|add note/i;
      const controls = page.getByRole("button", { name }).or(page.getByRole("link", { name }));
      assert.equal(await controls.count(), 0, path);
      if (path.startsWith(trace)) await page.getByText("a good run").first().waitFor();
    }
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.waitForURL("/sign-in");
    assert.deepEqual(await browser.context.cookies(), []);
  },
);
