import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { sendNooa } from "../../bench/journal_traffic.ts";
import { Traffic } from "../../bench/traffic.ts";
import { readBack } from "../formats/read_back.ts";
import { serveOnLoopback } from "../support/http.ts";
import { startKvConnect } from "../support/kv_connect.ts";
import { run } from "../support/nooa.ts";
import { cliArgs, runCli } from "../support/process.ts";
import { JSON_TYPE, startServer, tempFolder } from "../support/server.ts";
import { toProtobuf, traceId } from "../support/spans.ts";

for (const by of ["server", "database"]) {
  Deno.test(`a backup by --${by}, under traffic, has every trace that was acknowledged, whole`, async () => {
    using folder = tempFolder();
    await using server = await startServer();
    const traffic = new Traffic(1);
    const sent = new Map();
    async function sendRun() {
      const spans = traffic.agentRun();
      sent.set(spans[0].traceId, spans.length);
      await server.send(toProtobuf(spans));
    }
    while (sent.size < 200) await sendRun();
    const acknowledged = [...sent.keys()];

    const file = `${folder.path}/it's a backup.db`;
    let result;
    runCli(["backup", file, `--${by}`, by === "server" ? server.url : server.database])
      .then((ended) => result = ended);
    while (result === undefined) await sendRun();
    assert.equal(result.code, 0, result.stderr);
    assert.deepEqual(readdirSync(folder.path), ["it's a backup.db"]);
    assert.equal(statSync(file).mode & 0o077, 0);

    await using restored = await startServer({ database: file });
    const rows = await restored.store.listRecords({ limit: Infinity });
    assert.ok(new Set(rows.map((row) => row.traceId)).isSupersetOf(new Set(acknowledged)));
    for (const row of rows) assert.equal(row.spanCount, sent.get(row.traceId));
  });
}

Deno.test("a backup of a KV server is a file with its traces, messages and notes", async () => {
  using folder = tempFolder();
  await using database = startKvConnect();
  await using server = await startServer({ database: database.url });
  assert.equal(
    (await runCli(["backup", `${folder.path}/empty.db`, "--server", server.url])).code,
    0,
  );
  await server.sendSample("nodestep/edited.jsonl");
  await sendNooa(server.url, run(1));
  const note = { method: "POST", headers: JSON_TYPE, body: '{"name":"a","comment":"twice"}' };
  await (await fetch(`${server.url}/api/v1/traces/${traceId(1)}/notes`, note)).text();
  for (const [by, place] of [["server", server.url], ["database", database.url]]) {
    const { code, stderr } = await runCli(["backup", `${folder.path}/${by}.db`, `--${by}`, place]);
    assert.equal(code, 0, stderr);
    await using restored = await startServer({ database: `${folder.path}/${by}.db` });
    const [copy, original] = [await readBack(restored), await readBack(server)];
    assert.deepEqual(copy.traces, original.traces);
    assert.deepEqual(copy.found["note:twice"], [traceId(1)]);
  }
});

Deno.test("a backup replaces no file, and leaves an older format as it is", async () => {
  using folder = tempFolder();
  const [old, copy] = [`${folder.path}/old.db`, `${folder.path}/copy.db`];
  Deno.copyFileSync(new URL("../formats/1.kv", import.meta.url), old);
  assert.match((await runCli(["backup", old, "--database", old])).stderr, /exists already/);
  assert.match(
    (await runCli(["backup", `${folder.path}/no/a.db`, "--database", old])).stderr,
    /Cannot write/,
  );
  assert.equal((await runCli(["backup", copy, "--database", old])).code, 0);
  for (const file of [old, copy]) {
    using kv = await Deno.openKv(file);
    assert.equal((await kv.get(["format"])).value.version, 1);
  }
});

Deno.test("a backup or an export that is stopped leaves no part of the data behind", async () => {
  let asked;
  // The answer begins and never ends.
  await using server = serveOnLoopback(() => {
    asked.resolve();
    const body = new ReadableStream({ start: (out) => out.enqueue(new Uint8Array(9)) });
    return new Response(body, { headers: { "x-nodeartifact": "1" } });
  });
  const cases = [[["backup"], "SIGINT", 130], [["export", "-o"], "SIGTERM", 143]];
  for (const [command, signal, code] of cases) {
    using folder = tempFolder();
    const args = cliArgs([...command, `${folder.path}/a`, "--server", server.url]);
    asked = Promise.withResolvers();
    const child = new Deno.Command(Deno.execPath(), { args }).spawn();
    await asked.promise;
    assert.equal(readdirSync(folder.path).length, 1);
    child.kill(signal);
    assert.deepEqual([(await child.status).code, readdirSync(folder.path)], [code, []]);
  }
});
