import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { prepareConversations } from "../bench/conversation_load.ts";
import { ALL_DIALECTS } from "../bench/dialects.ts";
import { sendNooa } from "../bench/journal_traffic.ts";
import { sendLoad } from "../bench/load.ts";
import { Traffic } from "../bench/traffic.ts";
import { readBack } from "./formats/read_back.ts";
import { BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { bearer, beginPost } from "./support/http.ts";
import { startKvConnect } from "./support/kv_connect.ts";
import { jsonLog, logsToProtobuf } from "./support/logs.ts";
import { callTool } from "./support/mcp.ts";
import { run as nooaRun } from "./support/nooa.ts";
import { findDeno, run, spawnListener, spawnServer } from "./support/process.ts";
import { JSON_TYPE, PROTOBUF } from "./support/server.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "./support/spans.ts";
import { eventually } from "./support/wait.ts";

const ROOT = new URL("../", import.meta.url);
const { deploy } = JSON.parse(Deno.readTextFileSync(new URL("deno.json", ROOT)));
const args = ["run", "-A", "--quiet", fileURLToPath(new URL(deploy.runtime.entrypoint, ROOT))];
/** The version that Deno Deploy's docs name. */
const DEPLOY_DENO = await findDeno("2.5.0");
const token = "deploy-token";
const ENV = {
  DENO_DEPLOY: "true",
  PORT: "0",
  NODEARTIFACT_HOST: "127.0.0.1",
  NODEARTIFACT_TOKEN: token,
};

/** As on Deploy, the database's address is given to the runtime, and not to the program. */
async function startInstance(database) {
  const env = { ...ENV, ...database.env, DENO_KV_DEFAULT_PATH: database.url };
  const instance = await spawnListener(DEPLOY_DENO, { args, env });
  // A graceful stop takes seconds on this Deno, and the tests that need one ask for it.
  return { ...instance, [Symbol.asyncDispose]: () => instance.kill() };
}

function post(server, body) {
  const headers = { ...PROTOBUF, ...bearer(token) };
  return fetch(`${server.url}/v1/traces`, { method: "POST", headers, body });
}

Deno.test("the entry point refuses a database in memory, and running without a token", async () => {
  const cases = [[{}, /in memory.*Attach/], [{ NODEARTIFACT_TOKEN: "" }, /needs a token/]];
  for (const [more, message] of cases) {
    const env = { ...ENV, DENO_KV_DB_MODE: "memory", ...more };
    const { code, stderr } = await run([DEPLOY_DENO, ...args], { env });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});

Deno.test("an older Deno is refused in one line", async () => {
  const { code, stderr } = await run([await findDeno("2.4.4"), ...args], { env: ENV });
  assert.deepEqual([code, stderr], [
    1,
    "nodeartifact: This is Deno 2.4.4, and 2.5.0 or later is needed.\n",
  ]);
});

Deno.test("on Deploy's runtime, conversations are taken, shown, searched, exported and deleted", async () => {
  await using database = startKvConnect();
  await using instance = await startInstance(database);
  const headers = bearer(token);
  const get = async (path, options = {}) => {
    const response = await fetch(instance.url + path, { headers, ...options });
    const text = await response.text();
    assert.ok(response.ok, `${path}: ${text}`);
    return text;
  };
  const loads = ALL_DIALECTS.map((dialect, seed) => prepareConversations(seed, dialect, 1200));
  for (const load of loads) {
    const authorized = { ...load, headers: { ...load.headers, ...headers } };
    await sendLoad(`${instance.url}/v1/traces`, authorized);
  }
  await instance.sendSample("nodestep/subagent.jsonl");
  const spans = await instance.countSpans();
  assert.ok(spans > 3600);

  assert.match(await get("/"), /<table/);
  for (const { longest: [a, b] } of loads) {
    for (const path of [`/traces/${a}`, `/traces/${a}/timeline`, `/compare?a=${a}&b=${b}`]) {
      await get(path);
    }
  }
  assert.ok((await instance.json("/api/v1/traces?q=text:vuvuzelas")).traces.length >= 3);
  assert.match(await get("/metrics"), /nodeartifact_/);

  const [traceId] = loads[0].longest;
  const exported = await get(`/api/v1/export?trace=${traceId}`);
  const masked = await get("/api/v1/share", {
    method: "POST",
    body: JSON.stringify({ traces: [traceId], masks: ["the"] }),
    headers: { ...headers, ...JSON_TYPE },
  });
  assert.ok(JSON.parse(masked).contents.found[0] > 0);
  await get(`/api/v1/traces/${traceId}`, { method: "DELETE" });
  assert.ok(await instance.countSpans() < spans);
  await get("/api/v1/import", {
    method: "POST",
    body: exported,
    headers: { ...headers, "content-type": "application/octet-stream" },
  });
  assert.equal(await instance.countSpans(), spans);
});

Deno.test("on Deploy's runtime, logs are taken and an agent reads them over MCP", async () => {
  await using database = startKvConnect();
  await using instance = await startInstance(database);
  await instance.send(logsToProtobuf([jsonLog(1, 1, "the kettle is empty")]), "/v1/logs");
  await instance.send(toProtobuf([jsonSpan(1, 1)]));
  const call = (name, args) => callTool(instance.url, name, args, token);
  assert.match(await call("search", { query: "text:kettle" }), /kettle is empty/);
  const shown = await call("show", { trace: traceId(1), span: spanId(1), part: "logs" });
  assert.match(shown, /the kettle is empty/);
});

Deno.test("what a newer Deno stores in the database, Deploy's runtime reads", async () => {
  await using database = startKvConnect();
  await using newer = await spawnServer(database.url);
  await sendNooa(newer.url, nooaRun(1));
  await newer.send(toProtobuf([jsonSpan(2, 1), jsonSpan(3, 1)]));
  const note = { method: "POST", headers: JSON_TYPE, body: '{"name":"a","comment":"twice"}' };
  await (await fetch(`${newer.url}/api/v1/traces/${traceId(2)}/notes`, note)).text();
  await fetch(`${newer.url}/api/v1/traces/${traceId(3)}`, { method: "DELETE" });
  const expected = await readBack(newer);
  assert.deepEqual(expected.traces.map(({ notes }) => notes), [[], ["twice"]]);
  await newer.kill("SIGTERM");
  await using instance = await startInstance(database);
  assert.deepEqual(await readBack(instance), expected);
});

Deno.test(
  "two instances take halves of the same traces, and a page on one follows the other",
  BROWSER_TEST,
  async () => {
    await using database = startKvConnect();
    await using first = await startInstance(database);
    await using second = await startInstance(database);
    const traffic = new Traffic(7);
    const runs = Array.from({ length: 20 }, () => traffic.agentRun());
    await Promise.all([first, second].map(async (instance, half) => {
      for (const run of runs) {
        await instance.send(toProtobuf(run.filter((_, index) => index % 2 === half)));
      }
    }));
    for (const instance of [first, second]) {
      const { traces } = await instance.json("/api/v1/traces");
      assert.deepEqual(
        traces.map(({ spanCount }) => spanCount),
        runs.map((run) => run.length).reverse(),
      );
    }

    await using browser = await openBrowser(first.url);
    await browser.context.request.post("/sign-in", { form: { token } });
    await browser.visit("/");
    await second.send(toProtobuf(traffic.agentRun("Sent to the other instance")));
    await browser.page.getByRole("link", { name: "Sent to the other instance" }).waitFor();

    // The open event stream must not keep the instance from stopping by itself.
    assert.equal((await first.kill("SIGINT")).code, 0);
    await browser.page.close();
    browser.problems.length = 0;
  },
);

Deno.test("SIGINT lets a request that is under way be stored and answered", async () => {
  await using database = startKvConnect();
  await using first = await startInstance(database);
  const body = toProtobuf([jsonSpan(1, 1)]);
  using request = await beginPost(first, "/v1/traces", {
    ...PROTOBUF,
    ...bearer(token),
    host: "any.test",
    expect: "100-continue",
    "content-length": body.length,
  });
  assert.equal(await request.readStatus(), 100);
  const ended = first.kill("SIGINT");
  await eventually(async () =>
    assert.match(await (await fetch(`${first.url}/health`)).text(), /stopping/)
  );
  await request.write(body);
  assert.equal(await request.readStatus(), 200);
  assert.equal((await ended).code, 0);

  await using second = await startInstance(database);
  assert.equal((await second.json(`/api/v1/traces/${traceId(1)}`)).trace.spanCount, 1);
});

Deno.test("an unreachable database gives 503, and the server recovers by itself", async () => {
  await using database = startKvConnect();
  await using instance = await startInstance(database);
  const body = toProtobuf([jsonSpan(1, 1)]);
  database.down = true;
  const refused = await post(instance, body);
  assert.deepEqual([refused.status, refused.headers.get("retry-after")], [503, "1"]);
  assert.match(await refused.text(), /database is unavailable/);
  database.down = false;
  await eventually(() => instance.send(body));
  assert.equal((await instance.json(`/api/v1/traces/${traceId(1)}`)).trace.spanCount, 1);
});
