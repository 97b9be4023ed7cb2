import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { mock } from "node:test";
import { sendNooa } from "../../bench/journal_traffic.ts";
import { parseAnnotation, parseVote } from "../../model/notes/notes_input.ts";
import { keys } from "../../server/store/kv/keys.ts";
import { addAnnotations, addNotes } from "../../server/store/notes/notes.ts";
import { Store } from "../../server/store/store.ts";
import { purgeOrphanJournals } from "../../server/store/upkeep/upkeep.ts";
import { wipe } from "../../server/store/upkeep/wipe.ts";
import { run } from "../support/nooa.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { decoded, toProtobuf, traceId } from "../support/spans.ts";
import { allRecords, storedText } from "../support/store.ts";
import { CAN_MOUNT, heavyTrace, smallDisk } from "./support.ts";

async function openFile(folder) {
  const store = await Store.open(`${folder.path}/a.db`);
  return {
    store,
    isMarked: async () => (await store.database.get(keys.unwiped)).versionstamp !== null,
    holds: (text) =>
      [...Deno.readDirSync(folder.path)].some(({ name }) =>
        Buffer.from(Deno.readFileSync(`${folder.path}/${name}`)).includes(text)
      ),
    [Symbol.asyncDispose]: () => store.close(),
  };
}

Deno.test("a replaced vote is wiped, and one that is only sent again costs no wipe", async () => {
  using folder = tempFolder();
  await using file = await openFile(folder);
  const { store } = file;
  const secret = crypto.randomUUID();
  const vote = (comment) =>
    addNotes(store, [
      parseVote({ traceId: traceId(1), name: "a", value: 1, user: "ann", comment }),
    ]);
  await store.appendSpans(decoded([heavyTrace(1, 10)]));
  await vote(secret);
  await vote(secret);
  await store.flush();
  assert.deepEqual([await file.isMarked(), file.holds(secret)], [false, true]);
  await vote("fine");
  assert.ok(await file.isMarked());
  await wipe(store);
  assert.deepEqual([await file.isMarked(), file.holds(secret.slice(-12))], [false, false]);
});

Deno.test("a journal or a note whose spans never came is wiped", async () => {
  using folder = tempFolder();
  const server = await startServer({ database: `${folder.path}/a.db` });
  await sendNooa(server.url, run(1).slice(0, -1));
  await server.stop();
  await using file = await openFile(folder);
  const { store } = file;
  assert.equal(await purgeOrphanJournals(store, -1000), 1);
  assert.ok(await file.isMarked());
  await wipe(store);
  await purgeOrphanJournals(store, -1000);
  assert.ok(!await file.isMarked());

  await addAnnotations(store, [parseAnnotation({ session_id: "s", name: "a", comment: "teapot" })]);
  await purgeOrphanJournals(store, -1000);
  await wipe(store);
  assert.ok(!file.holds("teapot"));
});

Deno.test("a server that lacks the disk for a wipe says so", CAN_MOUNT, async () => {
  await using disk = await smallDisk();
  await using server = await disk.serveWithErrors();
  for (let number = 1; number <= 60; number++) {
    await server.send(toProtobuf([heavyTrace(number, 100_000)]));
  }
  await fetch(`${server.url}/api/v1/traces/${traceId(1)}`, { method: "DELETE" });
  await server.kill("SIGTERM");
  assert.match(await server.readErrors(), /Deleted text may be left.*twice its size/);
});

Deno.test("many small blocks are purged in a few commits, also by two processes at once", async () => {
  using folder = tempFolder();
  await using one = await openFile(folder);
  await using other = await openFile(folder);
  for (let number = 1; number <= 300; number += 3) {
    const names = ["first", "second", "kept"];
    await one.store.appendSpans(decoded(names.map((name, at) => heavyTrace(number + at, 9, name))));
  }
  const commits = mock.method(one.store.database, "commit");
  const every = (first, count) => Array.from({ length: count }, (_, at) => traceId(first + 3 * at));
  await one.store.deleteTraces(every(151, 50));
  assert.ok(commits.mock.callCount() < 20, `${commits.mock.callCount()} commits`);
  await Promise.all([
    one.store.deleteTraces(every(1, 50)),
    other.store.deleteTraces(every(2, 100)),
  ]);
  assert.doesNotMatch(await storedText(one.store), /first|second/);
  const records = await allRecords(other.store);
  assert.equal(records.length, 100);
  for (const record of records) assert.equal((await other.store.readSpans(record))[0].name, "kept");
});
