import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { shiftableClock } from "./support/clock.ts";
import {
  bearer,
  fetchHead,
  serveOnLoopback,
  sessionCookie,
  signIn,
  statusOf,
} from "./support/http.ts";
import { runCli } from "./support/process.ts";
import { routePaths } from "./support/routes.ts";
import { PROTOBUF, startServer, tempFolder } from "./support/server.ts";
import { jsonSpan, toProtobuf, traceId } from "./support/spans.ts";
import { eventually } from "./support/wait.ts";

const TOKENS = { token: "the-full-token", ingestToken: "the-ingest-token" };

Deno.test("with a token, every route but health and sign-in is closed", async () => {
  await using server = await startServer(TOKENS);
  const strangers = [{}, bearer("wrong"), { cookie: "nodeartifact-0123456789ab=forged" }];
  const open = [];
  for (const path of [...routePaths(), "/added/later", "/static/../api/v1/traces"]) {
    for (const method of ["GET", "POST", "DELETE"]) {
      for (const headers of strangers) {
        if (await statusOf(server, path, { method, headers }) !== 401) open.push(path);
      }
      const { status } = await fetchHead(server, path, {
        method,
        headers: bearer(TOKENS.ingestToken),
      });
      if (status !== 403 && !(method === "POST" && path.startsWith("/v1/"))) open.push(path);
    }
  }
  assert.deepEqual([...new Set(open)].sort(), ["/health", "/sign-in"]);
  assert.equal(await statusOf(server, "/static/styles.css"), 200);
});

Deno.test("the ingest token sends spans, and a refusal comes in the sender's encoding", async () => {
  await using server = await startServer(TOKENS);
  const body = toProtobuf([jsonSpan(1, 1)]);
  const send = (token) =>
    fetchHead(server, "/v1/traces", {
      method: "POST",
      body,
      headers: { ...PROTOBUF, ...bearer(token) },
    });
  const refused = await send("wrong");
  assert.deepEqual([refused.status, refused.headers.get("content-type")], [
    401,
    PROTOBUF["content-type"],
  ]);
  assert.equal((await send(TOKENS.ingestToken)).status, 200);
  assert.equal((await server.json("/api/v1/traces")).traces.length, 1);
  assert.equal((await signIn(server, TOKENS.ingestToken)).status, 401);
});

Deno.test("the cookie hides the token, is Secure behind TLS, and needs the same token and database", async () => {
  await using server = await startServer(TOKENS);
  await using twin = await startServer({ ...TOKENS, database: server.database });
  await using stranger = await startServer(TOKENS);
  await using rotated = await startServer({ token: "another", database: server.database });
  const setCookie = (await signIn(server, TOKENS.token)).headers.get("set-cookie");
  assert.match(setCookie, /HttpOnly; SameSite=Lax/);
  assert.ok(!setCookie.includes(TOKENS.token));
  const headers = { cookie: setCookie.split(";")[0] };
  assert.equal(await statusOf(twin, "/api/v1/traces", { headers }), 200);
  assert.equal(await statusOf(stranger, "/api/v1/traces", { headers }), 401);
  assert.equal(await statusOf(rotated, "/api/v1/traces", { headers }), 401);

  const origin = server.url.replace("http", "https");
  const proxied = await signIn(server, TOKENS.token, "", { origin, "x-forwarded-proto": "https" });
  assert.match(proxied.headers.get("set-cookie"), /Secure/);
});

const cookieOf = async (server) => ({ cookie: await sessionCookie(server, TOKENS.token) });
const signOut = (server, headers) => fetchHead(server, "/sign-out", { method: "POST", headers });
const statusWith = (server, headers) => statusOf(server, "/results", { headers });

Deno.test("a sign-out ends that cookie alone, on every server and after a restart", async () => {
  using folder = tempFolder();
  const options = { ...TOKENS, database: `${folder.path}/shared.db` };
  let signedOut, signedIn;
  {
    await using first = await startServer(options);
    await using second = await startServer(options);
    [signedOut, signedIn] = [await cookieOf(first), await cookieOf(first)];
    assert.equal(await statusWith(first, signedOut), 200);
    assert.equal((await signOut(second, signedOut)).status, 303);
    assert.deepEqual([await statusWith(first, signedOut), await statusWith(second, signedOut)], [
      401,
      401,
    ]);
  }
  await using restarted = await startServer(options);
  assert.equal(await statusWith(restarted, signedOut), 401);
  assert.equal(await statusWith(restarted, signedIn), 200);
});

