import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { decoded, jsonSpan, traceId } from "../../../tests/support/spans.ts";
import { openStores } from "../../../tests/support/store.ts";
import { DamagedError, StoreUnavailableError } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import { BlockReader } from "./block_reader.ts";

/** More blocks than are read at once. The block with id N has trace N. */
const IDS = Array.from({ length: 130 }, (_, at) => at + 1);

/** A store with those blocks, of which every tenth has several parts. It records each read. */
async function openBlocks() {
  const stores = await openStores();
  const [store] = stores;
  store.indexer.close();
  const texts = new Map();
  for (const id of IDS) {
    texts.set(id, randomBytes(id % 10 === 0 ? 150_000 : 1500).toString("base64"));
    await store.appendSpans(decoded([jsonSpan(id, 1, { values: { text: texts.get(id) } })]));
  }
  const { database } = store;
  const getReadable = database.getReadable.bind(database);
  const reads = { ids: [], underWay: 0, mostAtOnce: 0 };
  database.getReadable = (keys) => {
    if (keys[0]?.[0] !== "spans") return getReadable(keys);
    reads.ids.push(...keys.map((key) => key[1]));
    reads.mostAtOnce = Math.max(reads.mostAtOnce, ++reads.underWay);
    return getReadable(keys).finally(() => reads.underWay--);
  };
  /** The ids of the blocks that are shown, in order. Each must have its own content. */
  async function shown(reader, ids, needs = "text", options = {}) {
    const seen = [];
    await reader.visit(ids, needs, (block) => {
      assert.equal(block.pieces[0].traceId, traceId(block.id));
      const end = texts.get(block.id).slice(-100);
      assert.ok(needs === "stubs" || Buffer.concat([block.stubs, block.text]).includes(end));
      seen.push(block.id);
    }, options);
    return sorted(seen);
  }
  return { store, database, reads, shown, [Symbol.asyncDispose]: stores[Symbol.asyncDispose] };
}

const sorted = (ids) => ids.toSorted((a, b) => a - b);

Deno.test("each block is shown once, with four reads under way at a time", async () => {
  await using blocks = await openBlocks();
  assert.deepEqual(await blocks.shown(new BlockReader(blocks.database), IDS), IDS);
  assert.deepEqual([sorted(blocks.reads.ids), blocks.reads.mostAtOnce], [IDS, 4]);
});

Deno.test("readers that want the same blocks at the same time read each once", async () => {
  await using blocks = await openBlocks();
  const reader = new BlockReader(blocks.database);
  const wanted = [IDS, IDS, IDS.slice(7, 90), IDS.toReversed(), [10]];
  const seen = await Promise.all(wanted.map((ids) => blocks.shown(reader, ids)));
  assert.deepEqual(seen, wanted.map(sorted));
  assert.deepEqual(sorted(blocks.reads.ids), IDS);
});

Deno.test("a reader gets whole blocks when another's read has no text, or has left the cache", async () => {
  await using blocks = await openBlocks();
  for (const cachedBytes of [undefined, 500_000, 1]) {
    const reader = new BlockReader(blocks.database, { cachedBytes });
    const needs = ["stubs", "text", "stubs", "text"];
    const seen = await Promise.all(needs.map((needs) => blocks.shown(reader, IDS, needs)));
    assert.deepEqual(seen, needs.map(() => IDS));
  }
});

Deno.test("deleted blocks are left out, and damaged ones fail only the reader that does not skip them", async () => {
  await using blocks = await openBlocks();
  const { store, database, shown } = blocks;
  await store.deleteTraces([traceId(3), traceId(100)]);
  const part = (id, number) => [...keys.block(id), number];
  const [cut, flipped, partless] = [part(25, 0), part(26, 0), part(120, 1)];
  const { value } = await database.get(flipped);
  value[40] ^= 1;
  await database.commit(
    database.atomic().set(cut, new Uint8Array(3)).set(flipped, value).delete(partless),
  );
  const left = IDS.filter((id) => ![3, 100, 25, 26, 120].includes(id));
  for (const strictFirst of [true, false]) {
    const reader = new BlockReader(database);
    const visits = [
      () => assert.rejects(shown(reader, IDS), DamagedError),
      async () => assert.deepEqual(await shown(reader, IDS, "text", { skipsDamaged: true }), left),
    ];
    await Promise.all((strictFirst ? visits : visits.reverse()).map((visit) => visit()));
    assert.equal(reader.skipped, 3);
  }
});

Deno.test("a read that fails does not fail the reader that waits for it", async () => {
  await using blocks = await openBlocks();
  const { database, shown } = blocks;
  const { getReadable } = database;
  database.getReadable = () => {
    database.getReadable = getReadable;
    return Promise.reject(new StoreUnavailableError());
  };
  const [reader, ids] = [new BlockReader(database), IDS.slice(0, 15)];
  const [first, second] = [shown(reader, ids), shown(reader, ids)];
  await assert.rejects(first, StoreUnavailableError);
  assert.deepEqual(await second, ids);
});
