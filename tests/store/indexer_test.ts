import assert from "node:assert/strict";
import { Prose } from "../../bench/prose.ts";
import { RULES_VERSION } from "../../model/trace/read_trace.ts";
import { decoded, jsonSpan, traceId } from "../support/spans.ts";
import {
  allRecords,
  EMPTY_STORE,
  getSummary,
  getTrace,
  keyKinds,
  openStores,
} from "../support/store.ts";
import { findTraces } from "../../server/search/find_traces.ts";
import { Store } from "../../server/store/store.ts";
import { reindexSome } from "../../server/store/upkeep/reindex.ts";

const range = (count, from = 1) => Array.from({ length: count }, (_, index) => from + index);
const chat = (tokens) => ({ "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": tokens });
const run = (status, more = {}) => ({ "nodestep.status": status, "nodestep.input": "Hi", ...more });

/** Counts the rows that a store reads while `work` runs. */
async function rowsRead({ database }, work) {
  let rows = 0;
  const [getMany, batches] = [database.getMany.bind(database), database.batches.bind(database)];
  database.getMany = (keys) => (rows += keys.length, getMany(keys));
  database.batches = async function* (...args) {
    for await (const some of batches(...args)) yield (rows += some.length, some);
  };
  await work();
  Object.assign(database, { getMany, batches });
  return rows;
}

Deno.test("each process sees every acknowledged span in the summary, whoever wrote it or the catalog", async () => {
  await using stores = await openStores(3);
  const prose = new Prose(1);
  for (let span = 1; span <= 120; span++) {
    await prose.pick(stores).appendSpans(
      decoded([jsonSpan(1, span, { parent: 999, values: chat(10) }), jsonSpan(span + 1, 1)]),
    );
    const checkpoint = prose.random() < 0.4 && prose.pick(stores).indexer.checkpoint();
    const reader = prose.pick(stores);
    const { spanCount, inputTokens } = await getSummary(reader, traceId(1));
    assert.deepEqual([spanCount, inputTokens, (await allRecords(reader)).length], [
      span,
      10 * span,
      span + 1,
    ]);
    await checkpoint;
  }
});

Deno.test("of two processes' copies of a span, the summary has the one that its page shows", async () => {
  await using stores = await openStores(2);
  const send = (store, span, tokens) =>
    store.appendSpans(
      decoded([jsonSpan(1, span, { parent: span > 1 && 1, values: chat(tokens) })]),
    );
  for (const store of stores) await allRecords(store);
  await send(stores[0], 1, 100);
  await send(stores[1], 1, 200);
  const assertFirstCopy = async () => {
    for (const store of stores) {
      const { spans: [{ attributes }] } = await getTrace(store, traceId(1));
      const { inputTokens } = await getSummary(store, traceId(1));
      assert.deepEqual([inputTokens, attributes.get("gen_ai.usage.input_tokens")], [100, 100]);
    }
  };
  await assertFirstCopy();
  await send(stores[1], 2, 0);
  await assertFirstCopy();
  await stores[1].indexer.summarizeAgain([traceId(1)]);
  await assertFirstCopy();
});

Deno.test("a checkpoint that stops at any commit loses and repeats no trace, also when rows outgrow their page", async () => {
  for (let allowed = 0, isDone = false; !isDone; allowed++) {
    await using stores = await openStores(2);
    const [store, later] = stores;
    await store.appendSpans(decoded(range(300).map((id) => jsonSpan(id, 2, { parent: 1 }))));
    await store.indexer.checkpoint();
    const question = () =>
      String.fromCharCode(
        ...crypto.getRandomValues(new Uint16Array(3900)).map((code) => 0x4e00 + code % 20_000),
      );
    await store.appendSpans(
      decoded(
        range(300).map((id) =>
          jsonSpan(id, 1, { values: run("completed", { "nodestep.input": question() }) })
        ),
      ),
    );
    const commit = store.database.commit.bind(store.database);
    let left = allowed;
    store.database.commit = (write) =>
      left-- > 0 ? commit(write) : Promise.reject(new Error("crash"));
    isDone = await store.indexer.checkpoint().then(() => true, () => false);
    for (const reader of [store, later]) {
      const records = await allRecords(reader);
      assert.deepEqual(records.map((record) => record.traceId), range(300).map(traceId));
      assert.ok(records.every(({ spanCount, input }) => spanCount === 2 && input.length === 3900));
    }
    await later.deleteTraces(range(300).map(traceId));
    assert.deepEqual(await keyKinds(later), EMPTY_STORE);
    assert.ok(!isDone || allowed > 2);
  }
});

