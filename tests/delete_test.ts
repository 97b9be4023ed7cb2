import assert from "node:assert/strict";
import { deleteOlderThan } from "../server/store/upkeep/retention.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { runCli, spawnServer } from "./support/process.ts";
import { imported } from "./support/files.ts";
import { JSON_TYPE, startServer, tempFolder } from "./support/server.ts";
import { jsonSpan, toProtobuf, toRequest, traceId } from "./support/spans.ts";
import { eventually } from "./support/wait.ts";

const DAY_MS = 864e5;
const run = (id, name, thread) =>
  jsonSpan(id, 1, { name, start: id, values: { "session.id": thread } });
const RUNS = [
  run(1, "refund one", "a"),
  run(2, "refund two", "b"),
  run(3, "order", "b"),
  run(4, "stock", "c"),
];
const names = async (server) =>
  (await server.json("/api/v1/traces?limit=1000")).traces.map(({ name }) => name);

async function remove(server, path) {
  const response = await fetch(`${server.url}/api/v1/traces${path}`, { method: "DELETE" });
  return [response.status, await response.text()];
}

/** A one-span trace that is named by its number, and is this many days old. */
function aged(id, startDaysAgo, endDaysAgo = startDaysAgo) {
  const time = (days) => String(BigInt(Date.now() - days * DAY_MS) * 1_000_000n);
  return jsonSpan(id, 1, {
    name: `${id}`,
    startTimeUnixNano: time(startDaysAgo),
    endTimeUnixNano: time(endDaysAgo),
  });
}

Deno.test("the API deletes a trace, a thread or a search's results, and never everything by accident", async () => {
  await using server = await startServer();
  await server.send(toProtobuf(RUNS));
  for (
    const query of ["", "?q=", '?q=""', "?thread=", "?trace=", "?query=order", "?q=order&thread=a"]
  ) {
    assert.equal((await remove(server, query))[0], 400, query);
  }
  assert.deepEqual(await remove(server, `/${traceId(4)}`), [204, ""]);
  assert.equal((await remove(server, `/${traceId(4)}`))[0], 404);
  assert.deepEqual(await remove(server, "?q=one"), [200, '{"deleted":1}']);
  assert.deepEqual(await names(server), ["order", "refund two"]);
  assert.deepEqual(await remove(server, "?thread=b"), [200, '{"deleted":2}']);
  assert.deepEqual(await names(server), []);
});

Deno.test("a confirmed deletion removes the traces that were counted, whatever has changed since", async () => {
  await using server = await startServer();
  const node = { parent: 1, values: { "nodestep.node.name": "think" } };
  const failed = (id) =>
    jsonSpan(id, 1, { name: `${id}`, values: { "nodestep.status": "failed" } });
  await server.send(
    toProtobuf([failed(1), failed(2), ...[3, 4, 5].map((id) => jsonSpan(id, 2, node))]),
  );
  const { count, asOf } = await server.json("/api/v1/deletion?q=status:failed");
  await server.send(toProtobuf([failed(3), failed(4), failed(5), failed(6), jsonSpan(1, 2, node)]));
  assert.equal((await remove(server, `?q=status:running&asOf=${asOf}`))[0], 409);
  assert.equal((await remove(server, `?q=status:failed&asOf=${asOf + 1}`))[0], 409);
  // The confirmation may reach another process than the one that counted.
  await using other = await startServer({ database: server.database });
  assert.deepEqual([count, await remove(other, `?q=status:failed&asOf=${asOf}`)], [2, [
    200,
    '{"deleted":2}',
  ]]);
  assert.deepEqual(await names(server), ["3", "4", "5", "6"]);
});

