import assert from "node:assert/strict";
import { Conversations } from "../../bench/conversations.ts";
import { decodeRequest, readSpans } from "../../server/otlp/decode.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { Database } from "../../server/store/kv/database.ts";
import { Store } from "../../server/store/store.ts";
import { copyDatabase, newDatabase } from "../support/database.ts";
import { contentsOf, exported } from "../support/files.ts";
import {
  cliArgs,
  LINUX_ONLY,
  run,
  serveArgs,
  serveOnSmallDisk,
  spawnListener,
  spawnServer,
} from "../support/process.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { jsonSpan, toProtobuf, traceId } from "../support/spans.ts";
import { allRecords, assertKept, getTrace, keyKinds } from "../support/store.ts";
import { ARRIVAL, writeFormat1 } from "./format_1.ts";
import { searchResults } from "./read_back.ts";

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
  async function stateAfterOpening(database) {
    await using server = await startServer({ database });
    return [await contentsOf(server.store), await searchResults(server)];
  }
  // formats_test.ts checks an undisturbed migration against what the old server read back.
  await using undisturbed = await copyDatabase(new URL("1.kv", import.meta.url));
  const expected = await stateAfterOpening(undisturbed.location);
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
    assert.deepEqual(await stateAfterOpening(database), expected);
  }
});

Deno.test("a migration shows its progress, and survives kill -9 again and again", async () => {
  await using empty = newDatabase();
  const database = empty.location;
  const blocks = conversations(400);
  await writeFormat1(database, blocks);
  const preload = `--preload=${import.meta.resolve("./kill_at_commit.ts")}`;
  const args = cliArgs(serveArgs(database), [preload]);
  // Each block is deleted in a commit of its own, so these are too few to finish the migration.
  for (const commit of [1, 3, 30, 270]) {
    const env = { KILL_AT_COMMIT: `${commit}` };
    // A server that finishes the migration would otherwise run for ever.
    const signal = AbortSignal.timeout(120_000);
    const { code, stderr } = await run([Deno.execPath(), ...args], { env, signal });
    assert.equal(code, 128 + 9, stderr);
    assert.doesNotMatch(stderr, /100%/);
    if (commit > 3) assert.match(stderr, /^Migrating the database to a new format/);
  }
  await using server = await spawnListener(Deno.execPath(), { args, stderr: "piped" });
  await server.kill();
  assert.match(await server.readErrors(), /^Migrating the database to a new format.*100%\n$/s);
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
  await using empty = newDatabase();
  const database = empty.location;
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
  await using empty = newDatabase();
  const database = empty.location;
  await writeFormat1(database, conversations(20));
  using kv = await Deno.openKv(database);
  const before = await kv.get(["head"]);
  let during;
  await (await Store.open(database, { onMigration: () => during ??= kv.get(["head"]) })).close();
  const { value, versionstamp } = await during;
  assert.notEqual(versionstamp, before.versionstamp);
  // A server of format 1 computes this before each commit.
  assert.throws(() => value.version + 1, TypeError);
});

Deno.test("a span of format 1 with more attributes than may now be sent opens whole", async () => {
  await using empty = newDatabase();
  const values = Object.fromEntries(Array.from({ length: 250_000 }, (_, at) => [`k${at}`, at]));
  const blocks = [[...readSpans(toProtobuf([jsonSpan(1, 1, { values }), jsonSpan(1, 2)]))]];
  await writeFormat1(empty.location, blocks);
  await assertMigrated(empty.location, blocks);
  await using server = await startServer({ database: empty.location });
  const [{ attributes }] = (await getTrace(server.store, traceId(1))).spans;
  assert.deepEqual([attributes.size, attributes.get("k249999")], [250_000, 249_999]);
  assert.match(await exported(server.url), /"k249999"/);
});
