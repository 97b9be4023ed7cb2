import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fc from "fast-check";
import { Traffic } from "../../bench/traffic.ts";
import { readSample } from "../support/samples.ts";
import { decoded, jsonSpan, spanId, traceId } from "../support/spans.ts";
import { Store } from "../../server/store/store.ts";
import {
  allRecords,
  EMPTY_STORE,
  getTrace,
  keyKinds,
  openStores,
  storedText,
} from "../support/store.ts";

const range = (count, from = 1) => Array.from({ length: count }, (_, index) => from + index);
const listAll = async (store) => store.summarize(await store.listRecords({ limit: 1000 }));
const noise = (bytes) => randomBytes(bytes * 3 / 4).toString("base64");

Deno.test("any order, batching and repetition of spans gives the same summaries", async () => {
  const files = ["approval", "stopped", "edited", "subagent", "running"];
  const spans = [
    ...files.flatMap((name) => readSample(`nodestep/${name}.jsonl`)),
    ...readSample("sdk/vercel-ai7.pb"),
  ];
  async function summariesAfter(batches, atOnce) {
    const store = await Store.open(":memory:");
    if (atOnce) await Promise.all(batches.map((batch) => store.appendSpans(batch)));
    else for (const batch of batches) await store.appendSpans(batch);
    const summaries = await listAll(store);
    await store.close();
    // A running trace lasts until now.
    return summaries.map((one) => one.status === "running" ? { ...one, durationMs: 0 } : one);
  }
  const expected = await summariesAfter([spans]);
  assert.equal(expected.reduce((sum, { spanCount }) => sum + spanCount, 0), spans.length);

  const twice = [...spans, ...spans];
  const order = fc.shuffledSubarray(twice, { minLength: twice.length });
  await fc.assert(
    fc.asyncProperty(
      order,
      fc.integer({ min: 1, max: 20 }),
      fc.boolean(),
      async (sent, size, atOnce) => {
        const batches = Object.values(Object.groupBy(sent, (_, index) => Math.floor(index / size)));
        assert.deepEqual(await summariesAfter(batches, atOnce), expected);
      },
    ),
    { seed: 4318, numRuns: 25 },
  );
});

Deno.test("two processes given the same spans at once count each once", async () => {
  await using stores = await openStores(2);
  const traffic = new Traffic(1);
  const batches = range(12).map(() => decoded(traffic.spans(100)));
  await Promise.all(stores.map(async (store) => {
    for (const batch of batches) await store.appendSpans(batch);
  }));
  const expected = Map.groupBy(batches.flat(), (span) => span.traceId);
  const summaries = await listAll(stores[0]);
  assert.equal(summaries.length, expected.size);
  for (const { traceId, spanCount } of summaries) {
    assert.equal(spanCount, expected.get(traceId).length);
    assert.equal((await getTrace(stores[1], traceId)).spans.length, spanCount);
  }
});

Deno.test("of two spans with one id, the first stays", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(
    decoded([jsonSpan(1, 1, { name: "first" }), jsonSpan(1, 1, { name: "second" })]),
  );
  await store.appendSpans(decoded([jsonSpan(1, 1, { name: "third", start: -5 }), jsonSpan(2, 1)]));
  const { summary, spans } = await getTrace(store, traceId(1));
  assert.deepEqual([summary.name, summary.spanCount, spans.map((span) => span.name)], ["first", 1, [
    "first",
  ]]);
});

Deno.test("a finished span replaces its announcement, in either order", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const announce = (trace) => store.appendSpans(decoded([jsonSpan(trace, 1)], { open: true }));
  const finish = (trace) => store.appendSpans(decoded([jsonSpan(trace, 1)]));
  const view = async (trace) => {
    const { summary, spans } = await getTrace(store, traceId(trace));
    return [summary.status, summary.spanCount, spans.map((span) => span.open)];
  };
  await announce(1);
  await announce(1);
  assert.deepEqual(await view(1), ["running", 0, [true]]);
  await finish(1);
  await finish(2);
  await announce(2);
  for (const trace of [1, 2]) assert.deepEqual(await view(trace), ["completed", 1, [false]]);
});

