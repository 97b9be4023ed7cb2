import assert from "node:assert/strict";
import { prepareConversations } from "../bench/conversation_load.ts";
import { sendLoad } from "../bench/load.ts";
import { toAttributes } from "../bench/traffic.ts";
import { decodeRequest } from "../server/otlp/decode.ts";
import { keys } from "../server/store/kv/keys.ts";
import { Store } from "../server/store/store.ts";
import { shiftableClock } from "./support/clock.ts";
import { startKvConnect } from "./support/kv_connect.ts";
import { startServer } from "./support/server.ts";
import { decoded, jsonSpan, traceId } from "./support/spans.ts";
import { assertKept, EMPTY_STORE, keyKinds, openStores } from "./support/store.ts";
import { eventually } from "./support/wait.ts";
import { heavyTrace } from "./upkeep/support.ts";

Deno.test("four instances take turns at every conversation, refuse nothing and lose nothing", async () => {
  await using database = startKvConnect({ roundTripMs: 4 });
  await using stack = new AsyncDisposableStack();
  const instances = [];
  while (instances.length < 4) {
    instances.push(stack.use(await startServer({ database: database.url })));
  }
  const load = prepareConversations(1, "GenAI", 2500);
  await sendLoad(instances.map(({ url }) => `${url}/v1/traces`), load);
  for (const instance of instances) assert.equal(await instance.countSpans(), load.spans);
  await assertKept(instances[0].store, load.bodies.flatMap((body) => decodeRequest(body).spans));
});

Deno.test("one instance writes the checkpoints for all, and another takes over when it has gone", async () => {
  await using stores = await openStores();
  const [follower, leader] = [stores[0], await Store.open(stores.location)];
  const assertLogIsEmpty = async () =>
    assert.deepEqual(await follower.database.list({ prefix: keys.log }), []);
  await follower.appendSpans(decoded([jsonSpan(1, 1)]));
  await leader.appendSpans(decoded([jsonSpan(1, 2)]));
  await leader.indexer.checkpoint();

  const commits = [];
  const commit = follower.database.commit.bind(follower.database);
  follower.database.commit = (write) => (commits.push(write), commit(write));
  for (let span = 3; span < 7; span += 2) {
    await follower.appendSpans(decoded([jsonSpan(1, span)]));
    await leader.appendSpans(decoded([jsonSpan(1, span + 1)]));
    await eventually(assertLogIsEmpty);
  }
  assert.equal(commits.length, 2, "the follower has committed its spans, and no checkpoint");

  leader.abandon();
  await follower.appendSpans(decoded([jsonSpan(1, 7)]));
  // The follower takes over after ten seconds without a checkpoint from another process.
  using clock = shiftableClock();
  await eventually(() => {
    clock.advance(10_000);
    return assertLogIsEmpty();
  });
  assert.equal((await follower.listRecords({ limit: 9 }))[0].spanCount, 7);
});

Deno.test("of instances that start together, only one goes on to write a checkpoint", async () => {
  await using database = startKvConnect({ roundTripMs: 4 });
  await using stack = new AsyncDisposableStack();
  const stores = [];
  while (stores.length < 4) {
    stores.push(stack.adopt(await Store.open(database.url), (store) => store.abandon()));
  }
  await Promise.all(stores.map((store, at) => store.appendSpans(decoded([jsonSpan(1, at + 1)]))));

  // A process reads the log only to summarise it.
  const summarizers = new Set();
  for (const store of stores) {
    const read = store.log.read.bind(store.log);
    store.log.read = () => (summarizers.add(store), read());
  }
  await eventually(async () =>
    assert.deepEqual(await stores[0].database.list({ prefix: keys.log }), [])
  );
  assert.equal(summarizers.size, 1);
  assert.equal((await stores[3].listRecords({ limit: 9 }))[0].spanCount, 4);
});

Deno.test("many scores at once, and a trace in many blocks, stay within denokv's ten checks", async () => {
  await using database = startKvConnect();
  await using server = await startServer({ database: database.url });
  for (let span = 1; span <= 25; span++) {
    await server.store.appendSpans(decoded([jsonSpan(1, span)]));
  }
  const votes = Array.from(
    { length: 25 },
    (_, at) => ({ traceId: traceId(1), name: "thumbs", value: 1, user: `u-${at}` }),
  );
  await server.send(votes, "/v1/scores");
  assert.equal((await server.json(`/api/v1/traces/${traceId(1)}/notes`)).notes.length, 25);
  assert.equal(await server.store.deleteTraces([traceId(1)]), 1);
  assert.deepEqual(await keyKinds(server.store), EMPTY_STORE);
});

Deno.test("a cold instance reads little of the store for the list and for a recent search", async () => {
  await using database = startKvConnect();
  const store = await Store.open(database.url);
  const dayAgo = `${(Date.now() - 864e5) * 1e6}`;
  for (let first = 1; first < 12_000; first += 500) {
    const times = { startTimeUnixNano: dayAgo, endTimeUnixNano: dayAgo };
    await store.appendSpans(
      decoded(
        Array.from({ length: 500 }, (_, at) => ({ ...heavyTrace(first + at, 1000), ...times })),
      ),
    );
  }
  await store.flush();
  const attributes = toAttributes({ result: "a teapot" });
  await store.appendSpans(decoded([{ ...heavyTrace(3_000_000, 0, "refund"), attributes }]));
  const units = await store.size() / 4096;
  // As on a busy server, the log is not empty.
  store.abandon();

  const before = database.usage.readUnits;
  await using cold = await startServer({ database: database.url });
  assert.equal((await cold.json("/api/v1/traces?limit=1")).traces[0].name, "refund");
  for (const q of ["after:1h refund", "after:1h text:teapot"]) {
    assert.equal((await cold.json(`/api/v1/traces?q=${q}`)).traces.length, 1);
  }
  const read = database.usage.readUnits - before;
  assert.ok(read < 0.06 * units, `${read} of ${units} units`);
});
