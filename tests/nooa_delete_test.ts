import assert from "node:assert/strict";
import { blockOf, nooaSpan, sendNooa } from "../bench/journal_traffic.ts";
import { Prose } from "../bench/prose.ts";
import { journalCandidates } from "../server/store/attachments/journal.ts";
import { ALL_SEALED, journalKeys } from "../server/store/attachments/journal_keys.ts";
import {
  blocksRequest,
  CONVERSATION,
  hashesOf,
  run,
  spansRequest,
  storedHashes,
  texts,
} from "./support/nooa.ts";
import { startServer } from "./support/server.ts";
import { traceId } from "./support/spans.ts";
import { EMPTY_STORE, keyKinds } from "./support/store.ts";
import { purgeOrphanJournals } from "../server/store/upkeep/upkeep.ts";

const ONLY_SEALED = [...EMPTY_STORE, ...ALL_SEALED].sort();

Deno.test("deleting a trace removes what only it needed, and the last takes the journal", async () => {
  await using server = await startServer();
  const secret = run(1, { turns: [["My password is swordfish", "Noted."]] });
  await sendNooa(server.url, [
    blocksRequest("for a call that failed"),
    ...run(2),
    ...secret.toReversed(),
  ]);
  await server.store.deleteTraces([traceId(1)]);
  assert.deepEqual(await storedHashes(server), hashesOf(CONVERSATION));
  assert.equal((await server.store.database.list({ prefix: journalKeys("shop").calls })).length, 2);
  assert.deepEqual(await texts(server, 2, 2), CONVERSATION);
  assert.deepEqual(await journalCandidates(server.store, ["swordfish", "teapots"]), [
    new Set(),
    new Set(["shop"]),
  ]);
  await server.store.deleteTraces([traceId(2)]);
  assert.deepEqual(await keyKinds(server.store), ONLY_SEALED);
});

Deno.test("a running session's later calls have their blocks after all its traces are deleted", async () => {
  await using server = await startServer();
  const system = `Serve the pangolins. ${new Prose(1).hex(100_000)}`;
  await sendNooa(server.url, run(1, { system }));
  await server.store.deleteTraces([traceId(1)]);
  assert.deepEqual(await storedHashes(server), new Set());
  const sealed = await server.store.database.list({ prefix: ALL_SEALED });
  assert.ok(!JSON.stringify(sealed.map(({ key }) => key)).includes(blockOf(system).hash));

  const withoutBlocks = run(2, { system }).filter(({ path }) => path !== "/v1/journal/blocks");
  await sendNooa(server.url, withoutBlocks);
  assert.deepEqual(await texts(server, 2, 2), [system, ...CONVERSATION.slice(1)]);
  assert.deepEqual(await journalCandidates(server.store, ["pangolins"]), [new Set(["shop"])]);
});

Deno.test("deleting an old trace spares the blocks of a call that is under way", async () => {
  await using server = await startServer();
  await sendNooa(server.url, [...run(1), ...run(2)]);
  const [blocks, ...rest] = run(3, { turns: [["Still thinking?", "Yes."]] });
  await sendNooa(server.url, [blocks]);
  await server.store.deleteTraces([traceId(1)]);
  await sendNooa(server.url, rest);
  assert.deepEqual(await texts(server, 3, 1), [CONVERSATION[0], "Still thinking?", "Yes."]);
});

Deno.test("a sub-agent's session keeps its journal while any trace holds its spans", async () => {
  await using server = await startServer();
  for (const trace of [1, 2]) {
    const spans = [
      nooaSpan("outer", trace, 0),
      nooaSpan("shop", trace, 1),
      nooaSpan("shop", trace, 2),
    ];
    await sendNooa(server.url, [...run(trace).slice(0, -1), spansRequest(spans)]);
  }
  await server.store.deleteTraces([traceId(1)]);
  assert.equal(await purgeOrphanJournals(server.store, -1000), 0);
  assert.deepEqual(await texts(server, 2, 2), CONVERSATION);
  await server.store.deleteTraces([traceId(2)]);
  assert.deepEqual(await keyKinds(server.store), ONLY_SEALED);
});

Deno.test("a deletion that stops at any commit is finished by the next repair", async () => {
  await using server = await startServer();
  const { store } = server;
  const commit = store.database.commit.bind(store.database);
  // Each round has new traces, since those of the last one cannot come back.
  let [secret, other] = [1, 2];
  for (const withOther of [true, false]) {
    for (let allowed = 1, finished = false; !finished; allowed++, secret += 2, other += 2) {
      await sendNooa(server.url, run(secret, { turns: [["swordfish", "Noted."]] }));
      if (withOther) await sendNooa(server.url, run(other));
      let left = allowed;
      store.database.commit = (write) =>
        left-- > 0 ? commit(write) : Promise.reject(new Error("crash"));
      finished = await store.deleteTraces([traceId(secret)]).then(() => true, () => false);
      store.database.commit = commit;
      // It may have stopped before the commit that deletes.
      if ((await store.getRecords([traceId(secret)])).length > 0) {
        await store.deleteTraces([traceId(secret)]);
      }
      await store.repair();
      assert.deepEqual(await storedHashes(server), hashesOf(withOther ? CONVERSATION : []));
      const candidates = await journalCandidates(store, ["swordfish", "teapots"]);
      assert.deepEqual(candidates.map(({ size }) => size), [0, Number(withOther)]);
      await store.deleteTraces([traceId(other)]);
      assert.deepEqual(await keyKinds(server.store), ONLY_SEALED);
    }
  }
});

Deno.test("a journal whose spans never came is removed once it is old", async () => {
  await using server = await startServer();
  await sendNooa(server.url, [...run(1, { session: "kept" }), ...run(2).slice(0, -1)]);
  assert.equal(await purgeOrphanJournals(server.store, 60_000), 0);
  assert.equal(await purgeOrphanJournals(server.store, -1000), 1);
  assert.deepEqual(await storedHashes(server), new Set());
  assert.deepEqual(await texts(server, 1, 2), CONVERSATION);
});
