import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { deleteBeyond } from "../../server/store/upkeep/retention.ts";
import { runCli, spawnServer } from "../support/process.ts";
import { PROTOBUF, startServer, tempFolder } from "../support/server.ts";
import { decoded, toProtobuf, traceId } from "../support/spans.ts";
import { allRecords, openStores } from "../support/store.ts";
import { eventually } from "../support/wait.ts";
import { CAN_MOUNT, heavyTrace, smallDisk } from "./support.ts";

/** Sends traces of 100 KB until one is refused, and returns how many were taken. */
async function fill(server, first = 1) {
  for (let number = first; number < first + 500; number++) {
    const body = toProtobuf([heavyTrace(number, 100_000)]);
    const response = await fetch(`${server.url}/v1/traces`, {
      method: "POST",
      headers: PROTOBUF,
      body,
    });
    const text = await response.text();
    if (response.ok) continue;
    assert.equal(response.status, 503);
    assert.match(text, /disk is full\. Delete some traces/);
    return number - first;
  }
  assert.fail("The disk never filled.");
}

async function remove(server, from, to) {
  const query = Array.from({ length: to - from }, (_, at) => `trace=${traceId(from + at)}`).join(
    "&",
  );
  const response = await fetch(`${server.url}/api/v1/traces?${query}`, { method: "DELETE" });
  assert.deepEqual(await response.json(), { deleted: to - from });
}

Deno.test("on a full disk, deleting works and makes room, again and again", CAN_MOUNT, async () => {
  await using disk = await smallDisk();
  await using server = await disk.serve();
  const taken = await fill(server);
  assert.ok(taken > 100, `only ${taken} of 160 fit`);
  assert.equal(await server.countSpans(), taken);
  await remove(server, 1, 51);
  const more = await fill(server, 1000);
  assert.ok(more > 35, `only ${more} fit in the room of 50`);
  await remove(server, 51, 101);
  await server.send(toProtobuf([heavyTrace(2000, 100_000)]));
  assert.equal(await server.countSpans(), taken + more - 99);
});

Deno.test("a disk that another program has filled is freed by --retention", CAN_MOUNT, async () => {
  await using disk = await smallDisk();
  const first = await disk.serve();
  for (let number = 1; number <= 60; number++) {
    await first.send(toProtobuf([heavyTrace(number, 100_000)]));
  }
  await first.kill();
  assert.match((await disk.shell("cat /dev/zero > filler")).stderr, /No space left/);
  await using server = await disk.serve("--retention=1m");
  await eventually(async () => assert.equal(await server.countSpans(), 0));
  await eventually(() => server.send(toProtobuf([heavyTrace(3_600_000, 100_000)])));
});

Deno.test(
  "export reads a database on a read-only disk, with its write-ahead log",
  CAN_MOUNT,
  async () => {
    await using disk = await smallDisk();
    for (const [count, signal] of [[3, "SIGKILL"], [6, "SIGTERM"]]) {
      const server = await disk.serve();
      await server.send(toProtobuf([0, 1, 2].map((back) => heavyTrace(count - back, 100))));
      await server.kill(signal);
      assert.equal((await disk.shell("mount -o remount,ro,bind .")).code, 0);
      const { code, stdout, stderr } = await disk.cli(["export", "--database", disk.database]);
      assert.deepEqual([code, stderr, stdout.match(/"name":"trace \d"/g).length], [0, "", count]);
      await disk.shell("mount -o remount,rw,bind .");
    }
  },
);

Deno.test("--max-size deletes the oldest traces, and the file stays within it", async () => {
  using folder = tempFolder();
  const database = `${folder.path}/a.db`;
  await using server = await spawnServer(database, ["--max-size", "4MB"]);
  for (let number = 1; number <= 120; number++) {
    await server.send(toProtobuf([heavyTrace(number, 100_000)]));
  }
  await eventually(() =>
    assert.ok(statSync(database).size + statSync(`${database}-wal`).size <= 4.3e6)
  );
  const names = (await server.json("/api/v1/traces")).traces.map(({ name }) => name);
  assert.ok(names.length > 30 && names.length < 40, `${names.length} are left`);
  assert.deepEqual(names, names.map((_, at) => `trace ${120 - at}`));
  for (const size of ["500", "5KB", "lots"]) {
    assert.match((await runCli(["serve", "--max-size", size])).stderr, /at least 1MB.*as in 500MB/);
  }
});

Deno.test("the size limit deletes one huge old trace, and none of the small ones after it", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(decoded([heavyTrace(1, 3e6)]));
  await store.appendSpans(decoded(Array.from({ length: 600 }, (_, at) => heavyTrace(2 + at, 100))));
  assert.ok(await store.size() > 3e6);
  await deleteBeyond(store, 2e6);
  assert.equal((await allRecords(store)).length, 600);
  assert.ok(await store.size() < 1e6);
});

Deno.test("deleted text leaves the file, and the file shrinks", async (test) => {
  // These are too short and too random for zstd to compress, so they appear in the file as they are.
  const secrets = Array.from({ length: 200 }, () => crypto.randomUUID());
  function inFiles(folder) {
    const bytes = Buffer.concat(
      readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`)),
    );
    return secrets.filter((secret) => bytes.includes(secret.slice(-12))).length;
  }
  for (const ending of ["runs on", "stops", "is killed and starts again"]) {
    await test.step(`when the server ${ending}`, async () => {
      using folder = tempFolder();
      const database = `${folder.path}/a.db`;
      await using server = await spawnServer(database);
      for (const [at, secret] of secrets.entries()) {
        await server.send(toProtobuf([heavyTrace(2 * at + 1, 0, secret)]));
        await server.send(
          toProtobuf([heavyTrace(2 * at + 2, at % 2 ? 0 : 20_000, at % 2 ? "kept" : "bulk")]),
        );
      }
      assert.ok(inFiles(folder.path) > 100);
      await (await fetch(`${server.url}/api/v1/traces?q=-kept`, { method: "DELETE" })).text();
      if (ending !== "runs on") await server.kill(ending === "stops" ? "SIGTERM" : "SIGKILL");
      if (ending === "stops") assert.equal(inFiles(folder.path), 0);
      await using again = ending === "runs on" ? undefined : await startServer({ database });
      await eventually(() => assert.equal(inFiles(folder.path), 0));
      assert.ok(statSync(database).size < 300_000);
      assert.equal(await (again ?? server).countSpans(), 100);
    });
  }
});
