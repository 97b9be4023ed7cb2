import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { Conversations } from "../../bench/conversations.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { toAttributes, toRequest, Traffic } from "../../bench/traffic.ts";
import { decodeRequest } from "../../server/otlp/decode.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { Store } from "../../server/store/store.ts";
import { newDatabase } from "../support/database.ts";
import { spawnServer } from "../support/process.ts";
import { allRecords, getTrace } from "../support/store.ts";

/** By trace id and span id, a digest of the span as it was sent. */
type Sent = Map<string, Map<string, string>>;

const digestOf = ({ bytes }: { bytes: Uint8Array }) =>
  createHash("sha1").update(bytes).digest("base64");

/** Throws unless each span is stored, once and as it was sent, and the summary counts what is stored. */
async function assertStored(database: string, sent: Sent, traceIds: Iterable<string>) {
  const store = await Store.open(database);
  for (const traceId of traceIds) {
    const { summary, spans = [] } = await getTrace(store, traceId) ?? {};
    const stored = new Map(spans.map((span) => [span.spanId, digestOf(span)]));
    for (const [spanId, digest] of sent.get(traceId) ?? []) {
      assert.equal(stored.get(spanId), digest, `span ${spanId} of trace ${traceId}`);
    }
    assert.deepEqual([summary?.spanCount ?? 0, spans.length], [stored.size, stored.size]);
  }
  // Closing would write a checkpoint, and the next server must find the log as the crash left it.
  store.abandon();
}

/**
 * Kills a server at a random moment, again and again, while it takes conversations and deletes some
 * of their runs. Every acknowledged span must be stored. Unanswered requests are sent again.
 *
 * The delays only choose the moments of the faults. The checks hold whenever those come.
 */
export async function crashTrial(rounds: number, seed: number) {
  await using empty = newDatabase();
  const database = empty.location;
  const traffic = new Traffic(seed);
  const { prose } = traffic;
  const sources = ALL_DIALECTS.map((dialect, at) =>
    new Conversations(seed + 1 + at, dialect, { conversations: 64 })
  );
  const sent: Sent = new Map();
  const unanswered: Uint8Array[] = [];
  const [finished, deleted] = [[] as string[], new Set<string>()];
  let [retried, acknowledged] = [0, 0];

  function newRequest() {
    if (prose.random() < 0.97) return objectToProtobuf(prose.pick(sources).next().request).slice();
    const spans = traffic.spans(prose.pick([1, 500]));
    // This span is too large for one commit.
    if (prose.random() < 0.3) {
      spans[0].attributes = toAttributes({ blob: randomBytes(2e6).toString("hex") });
    }
    return objectToProtobuf(toRequest(spans)).slice();
  }

  for (let round = 0; round <= rounds; round++) {
    await using server = await spawnServer(database);
    const touched = new Set<string>();
    const queue = unanswered.splice(0);
    retried += queue.length;
    const isLast = round === rounds;
    const senders = Array.from({ length: 8 }, async () => {
      for (let request; (request = queue.pop() ?? (isLast ? undefined : newRequest()));) {
        try {
          await server.send(request);
        } catch (error) {
          if (error instanceof assert.AssertionError || isLast) throw error;
          return unanswered.push(request);
        }
        for (const span of decodeRequest(request).spans) {
          const { traceId, spanId, parentSpanId } = span;
          sent.set(traceId, (sent.get(traceId) ?? new Map()).set(spanId, digestOf(span)));
          touched.add(traceId);
          acknowledged++;
          if (parentSpanId === null) finished.push(traceId);
        }
      }
    });
    // Some finished runs are deleted meanwhile. Later runs of their threads share text with them.
    const deleting = (async () => {
      await delay(prose.int(0, 400));
      for (const traceId of isLast ? deleted : finished.splice(-40).slice(0, 3)) {
        deleted.add(traceId);
        await (await fetch(`${server.url}/api/v1/traces/${traceId}`, { method: "DELETE" })).body
          ?.cancel();
      }
    })().catch((error) => assert.ok(!isLast, error));
    await Promise.all([
      ...senders,
      deleting,
      isLast || delay(prose.int(100, 900)).then(() => server.kill()),
    ]);
    await assertStored(database, sent, touched.difference(deleted));
  }

  const kept = new Set(sent.keys()).difference(deleted);
  await assertStored(database, sent, kept);
  const store = await Store.open(database);
  const listed = new Map((await allRecords(store)).map((row) => [row.traceId, row.spanCount]));
  await store.close();
  for (const traceId of deleted) listed.delete(traceId);
  assert.deepEqual(
    listed,
    new Map(kept.values().map((traceId) => [traceId, sent.get(traceId)!.size])),
  );
  return { acknowledged, retried, deleted: deleted.size };
}