Deno.test("a sign-out drops each of this server's cookies, and none of its neighbour's", async () => {
  await using server = await startServer(TOKENS);
  await using neighbour = await startServer(TOKENS);
  const cookies = [await cookieOf(server), await cookieOf(neighbour), await cookieOf(server)]
    .map(({ cookie }) => cookie);
  const headers = { cookie: cookies.join("; ") };
  const nameOf = (cookie) => cookie.split("=")[0];
  const dropped = (await signOut(server, headers)).headers.getSetCookie();
  assert.deepEqual(dropped.map(nameOf), [cookies[0], cookies[2]].map(nameOf));
  assert.equal(await statusWith(server, headers), 401);
  assert.equal(await statusWith(neighbour, headers), 200);
});

Deno.test("a sign-in ends after thirty days", async () => {
  await using server = await startServer(TOKENS);
  const headers = await cookieOf(server);
  using clock = shiftableClock();
  clock.advance(29 * 86_400_000);
  assert.equal(await statusWith(server, headers), 200);
  clock.advance(2 * 86_400_000);
  assert.equal(await statusWith(server, headers), 401);
});

Deno.test("an open stream sends no trace after a sign-out on another server", async () => {
  await using server = await startServer(TOKENS);
  await using twin = await startServer({ ...TOKENS, database: server.database });
  const headers = await cookieOf(server);
  const { body } = await fetch(`${server.url}/live`, { headers });
  let received = "";
  const ended = body.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (received += text) }));
  await server.send(toProtobuf([jsonSpan(1, 1, { name: "sent before" })]));
  await eventually(() => assert.match(received, /sent before/));
  await signOut(twin, headers);
  await server.send(toProtobuf([jsonSpan(2, 1, { name: "sent after" })]));
  await ended;
  assert.doesNotMatch(received, /sent after/);
});

Deno.test("signing in leads only to a path on this server", async () => {
  await using server = await startServer(TOKENS);
  const cases = {
    "/?q=a": "/?q=a",
    "//other.test": "/",
    "/\\other.test": "/",
    "/.//other.test": "/other.test",
  };
  for (const [next, location] of Object.entries(cases)) {
    const response = await signIn(server, TOKENS.token, `?${new URLSearchParams({ next })}`);
    assert.equal(response.headers.get("location"), location);
  }
});

Deno.test("off loopback the server does not start without a token", async () => {
  const { code, stderr } = await runCli([
    "serve",
    "--host=0.0.0.0",
    "--port=0",
    "--database=:memory:",
  ]);
  assert.equal(code, 1);
  assert.match(stderr, /NODEARTIFACT_TOKEN.*openssl rand/);
  await assert.rejects(
    startServer({ database: ":memory:", ingestToken: "alone" }),
    /needs a different/,
  );
});

Deno.test("a browser signs in once and lands where it was going", BROWSER_TEST, async () => {
  await using server = await startServer(TOKENS);
  await server.send(toProtobuf([jsonSpan(1, 1, { name: "checkout" })]));
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  await browser.visit("/?q=checkout");
  await assertAccessible(page);
  await page.getByLabel("Token").fill("wrong");
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("alert").waitFor();
  assert.match(browser.problems.splice(0).join(), /401/);
  await page.getByLabel("Token").fill(TOKENS.token);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "checkout", exact: true }).waitFor();
  assert.equal(page.url(), `${server.url}/?q=checkout`);
  assert.equal(await page.evaluate("document.cookie"), "");
});

for (const tokens of [{}, TOKENS]) {
  const name = `another site can neither read nor change anything, ${
    tokens.token ? "signed in" : "with no token"
  }`;
  Deno.test(name, BROWSER_TEST, async () => {
    await using server = await startServer(tokens);
    await server.send(toProtobuf([jsonSpan(1, 1)]));
    // The same host on another port is the hardest case, since it shares the server's cookies.
    const form = `<form method="post" action="${server.url}/delete?trace=${traceId(1)}"></form>`;
    await using other = serveOnLoopback(() =>
      new Response(form, { headers: { "content-type": "text/html" } })
    );
    await using browser = await openBrowser(server.url);
    const { page, context } = browser;
    if (tokens.token) await context.request.post("/sign-in", { form: { token: tokens.token } });
    const statuses = [];
    await page.goto(other.url);
    page.on("response", (response) => statuses.push(response.status()));
    const outcomes = await page.evaluate(async ([url, id]) => {
      const attempts = [
        fetch(`${url}/api/v1/traces`, { credentials: "include" }),
        fetch(`${url}/api/v1/traces/${id}`, { method: "DELETE", credentials: "include" }),
        fetch(`${url}/api/v1/import`, {
          method: "POST",
          mode: "no-cors",
          credentials: "include",
          body: "{}",
        }),
      ];
      return (await Promise.allSettled(attempts)).map(({ status }) => status);
    }, [server.url, traceId(1)]);
    assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);
    await page.evaluate("document.forms[0].submit()");
    await page.getByText("A page on another site may not use this server.").waitFor();
    assert.ok(!statuses.includes(303));
    assert.equal((await server.json("/api/v1/traces")).traces.length, 1);
    browser.problems.length = 0;
  });
}
