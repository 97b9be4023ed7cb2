import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { Prose } from "../../bench/prose.ts";
import { findTraces } from "../../server/search/find_traces.ts";
import { StoreUnavailableError } from "../../server/store/kv/errors.ts";
import { Store } from "../../server/store/store.ts";
import { startKvConnect } from "../support/kv_connect.ts";
import { decoded, jsonSpan, traceId } from "../support/spans.ts";
import { assertKept, getTrace, storedText } from "../support/store.ts";
import { eventually } from "../support/wait.ts";

const prose = new Prose(5);
const spansOf = (trace, text = prose.text(2000)) =>
  decoded([jsonSpan(trace, 1, { values: { text } })]);

/** Two stores on a KV server. After `hold`, the writer's commits wait until the test decides. */
async function openRemote() {
  const database = startKvConnect();
  const [writer, other] = [await Store.open(database.url), await Store.open(database.url)];
  for (const { indexer } of [writer, other]) indexer.close();
  await writer.appendSpans(spansOf(99));
  const commit = writer.database.commit.bind(writer.database);
  const held = [];
  return {
    writer,
    other,
    held,
    hold() {
      writer.database.commit = (write) =>
        new Promise((resolve, reject) =>
          held.push({
            send: () => commit(write).then((result) => (resolve(result), result.ok)),
            fail: () => reject(new StoreUnavailableError("No answer.")),
          })
        );
    },
    release: () => writer.database.commit = commit,
    /** Appends, and waits until this many commits have begun. */
    async append(spans, commits) {
      const result = { state: "waiting" };
      result.ended = writer.appendSpans(spans)
        .then(() => result.state = "stored", () => result.state = "refused");
      await eventually(() => assert.equal(held.length, commits));
      await delay(50);
      assert.equal(held.length, commits);
      return result;
    },
    async [Symbol.asyncDispose]() {
      for (const store of [writer, other]) store.abandon();
      await database[Symbol.asyncDispose]();
    },
  };
}

Deno.test("a KV server gets two commits at once, and senders get their answers in order", async () => {
  await using remote = await openRemote();
  const sent = [1, 2, 3, 4].map((trace) => spansOf(trace));
  remote.hold();
  const results = [];
  for (const [at, commits] of [1, 2, 2, 2].entries()) {
    results.push(await remote.append(sent[at], commits));
  }
  await remote.held[1].send();
  await delay(50);
  assert.equal(results[1].state, "waiting");
  await remote.held[0].send();
  await eventually(() => remote.held[2].send());
  assert.deepEqual(await Promise.all(results.map(({ ended }) => ended)), Array(4).fill("stored"));
  assert.equal(remote.held.length, 3);
  await assertKept(remote.other, sent.flat());
});

Deno.test("spans that use the text of a commit under way wait for it, and fail with it", async () => {
  await using remote = await openRemote();
  const text = prose.text(2000);
  const sent = [spansOf(1, text), spansOf(2, text)];
  remote.hold();
  const results = [await remote.append(sent[0], 1), await remote.append(sent[1], 1)];
  remote.held[0].fail();
  assert.deepEqual(await Promise.all(results.map(({ ended }) => ended)), ["refused", "refused"]);
  assert.equal(await getTrace(remote.other, traceId(2)), null);
  remote.release();
  await remote.writer.appendSpans(sent[1]);
  await assertKept(remote.other, sent[1]);
});

Deno.test("a commit that is stored although the one before it fails can be read, and counts once", async () => {
  await using remote = await openRemote();
  const sent = [spansOf(1), spansOf(2)];
  remote.hold();
  const results = [await remote.append(sent[0], 1), await remote.append(sent[1], 2)];
  await remote.held[1].send();
  remote.held[0].fail();
  assert.deepEqual(await Promise.all(results.map(({ ended }) => ended)), ["refused", "refused"]);
  await assertKept(remote.other, sent[1]);
  remote.release();
  await remote.writer.appendSpans(sent.flat());
  await assertKept(remote.other, sent.flat());
});

Deno.test("a deletion between two commits that overtake each other hides no text from a search", async () => {
  await using remote = await openRemote();
  // The second block is large enough to complete the filter of all three.
  const sent = [spansOf(1, `a xylophone ${prose.text(2000)}`), spansOf(2, prose.text(40_000))];
  remote.hold();
  const results = [await remote.append(sent[0], 1), await remote.append(sent[1], 2)];
  assert.ok(await remote.held[1].send());
  await remote.other.deleteTraces([traceId(99)]);
  remote.release();
  assert.ok(!await remote.held[0].send());
  assert.deepEqual(await Promise.all(results.map(({ ended }) => ended)), ["stored", "stored"]);
  await remote.writer.flush();
  const { traces } = await findTraces(remote.other, { q: "text:xylophone", limit: 9 });
  assert.deepEqual(traces.map((trace) => trace.traceId), [traceId(1)]);
});

Deno.test("a deletion that two commits under way have missed removes its text, and harms neither", async () => {
  await using remote = await openRemote();
  const text = prose.text(2000);
  await remote.writer.appendSpans(spansOf(3, `${text} a secret ${prose.text(200)}`));
  const sent = [spansOf(1), spansOf(2, text)];
  remote.hold();
  const results = [await remote.append(sent[0], 1), await remote.append(sent[1], 2)];
  await remote.other.deleteTraces([traceId(3)]);
  remote.release();
  for (const { send } of remote.held) assert.ok(!await send());
  assert.deepEqual(await Promise.all(results.map(({ ended }) => ended)), ["stored", "stored"]);
  await assertKept(remote.other, sent.flat());
  assert.ok(!(await storedText(remote.other)).includes("a secret"));
});

Deno.test("a commit that was overtaken is not taken for another process's", async () => {
  await using remote = await openRemote();
  const { writer, held } = remote;
  remote.hold();
  const results = [await remote.append(spansOf(1), 1), await remote.append(spansOf(2), 2)];
  remote.release();
  await held[1].send();
  await writer.indexer.checkpoint();
  await held[0].send();
  await Promise.all(results.map(({ ended }) => ended));
  await writer.indexer.current();
  assert.equal(writer.indexer.hasPeers, false);
});