Deno.test("reindex makes every summary again, on a server or in a database", async () => {
  await using server = await startServer();
  await server.send(toProtobuf(Array.from({ length: 300 }, (_, at) => jsonSpan(at + 1, 1))));
  for (const place of [["--server", server.url], ["--database", server.database]]) {
    await server.store.indexer.exclusive(async ({ catalog, commitWith }) => {
      await catalog.put({ ...await catalog.get(traceId(1)), name: "wrong" });
      await commitWith(server.store.database.atomic(), []);
    });
    assert.equal((await runCli(["reindex", ...place])).stdout, "Reindexed 300 traces.\n");
    assert.deepEqual(new Set(await names(server)), new Set(["span 1"]));
  }
});

Deno.test("the command deletes named traces, and a search's results only when told to", async () => {
  await using server = await startServer({ token: "secret" });
  await server.send(toProtobuf(RUNS));
  const cli = (...args) =>
    runCli(["delete", "--server", server.url, ...args], { env: { NODEARTIFACT_TOKEN: "secret" } });
  const unconfirmed = await cli("--search", "refund");
  assert.equal(unconfirmed.code, 1);
  assert.match(unconfirmed.stderr, /would delete 2 traces.*--yes/);
  assert.equal((await cli("--search", "refund", "--yes")).stdout, "Deleted 2 traces.\n");
  assert.equal((await cli(traceId(3))).stdout, "Deleted 1 trace.\n");
  assert.deepEqual(await names(server), ["stock"]);
});

Deno.test("the page asks first, and spares what arrives while it asks", BROWSER_TEST, async () => {
  await using server = await startServer();
  await server.send(toProtobuf(RUNS));
  await using browser = await openBrowser(server.url);
  await browser.visit("/delete?q=refund");
  await assertAccessible(browser.page);
  await server.send(toProtobuf([run(5, "refund three", "d")]));
  await browser.page.getByRole("button", { name: "Delete 2 traces" }).click();
  await browser.page.waitForURL("/");
  assert.deepEqual(await names(server), ["refund three", "stock", "order"]);
});

Deno.test("retention takes traces that ended long ago, however many, and no others", async () => {
  await using server = await startServer();
  const old = Array.from({ length: 600 }, (_, index) => aged(10 + index, 40));
  const timeless = jsonSpan(3, 1, { name: "3", startTimeUnixNano: "0", endTimeUnixNano: "0" });
  await server.send(toProtobuf([aged(1, 29), aged(2, 50, 1), timeless, ...old]));
  assert.equal(await deleteOlderThan(server.store, Date.now() - 30 * DAY_MS), 600);
  assert.deepEqual(await names(server), ["3", "1", "2"]);
});

Deno.test("a trace dated a year ahead is as old as its arrival", async () => {
  await using server = await startServer();
  await server.send(toProtobuf([aged(1, -365)]));
  assert.equal(await deleteOlderThan(server.store, Date.now() - DAY_MS), 0);
  assert.equal(await deleteOlderThan(server.store, Date.now() + 1), 1);
});

Deno.test("a retried batch does not bring a deleted trace back, and its sender is told", async () => {
  await using server = await startServer();
  const request = toRequest([jsonSpan(1, 1), jsonSpan(1, 2), jsonSpan(2, 1)]);
  await server.send(request);
  await server.store.deleteTraces([traceId(1)]);
  const retry = { method: "POST", headers: JSON_TYPE, body: JSON.stringify(request) };
  const { partialSuccess } = await (await fetch(`${server.url}/v1/traces`, retry)).json();
  assert.equal(+partialSuccess.rejectedSpans, 2);
  assert.match(partialSuccess.errorMessage, /trace was deleted.*import/);
  assert.equal(await server.countSpans(), 1);
  await imported(server.url, JSON.stringify(request));
  assert.equal(await server.countSpans(), 3);
});

Deno.test("--retention deletes by itself", async () => {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/test.db`, ["--retention", "30d"]);
  await server.send(toProtobuf([aged(1, 29), aged(2, 31)]));
  await eventually(async () => assert.deepEqual(await names(server), ["1"]));
  assert.match((await runCli(["serve", "--retention", "30"])).stderr, /as in 30d/);
});
