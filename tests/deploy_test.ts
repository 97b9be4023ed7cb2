import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Traffic } from "../bench/traffic.ts";
import { BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { startKvConnect } from "./support/kv_connect.ts";
import { run, spawnListener } from "./support/process.ts";
import { PROTOBUF } from "./support/server.ts";
import { jsonSpan, toProtobuf, traceId } from "./support/spans.ts";
import { eventually } from "./support/wait.ts";

const ROOT = new URL("../", import.meta.url);
const { deploy } = JSON.parse(Deno.readTextFileSync(new URL("deno.json", ROOT)));
const args = ["run", "-A", "--quiet", fileURLToPath(new URL(deploy.runtime.entrypoint, ROOT))];
const token = "deploy-token";
const ENV = {
  DENO_DEPLOY: "true",
  PORT: "0",
  NODEARTIFACT_HOST: "127.0.0.1",
  NODEARTIFACT_TOKEN: token,
};

/** As on Deploy, the runtime and not the program knows where the database is. */
function startInstance(database) {
  const env = { ...ENV, ...database.env, DENO_KV_DEFAULT_PATH: database.url };
  return spawnListener(Deno.execPath(), { args, env });
}

function post(server, body) {
  const headers = { ...PROTOBUF, authorization: `Bearer ${token}` };
  return fetch(`${server.url}/v1/traces`, { method: "POST", headers, body });
}

Deno.test("the entry point refuses a database in memory, and running without a token", async () => {
  const cases = [[{}, /in memory.*Attach/], [{ NODEARTIFACT_TOKEN: "" }, /needs a token/]];
  for (const [more, message] of cases) {
    const env = { ...ENV, DENO_KV_DB_MODE: "memory", ...more };
    const { code, stderr } = await run([Deno.execPath(), ...args], { env });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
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
  const connection = await Deno.connect({
    hostname: "127.0.0.1",
    port: Number(new URL(first.url).port),
  });
  const head = "POST /v1/traces HTTP/1.1\r\nhost: any.test\r\nexpect: 100-continue\r\n" +
    `authorization: Bearer ${token}\r\ncontent-type: application/x-protobuf\r\ncontent-length: ${body.length}\r\n\r\n`;
  await connection.write(new TextEncoder().encode(head));
  await connection.read(new Uint8Array(256));
  const ended = first.kill("SIGINT");
  await eventually(async () =>
    assert.match(await (await fetch(`${first.url}/health`)).text(), /stopping/)
  );
  await connection.write(body);
  assert.match(await new Response(connection.readable).text(), /^HTTP\/1.1 200/);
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
