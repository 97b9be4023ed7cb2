import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { prepareConversations } from "../../bench/conversation_load.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { sendNooa } from "../../bench/journal_traffic.ts";
import { readPrices, usePrices } from "../../model/reading/own_prices.ts";
import { ingest } from "../../server/ingest/ingest.ts";
import { ingestLogs } from "../../server/ingest/logs.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { salvageRows } from "../../server/store/file/salvage.ts";
import { keys } from "../../server/store/kv/keys.ts";
import { decompress } from "../../server/store/kv/compression.ts";
import { blockOf } from "../../server/store/spans/block.ts";
import { Store } from "../../server/store/store.ts";
import { shiftableClock } from "../support/clock.ts";
import { DENOKV, startKvConnect } from "../support/kv_connect.ts";
import { run as nooaRun } from "../support/nooa.ts";
import { listSamples, readSampleRequests } from "../support/samples.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { decoded, jsonSpan, toRequest, traceId } from "../support/spans.ts";
import {
  allRecords,
  assertKept,
  EMPTY_STORE,
  getSummary,
  keyKinds,
  openStores,
} from "../support/store.ts";
import { eventually } from "../support/wait.ts";

const said = (role, content) => [{ role, parts: [{ type: "text", content }] }];
const CHAT = {
  "gen_ai.operation.name": "chat",
  "gen_ai.request.model": "house-model",
  "gen_ai.usage.input_tokens": 1_000_000,
  "gen_ai.usage.output_tokens": 0,
};
const AGENT = {
  "gen_ai.operation.name": "invoke_agent",
  "gen_ai.input.messages": said("user", "A secret?"),
  "gen_ai.output.messages": said("assistant", "Kept."),
};

/** Has a store leave the summaries to another for good, and not only for the next seconds. */
function leaveSummaries({ indexer }) {
  indexer.close();
  Object.defineProperty(indexer, "hasPeers", { value: true });
}

/** Two stores on one database. Neither writes a checkpoint unless it is asked to. */
async function openPair() {
  const stores = await openStores(2);
  const [writer, summarizer] = stores;
  leaveSummaries(writer);
  summarizer.indexer.close();
  return { writer, summarizer, [Symbol.asyncDispose]: stores[Symbol.asyncDispose] };
}

const sharedOutlines = ({ database }) => database.list({ prefix: ["outlines"] });

/** The rows by trace id, without what says when and where their spans were stored. */
async function rowsOf(store) {
  const place = { created: 0, lastArrival: 0, pieces: [], borrowed: [], earlierStarts: [] };
  return new Map((await allRecords(store)).map((row) => [row.traceId, { ...row, ...place }]));
}

/**
 * A row may name more addresses, if an earlier summary read a call that the last one does not need.
 * Without one of those that it needs, a late journal would not reach it.
 */
function assertSameRows(actual, expected) {
  assert.deepEqual([...actual.keys()], [...expected.keys()]);
  for (const [traceId, row] of expected) {
    const { addresses, ...rest } = actual.get(traceId);
    assert.deepEqual({ ...rest, addresses: row.addresses }, row);
    assert.deepEqual(row.addresses.filter((address) => !addresses.includes(address)), []);
  }
}

/** Runs `send` for a single store, and for a pair, and asserts that they make the same rows. */
async function assertSameAsAlone(send) {
  await using alone = await openStores();
  await using pair = await openPair();
  await send(alone[0], alone[0]);
  await send(pair.writer, pair.summarizer);
  assert.ok((await sharedOutlines(pair.summarizer)).length > 0);
  const [expected, actual] = [await rowsOf(alone[0]), await rowsOf(pair.summarizer)];
  assertSameRows(actual, expected);
  return expected;
}

/** The ids of the blocks that a store reads from now on. */
function watchBlockReads({ database }) {
  const ids = new Set();
  const getMany = database.getMany.bind(database);
  database.getMany = (keys) => {
    for (const [kind, id] of keys) if (kind === "spans") ids.add(id);
    return getMany(keys);
  };
  return ids;
}

for (const dialect of ALL_DIALECTS) {
  Deno.test(`shared outlines give the summaries of a single process in ${dialect} conversations`, async () => {
    const { bodies } = prepareConversations(1, dialect, 4000);
    const rows = await assertSameAsAlone(async (writer, summarizer) => {
      for (const [at, body] of bodies.entries()) {
        await ingest(at % 4 === 1 ? summarizer : writer, body);
        if (at % 7 === 3) await summarizer.indexer.current();
        if (at === bodies.length >> 1) await summarizer.indexer.checkpoint();
      }
    });
    assert.ok(rows.values().some(({ input, answer }) => input && answer));
  });
}

for (const order of ["before", "after"]) {
  for (const taker of ["writer", "summarizer"]) {
    Deno.test(`the samples have the same summaries if the ${taker} takes their logs ${order} their spans`, async () => {
      const { logs, spans } = listSamples();
      await assertSameAsAlone(async (writer, summarizer) => {
        const sendLogs = async () => {
          for (const request of logs.flatMap(readSampleRequests)) {
            await ingestLogs({ writer, summarizer }[taker], request);
          }
        };
        if (order === "before") await sendLogs();
        for (const request of spans.flatMap(readSampleRequests)) await ingest(writer, request);
        if (order === "after") await sendLogs();
      });
    });
  }
}