Deno.test("a 10 MB attribute that does not compress is stored once and read whole", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const large = noise(10_000_000);
  const spans = decoded([jsonSpan(1, 1, { values: { large } }), jsonSpan(1, 2)]);
  await store.appendSpans(spans);
  const parts = (await store.database.list({ prefix: ["spans"] })).length;
  await store.appendSpans(spans);
  const trace = await getTrace(store, traceId(1));
  assert.equal(trace.spans.length, 2);
  assert.ok(trace.spans[0].attributes.get("large") === large);
  assert.equal((await store.database.list({ prefix: ["spans"] })).length, parts);
});

Deno.test("a trace of 100,000 spans opens, and another process knows all of its ids", async () => {
  await using stores = await openStores(2);
  const some = (from, count) =>
    decoded(range(count, from).map((id) => jsonSpan(1, id, { parent: id >> 1 })));
  for (let from = 1; from <= 100_000; from += 10_000) {
    await stores[0].appendSpans(some(from, 10_000));
  }
  await stores[1].appendSpans([...some(5, 3), ...some(99_999, 3)]);
  await stores[0].appendSpans(some(100_001, 1));
  const { summary, spans } = await getTrace(stores[0], traceId(1));
  assert.equal(summary.spanCount, 100_001);
  assert.equal(new Set(spans.map((span) => span.spanId)).size, spans.length);
  assert.equal(spans.length, 100_001);
});

Deno.test("thousands of traces with long inputs and threads fit in commits", async () => {
  await using stores = await openStores();
  const values = (id) => ({
    "nodestep.input": "注".repeat(5000),
    "nodestep.thread_id": `${id}`.repeat(3000),
  });
  await stores[0].appendSpans(
    decoded(range(1000).map((id) => jsonSpan(id, 1, { values: values(id) }))),
  );
  assert.equal((await listAll(stores[0])).length, 1000);
});

Deno.test("the list pages through traces that start together, newest first and then by id", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(decoded(range(9).map((id) => jsonSpan(id, 1, { start: id % 3 }))));
  const listed = [];
  for (let page, after; (page = await store.listRecords({ limit: 2, after })).length > 0;) {
    listed.push(...page.map((record) => record.traceId));
    after = page.at(-1);
  }
  assert.deepEqual(listed, [2, 5, 8, 1, 4, 7, 3, 6, 9].map(traceId));
  assert.deepEqual((await allRecords(store)).map((record) => record.traceId), listed);
});

Deno.test("deleting takes a trace out of shared blocks, and deleting all leaves nothing", async () => {
  await using stores = await openStores(2);
  const [store, other] = stores;
  const spans = [
    ...readSample("nodestep/stopped.jsonl"),
    ...decoded([jsonSpan(1, 1, { values: { secret: "swordfish" } }), jsonSpan(2, 1)]),
  ];
  await store.appendSpans(spans);
  for (const id of range(70)) await store.appendSpans(decoded([jsonSpan(3, id)]));
  await store.appendSpans(decoded([jsonSpan(4, 1, { values: { large: noise(2_000_000) } })]));
  const before = await allRecords(other);

  assert.equal(await store.deleteTraces([traceId(1), traceId(99)]), 1);
  assert.equal(await getTrace(other, traceId(1)), null);
  assert.equal((await allRecords(other)).length, before.length - 1);
  const left = await storedText(other);
  assert.ok(left.includes("span 1") && !left.includes("swordfish"));
  assert.deepEqual((await getTrace(other, traceId(2))).spans.map((span) => span.spanId), [
    spanId(1),
  ]);

  await store.deleteTraces(before.map((record) => record.traceId));
  assert.deepEqual(await keyKinds(store), EMPTY_STORE);
  await store.appendSpans(decoded([jsonSpan(3, 1)]), { restoresDeleted: true });
  assert.equal((await getTrace(other, traceId(3))).summary.spanCount, 1);
});

