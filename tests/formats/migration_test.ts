import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { Conversations } from "../../bench/conversations.ts";
import { decodeRequest } from "../../server/otlp/decode.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { Database } from "../../server/store/kv/database.ts";
import { Store } from "../../server/store/store.ts";
import { copyDatabase, newDatabase } from "../support/database.ts";
import { LINUX_ONLY, MAIN, run, serveOnSmallDisk, spawnServer } from "../support/process.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { allRecords, assertKept, keyKinds } from "../support/store.ts";
import { ARRIVAL, writeFormat1 } from "./format_1.ts";
import { readBack, sentIn } from "./read_back.ts";

function conversations(count) {
  const traffic = new Conversations(1, "GenAI", { conversations: 24 });
  return Array.from(
    { length: count },
    () => decodeRequest(objectToProtobuf(traffic.next().request).slice()).spans,
  );
}

async function assertMigrated(database, blocks) {
  const store = await Store.open(database);
  await assertKept(store, blocks.flat());
  const records = await allRecords(store);
  assert.equal(records.reduce((sum, { spanCount }) => sum + spanCount, 0), blocks.flat().length);
  assert.ok(records.every(({ lastArrival }) => lastArrival === ARRIVAL));
  assert.deepEqual(
    (await keyKinds(store)).filter((kind) =>
      ["block", "trace", "head", "purge", "staged"].includes(kind)
    ),
    [],
  );
  await store.close();
}

Deno.test("a migration that fails at any commit says so, and the next opening finishes it", async () => {
  const expected = sentIn(JSON.parse(Deno.readTextFileSync(new URL("1.json", import.meta.url))));
  const { commit } = Database.prototype;
  for (let allowed = 0, isDone = false; !isDone; allowed++) {
    await using copy = await copyDatabase(new URL("1.kv", import.meta.url));
    const database = copy.location;
    let left = allowed;
    Database.prototype.commit = function (write) {
      return left-- > 0 ? commit.call(this, write) : Promise.reject(new Error("The disk is full."));
    };
    try {
      (await Store.open(database)).abandon();
      isDone = true;
    } catch (error) {
      assert.match(error.message, /Cannot finish migrating.*disk is full. Nothing is lost/);
    } finally {
      Database.prototype.commit = commit;
    }
    await using server = await startServer({ database });
    assert.deepEqual(await readBack(server), expected);
  }
});

Deno.test("a migration shows its progress, and survives kill -9 again and again", async () => {
  await using made = newDatabase();
  const database = made.location;
  const blocks = conversations(1500);
  await writeFormat1(database, blocks);
  let kills = 0;
  for (let output = ""; !output.includes("100%"); kills++) {
    const args = ["run", "-A", "-q", MAIN, "serve", "--port=0", "--database", database];
    const server = new Deno.Command(Deno.execPath(), { args, stdout: "null", stderr: "piped" })
      .spawn();
    const errors = server.stderr.pipeThrough(new TextDecoderStream()).getReader();
    output = await Promise.race([
      errors.read().then(({ value }) => value),
      delay(15_000, "100%", { ref: false }),
    ]);
    await delay(100 + 60 * kills);
    server.kill("SIGKILL");
    for (let next; (next = (await errors.read()).value);) output += next;
    await server.status;
    if (kills === 0) assert.match(output, /^Migrating the database to a new format/);
  }
  assert.ok(kills > 1);
  await assertMigrated(database, blocks);
});

Deno.test(
  "a migration on a full disk stops with the cause, and goes on once there is room",
  LINUX_ONLY,
  async () => {
    using folder = tempFolder();
    const database = `${folder.path}/old.db`;
    const blocks = conversations(400);
    await writeFormat1(database, blocks);
    // The write-ahead log reaches this limit on a file's size in the middle of the migration.
    const { code, stderr } = await run(["bash", ...serveOnSmallDisk(database, 1000)]);
    assert.equal(code, 1);
    assert.match(stderr, /Cannot finish migrating the database\..*(disk|I\/O).*Nothing is lost/);
    await (await spawnServer(database)).kill("SIGTERM");
    await assertMigrated(database, blocks);
  },
);

Deno.test("what format 1 had deleted, or never finished writing, does not come back", async () => {
  await using made = newDatabase();
  const database = made.location;
  const blocks = conversations(60);
  const [deleted, sentAgain] = new Set(blocks.flat().map((span) => span.traceId));
  const early = blocks.findIndex((spans) => spans.some((span) => span.traceId === sentAgain)) + 1;
  await writeFormat1(database, blocks);
  using kv = await Deno.openKv(database);
  await kv.delete(["trace", Uint8Array.fromHex(deleted)]);
  await kv.set(["purge", 9], [{ traceId: sentAgain, created: 1, blocks: [early] }]);
  await kv.set(["staged", 61], Date.now());
  await kv.set(["block", 61, 0], new Uint8Array(100).fill(7));
  await assertMigrated(
    database,
    blocks.map((spans, at) =>
      spans.filter(({ traceId }) =>
        traceId !== deleted && !(traceId === sentAgain && at + 1 === early)
      )
    ),
  );
});

Deno.test("a server of format 1 that is still running cannot commit during the migration", async () => {
  await using made = newDatabase();
  const database = made.location;
  await writeFormat1(database, conversations(20));
  using kv = await Deno.openKv(database);
  const before = await kv.get(["head"]);
  let during;
  await (await Store.open(database, { onMigration: () => during ??= kv.get(["head"]) })).close();
  const { value, versionstamp } = await during;
  assert.notEqual(versionstamp, before.versionstamp);
  // The first step of each of its commits.
  assert.throws(() => value.version + 1, TypeError);
});
