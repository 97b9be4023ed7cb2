import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { type JsonSpan, toAttributes, Traffic } from "../../bench/traffic.ts";
import { Store } from "../../server/store/store.ts";
import { spawnServer } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";
import { toProtobuf } from "../support/spans.ts";
import { allRecords, getTrace } from "../support/store.ts";

/** Throws unless each span is stored, once, and its trace's summary counts what is stored. */
async function assertStored(database: string, spans: JsonSpan[]) {
  const store = await Store.open(database);
  for (const [traceId, sent] of Map.groupBy(spans, (span) => span.traceId)) {
    const trace = await getTrace(store, traceId);
    const stored = new Set(trace?.spans.map((span) => span.spanId));
    assert.ok(sent.every((span) => stored.has(span.spanId)), `trace ${traceId} lost spans`);
    assert.deepEqual([trace!.summary.spanCount, trace!.spans.length], [stored.size, stored.size]);
  }
  await store.close();
}

/**
 * Kills a server under load at a random moment, again and again. What it had acknowledged must be
 * there, and what it had not is sent again in the next round.
 */
export async function crashTrial(rounds: number, seed: number) {
  using folder = tempFolder();
  const database = `${folder.path}/crash.db`;
  const traffic = new Traffic(seed);
  const { prose } = traffic;
  const everything: JsonSpan[] = [];
  const unanswered: JsonSpan[][] = [];
  let retried = 0;

  function newBatch() {
    const spans = traffic.spans(prose.pick([1, 50, 500, 1500]));
    // Too large for one commit, so it is written ahead.
    if (prose.random() < 0.1) {
      spans[0].attributes = toAttributes({ blob: randomBytes(2e6).toString("hex") });
    }
    return spans;
  }

  for (let round = 0; round <= rounds; round++) {
    await using server = await spawnServer(database);
    const acknowledged: JsonSpan[] = [];
    const queue = unanswered.splice(0);
    retried += queue.length;
    const isLast = round === rounds;
    const senders = Array.from({ length: 4 }, async () => {
      for (let spans; (spans = queue.pop() ?? (isLast ? undefined : newBatch()));) {
        try {
          await server.send(toProtobuf(spans));
        } catch (error) {
          if (error instanceof assert.AssertionError || isLast) throw error;
          return unanswered.push(spans);
        }
        for (const span of spans) acknowledged.push({ ...span, attributes: [] });
      }
    });
    await Promise.all([...senders, isLast || delay(prose.int(100, 700)).then(() => server.kill())]);
    await assertStored(database, acknowledged);
    for (const span of acknowledged) everything.push(span);
  }

  await assertStored(database, everything);
  const store = await Store.open(database);
  const counted = (await allRecords(store)).reduce((sum, { spanCount }) => sum + spanCount, 0);
  await store.close();
  assert.equal(counted, everything.length);
  return { acknowledged: everything.length, retried };
}