Deno.test("a trace that comes in thousands of requests stays whole, and each costs no more than the first", async () => {
  await using stores = await openStores(2);
  const [store, other] = stores;
  const add = (span) =>
    store.appendSpans(
      decoded([jsonSpan(1, span, { parent: span > 1 ? 1 : 0, values: { said: `word${span}x` } })]),
    );
  for (const span of range(2500)) await add(span);
  await store.indexer.checkpoint();
  assert.ok(
    await rowsRead(store, async () => (await add(2501), await getSummary(store, traceId(1)))) < 20,
  );
  const { record, summary, spans } = await getTrace(other, traceId(1));
  assert.deepEqual([summary.spanCount, spans.length, record.archived], [2501, 2501, 2]);
  assert.equal((await findTraces(other, { q: "text:word7x", limit: 1 })).traces.length, 1);
  await other.deleteTraces([traceId(1)]);
  assert.deepEqual(await keyKinds(other), EMPTY_STORE);
});

Deno.test("paging gives each run once while late roots move their starts and traces are deleted", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(
    decoded(range(400).map((id) => jsonSpan(id, 2, { parent: 1, start: 1000 + id }))),
  );
  const [listed, deleted] = [[], []];
  let [cursor, page] = ["", 0];
  do {
    const found = await findTraces(store, { limit: 30, cursor });
    listed.push(...found.traces.map((trace) => trace.traceId));
    const moved = range(400).filter((id) =>
      id % 14 === page % 14 && !deleted.includes(traceId(id))
    );
    await store.appendSpans(
      decoded(moved.map((id) => jsonSpan(id, 1, { start: 1000 + id - 200 }))),
    );
    deleted.push(listed.at(-1));
    await store.deleteTraces(deleted);
    if (++page % 3 === 0) await store.indexer.checkpoint();
    cursor = found.cursor;
  } while (cursor);
  assert.deepEqual(listed, range(400).reverse().map(traceId));
});

Deno.test("traces that arrive in any order of time are listed in order, however many match", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(2);
  const starts = range(20_000).map(() => prose.int(1, 5000));
  await store.appendSpans(decoded(starts.map((start, at) => jsonSpan(at + 1, 1, { start }))));
  await store.indexer.checkpoint();
  const expected = range(20_000).sort((a, b) => starts[b - 1] - starts[a - 1] || a - b).map(
    traceId,
  );
  assert.deepEqual((await allRecords(store)).map((record) => record.traceId), expected);
});

Deno.test("a new process lists the newest traces, and labels a run of a long thread, from a few pages", async () => {
  await using stores = await openStores(2);
  const [store, cold] = stores;
  const thread = { "nodestep.thread_id": "long" };
  await store.appendSpans(
    decoded(
      range(10_000).map((id) =>
        jsonSpan(id, 1, { start: id, values: run(id === 4999 ? "cancelled" : "completed", thread) })
      ),
    ),
  );
  await store.indexer.checkpoint();
  // One row for each page's header, and then the sections of those that are shown.
  assert.ok(await rowsRead(cold, () => cold.listRecords({ limit: 100 })) < 60);
  await cold.getRecords([traceId(1)]);
  assert.ok(
    await rowsRead(
      cold,
      async () =>
        assert.deepEqual((await getSummary(cold, traceId(5000))).labels, ["after a stop"]),
    ) < 15,
  );
});

Deno.test("a span that the rules cannot read is stored, and holds up no other", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const [odd, plain] = decoded([
    jsonSpan(1, 1, { values: chat(5) }),
    jsonSpan(2, 1, { values: chat(7) }),
  ]);
  odd.attributes.has = () => assert.fail("The rules have a fault.");
  await Promise.all([store.appendSpans([odd]), store.appendSpans([plain])]);
  const [first, second] = [await getTrace(store, traceId(1)), await getSummary(store, traceId(2))];
  assert.deepEqual([first.summary.spanCount, first.spans[0].attributes.size, second.inputTokens], [
    1,
    2,
    7,
  ]);
});

Deno.test("summaries of older rules are made again, and only those", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(decoded(range(600).map((id) => jsonSpan(id, 1, { values: chat(10) }))));
  await store.indexer.exclusive(async ({ catalog, commitWith }) => {
    for (const id of [3, 300, 599]) {
      await catalog.put({
        ...await catalog.get(traceId(id)),
        rules: RULES_VERSION - 1,
        inputTokens: 20,
      });
    }
    await commitWith(store.database.atomic(), []);
  });
  assert.equal((await getSummary(store, traceId(3))).inputTokens, 20);
  const steps = [];
  while (steps.at(-1) !== 0) steps.push((await reindexSome(store)).renewed);
  assert.deepEqual(steps, [1, 1, 1, 0]);
  const reopened = await Store.open(stores.location);
  assert.ok(
    (await allRecords(reopened)).every(({ inputTokens, rules }) =>
      inputTokens === 10 && rules === RULES_VERSION
    ),
  );
  await reopened.close();
});

Deno.test("a repeated announcement stores nothing, and shows that its sender is alive", async () => {
  await using stores = await openStores(2);
  const announce = () => stores[0].appendSpans(decoded([jsonSpan(1, 1)], { open: true }));
  await announce();
  const [before] = await stores[1].getRecords([traceId(1)]);
  while (Date.now() <= before.lastArrival);
  await announce();
  const [after] = await stores[1].getRecords([traceId(1)]);
  assert.ok(after.lastArrival > before.lastArrival);
  assert.deepEqual(after.pieces, before.pieces);
});