Deno.test("repair removes a span that a crash left half written, once nobody can own it", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const commit = store.database.commit.bind(store.database);
  let left = 3;
  store.database.commit = (write) =>
    left-- > 0 ? commit(write) : Promise.reject(new Error("crash"));
  const spans = decoded([jsonSpan(1, 1, { values: { large: noise(4_000_000) } })]);
  await assert.rejects(store.appendSpans(spans), /crash/);
  store.database.commit = commit;
  assert.deepEqual(await listAll(store), []);
  await store.repair();
  assert.ok((await keyKinds(store)).includes("spans"));
  await store.repair(Date.now() + 8 * 24 * 3600_000);
  assert.deepEqual(await keyKinds(store), EMPTY_STORE);
});

Deno.test("a watcher learns of what another process stores", async () => {
  await using stores = await openStores(2);
  const stop = new AbortController();
  const changes = stores[0].watchChanges(await stores[0].getVersion(), stop.signal);
  for (const id of [1, 2]) {
    const next = changes.next();
    await stores[1].appendSpans(decoded([jsonSpan(id, 1)]));
    assert.deepEqual([...(await next).value.traceIds], [traceId(id)]);
  }
  stop.abort();
  assert.equal((await changes.next()).done, true);
});

Deno.test("findDiagram gives the newest diagram that a graph has within one service", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const run = (id, start, graph) =>
    store.appendSpans(decoded([jsonSpan(id, 1, {
      name: `nodestep.graph ${graph}`,
      start,
      values: { "nodestep.graph.name": graph, "nodestep.graph.mermaid": `diagram ${id}` },
    })]));
  await run(1, 20, "agent");
  await run(2, 10, "agent");
  await run(3, 30, "other");
  assert.equal(await store.findDiagram("agent", "support"), "diagram 1");
  assert.equal(await store.findDiagram("agent", "billing"), null);
  await store.deleteTraces([traceId(1)]);
  assert.equal(await store.findDiagram("agent", "support"), "diagram 2");
});

Deno.test("a trace that another process has deleted comes back by an import, and not by a retry", async () => {
  await using stores = await openStores(2);
  const spans = decoded([jsonSpan(1, 1)]);
  await stores[0].appendSpans(spans);
  await stores[1].deleteTraces([traceId(1)]);
  const retried = [...spans, ...decoded([jsonSpan(1, 2), jsonSpan(2, 1)])];
  const restarted = await Store.open(stores.location);
  for (const store of [...stores, restarted]) {
    assert.deepEqual(await store.appendSpans(retried), new Set([traceId(1)]));
  }
  await restarted.close();
  assert.deepEqual((await allRecords(stores[1])).map((row) => row.traceId), [traceId(2)]);
  await stores[0].appendSpans(spans, { restoresDeleted: true });
  assert.equal((await getTrace(stores[1], traceId(1))).summary.spanCount, 1);
});

Deno.test("a page of many threads is labelled, whether few or most of the store's runs were stopped", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const run = (id, thread, status) =>
    jsonSpan(id, 1, {
      start: id,
      values: {
        "nodestep.thread_id": `th-${thread}`,
        "nodestep.status": status,
        "nodestep.input": "Hi",
      },
    });
  const labelled = async () =>
    (await store.summarize(await store.listRecords({ limit: 20 })))
      .filter(({ labels }) => labels.includes("after a stop")).map(({ thread }) => thread);
  await store.appendSpans(
    decoded([run(1, 1, "cancelled"), ...range(20).map((n) => run(100 + n, n, "completed"))]),
  );
  assert.deepEqual(await labelled(), ["th-1"]);
  await store.appendSpans(decoded(range(60, 20).map((n) => run(n, n, "cancelled"))));
  assert.deepEqual(await labelled(), ["th-20", "th-1"]);
});
