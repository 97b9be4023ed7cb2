import assert from "node:assert/strict";
import { decoded, jsonSpan, traceId } from "../../../tests/support/spans.ts";
import { openStores } from "../../../tests/support/store.ts";
import { keys } from "../kv/keys.ts";

/** The spans of a trace, and how many blocks were read from the database for them. */
async function open(store, trace) {
  const [record] = await store.getRecords([traceId(trace)]);
  const { database } = store;
  let reads = 0;
  database.getReadable = (wanted) => {
    reads += wanted.filter(([kind]) => kind === "spans").length;
    return Object.getPrototypeOf(database).getReadable.call(database, wanted);
  };
  const spans = await store.readSpans(record);
  return { names: spans.map(({ name }) => name), reads };
}

Deno.test("a trace that came in small requests opens without a read of its blocks, in that process", async () => {
  await using stores = await openStores(2);
  const spans = Array.from({ length: 100 }, (_, at) => jsonSpan(1, at + 1));
  for (const span of spans) await stores[0].appendSpans(decoded([span]));
  const names = spans.map(({ name }) => name);
  for (const _ of ["first", "again"]) {
    assert.deepEqual(await open(stores[0], 1), { names, reads: 0 });
  }
  assert.deepEqual(await open(stores[1], 1), { names, reads: 100 });

  await stores[0].appendSpans(
    decoded(Array.from({ length: 2000 }, (_, at) => jsonSpan(2, at + 1))),
  );
  assert.equal((await open(stores[0], 2)).reads, 1);
});

Deno.test("spans that come again after their block was damaged are stored again", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const spans = () => decoded([jsonSpan(1, 1), jsonSpan(1, 2, { parent: 1 })]);
  await store.appendSpans(spans());
  await store.indexer.checkpoint();
  await store.getVersion();
  const [{ key, value }] = await store.database.list({ prefix: keys.blocks });
  value[40] ^= 0xff;
  await store.database.commit(store.database.atomic().set(key, value));

  await store.appendSpans(spans());
  assert.equal((await store.database.list({ prefix: keys.blocks })).length, 2);
});