Deno.test("a question that only a journal has reaches the summary, before or after its spans", async () => {
  await using alone = await startServer();
  await using writer = await startServer();
  leaveSummaries(writer.store);
  const summarizer = await Store.open(writer.database);
  await using _ = { [Symbol.asyncDispose]: () => summarizer.close() };
  summarizer.indexer.close();
  const [second, third] = [2, 3].map((trace) => nooaRun(trace, { session: `shop ${trace}` }));
  for (const [server, reader] of [[alone, alone.store], [writer, summarizer]]) {
    await sendNooa(server.url, [...nooaRun(1), second.at(-1), third.at(-1), ...third.slice(0, -1)]);
    await reader.indexer.current();
    await sendNooa(server.url, second.slice(0, -1));
  }
  assert.ok((await sharedOutlines(summarizer)).length > 0);
  const rows = await rowsOf(summarizer);
  assert.deepEqual(rows, await rowsOf(alone.store));
  assert.deepEqual([...rows.values()].map(({ input }) => /kettle/.test(input)), [true, true, true]);
});

Deno.test("a process that sees another's checkpoint shares outlines, which saves reading its blocks", async () => {
  await using stores = await openStores(2);
  const [writer, summarizer] = stores;
  for (const { indexer } of stores) indexer.close();
  await writer.appendSpans(decoded([jsonSpan(1, 1)]));
  assert.deepEqual(await sharedOutlines(writer), []);
  await summarizer.indexer.checkpoint();
  await writer.indexer.current();
  await writer.appendSpans(decoded([jsonSpan(2, 1, { values: AGENT })]));
  const read = watchBlockReads(summarizer);
  assert.equal((await getSummary(summarizer, traceId(2))).input, "A secret?");
  assert.deepEqual([...read], []);
});

Deno.test("outlines that were made with other prices are not used", async () => {
  await using pair = await openPair();
  using _ = { [Symbol.dispose]: () => usePrices(new Map()) };
  usePrices(readPrices({ "house-model": { input: 1, output: 1 } }));
  await pair.writer.appendSpans(decoded([jsonSpan(1, 1, { values: CHAT })]));
  usePrices(readPrices({ "house-model": { input: 3, output: 3 } }));
  assert.equal((await getSummary(pair.summarizer, traceId(1))).cost, 3);
});

Deno.test("outlines of another maker, and damaged ones, are not used", async () => {
  await using pair = await openPair();
  const { writer, summarizer } = pair;
  for (const id of [1, 2, 3]) {
    await writer.appendSpans(decoded([jsonSpan(id, 1, { values: AGENT })]));
  }
  const { database } = writer;
  const write = database.atomic().set(keys.blockOutlines(1), {
    maker: "0",
    bytes: new Uint8Array(9),
  });
  // The store's own `set` would add a checksum that fits.
  Deno.AtomicOperation.prototype.set.call(write, keys.blockOutlines(2), new Uint8Array(9).fill(7));
  await database.commit(write);
  const read = watchBlockReads(summarizer);
  const rows = await allRecords(summarizer);
  assert.deepEqual(rows.map(({ input }) => input), Array(3).fill("A secret?"));
  assert.deepEqual([...read], [1, 2]);
});

Deno.test("a block whose outlines do not fit in one value is summarised from its spans", async () => {
  const spans = Array.from({ length: 2000 }, (_, at) => {
    const name = Array.from({ length: 4 }, () => crypto.randomUUID()).join();
    return jsonSpan(1 + at % 50, 1 + at, { name });
  });
  await assertSameAsAlone(async (writer) => {
    await writer.appendSpans(decoded([jsonSpan(99, 1)]));
    await writer.appendSpans(decoded(spans));
  });
});

Deno.test("a long scope name is not written out for each span", async () => {
  await using pair = await openPair();
  const request = toRequest(Array.from({ length: 500 }, (_, at) => jsonSpan(1, 1 + at)));
  request.resourceSpans[0].scopeSpans[0].scope = { name: "s".repeat(100_000) };
  await ingest(pair.writer, objectToProtobuf(request));
  const [{ value }] = await sharedOutlines(pair.writer);
  assert.ok(decompress(value.bytes).length < 500 * 1000);
});

Deno.test("a checkpoint of either process empties the log, also of more blocks than one commit removes", async () => {
  await using pair = await openPair();
  let id = 0;
  for (const store of [pair.summarizer, pair.writer]) {
    const logged = () => store.database.list({ prefix: keys.log });
    for (let count = 0; count < 600; count++) {
      await pair.writer.appendSpans(decoded([jsonSpan(++id, 1, { values: AGENT })]));
    }
    assert.equal((await logged()).length, 600);
    await store.indexer.checkpoint();
    assert.equal((await logged()).length, 0);
  }
});

for (const dialect of ALL_DIALECTS) {
  Deno.test(`a process that has missed checkpoints reads few blocks for growing ${dialect} traces`, async () => {
    await using stores = await openStores(3);
    stores.forEach(leaveSummaries);
    const { bodies } = prepareConversations(1, dialect, 3000);
    for (const [at, body] of bodies.entries()) {
      await ingest(stores[at % 3], body);
      if (at === bodies.length - 30) await stores[0].indexer.checkpoint();
    }
    const expected = await rowsOf(stores[0]);
    const read = watchBlockReads(stores[1]);
    assertSameRows(await rowsOf(stores[1]), expected);
    assert.ok(read.size < bodies.length / 10, `${read.size} of ${bodies.length} blocks`);
  });
}

Deno.test(
  "outlines are gone from a KV server after ten minutes",
  { ignore: !!DENOKV },
  async () => {
    await using database = startKvConnect();
    const store = await Store.open(database.url);
    await using _ = { [Symbol.asyncDispose]: () => store.close() };
    leaveSummaries(store);
    await store.appendSpans(decoded([jsonSpan(1, 1, { values: AGENT })]));
    await store.indexer.checkpoint();
    assert.equal((await sharedOutlines(store)).length, 1);
    using clock = shiftableClock();
    clock.advance(601_000);
    assert.deepEqual(await sharedOutlines(store), []);
  },
);

Deno.test("deleting a trace in either process leaves no outlines, which hold its text", async () => {
  for (const deleter of ["writer", "summarizer"]) {
    await using pair = await openPair();
    await pair.writer.appendSpans(decoded([jsonSpan(1, 1, { values: AGENT })]));
    const [{ value }] = await sharedOutlines(pair.writer);
    assert.ok(decompress(value.bytes).includes("A secret?"));
    await pair[deleter].deleteTraces([traceId(1)]);
    assert.deepEqual(await sharedOutlines(pair.writer), []);
    assert.deepEqual(await keyKinds(pair.writer), EMPTY_STORE);
  }
});

Deno.test("another trace's damaged outlines do not keep a deleted question", async () => {
  await using pair = await openPair();
  const { database } = pair.writer;
  await pair.writer.appendSpans(decoded([jsonSpan(1, 1)]));
  await pair.writer.appendSpans(decoded([jsonSpan(2, 1, { values: AGENT })]));
  const [first, second] = await sharedOutlines(pair.writer);
  // The database's own `set` would add a checksum.
  const damage = database.atomic();
  Deno.AtomicOperation.prototype.set.call(damage, first.key, new Uint8Array(1));
  await database.commit(damage);
  assert.equal(await pair.writer.deleteTraces([traceId(2)]), 1);
  assert.equal((await database.get(second.key)).value, null);
});

Deno.test(
  "outlines still expire in a salvaged file, and nothing else does",
  { ignore: !!DENOKV },
  async () => {
    using folder = tempFolder();
    const [file, copy] = [`${folder.path}/a.db`, `${folder.path}/b.db`];
    const store = await Store.open(file);
    leaveSummaries(store);
    await store.appendSpans(decoded([jsonSpan(1, 1, { values: AGENT })]));
    await store.close();
    await salvageRows(file, copy);
    const [expected, actual] = [file, copy].map((path) => {
      const sqlite = new DatabaseSync(path);
      using _ = { [Symbol.dispose]: () => sqlite.close() };
      return sqlite.prepare("select k, expiration_ms from kv where expiration_ms >= 0").all();
    });
    assert.equal(expected.length, 1);
    assert.deepEqual(actual, expected);
  },
);

Deno.test("an import stores a deleted trace again while its old outlines are being read", async () => {
  await using stores = await openStores(2);
  const [other, importer] = stores;
  stores.forEach(leaveSummaries);
  const sent = decoded([jsonSpan(1, 1, { values: AGENT }), jsonSpan(1, 2, { parent: 1 })]);
  await importer.appendSpans(decoded([jsonSpan(2, 1)]));
  await other.appendSpans([sent[0]]);
  await other.indexer.checkpoint();
  await importer.indexer.current();
  const block = blockOf((await other.getRecords([traceId(1)]))[0].pieces[0]);
  await other.appendSpans([sent[1]]);

  const [asked, answered] = [Promise.withResolvers(), Promise.withResolvers()];
  const getMany = importer.database.getMany.bind(importer.database);
  importer.database.getMany = async (keys) => {
    const entries = await getMany(keys);
    if (!keys.some(([kind, id]) => kind === "outlines" && id === block)) return entries;
    asked.resolve();
    return await answered.promise.then(() => entries);
  };
  const syncing = importer.indexer.current();
  await asked.promise;
  await other.deleteTraces([traceId(1)]);
  // This commit is how the importer learns of the deletion.
  await importer.appendSpans(decoded([jsonSpan(3, 1)]));
  const importing = importer.appendSpans(sent, { restoresDeleted: true });
  await eventually(() => assert.ok(importer.indexer.outlines.get(traceId(1))));
  answered.resolve();
  await Promise.all([syncing, importing]);
  await assertKept(other, sent);
});
