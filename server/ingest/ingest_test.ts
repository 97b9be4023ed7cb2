import assert from "node:assert/strict";
import { decoded, jsonSpan, toProtobuf, traceId } from "../../tests/support/spans.ts";
import { allRecords, assertKept, openStores } from "../../tests/support/store.ts";
import { decodeRequest } from "../otlp/decode.ts";
import { StoreUnavailableError } from "../store/kv/errors.ts";
import { ingest } from "./ingest.ts";

const TRACES = 20, SPANS_EACH = 1000;

/** Traces one after another. Each begins with a span whose id is not valid. */
const REQUEST = toProtobuf(Array.from(
  { length: TRACES * (SPANS_EACH + 1) },
  (_, at) => jsonSpan(1 + Math.floor(at / (SPANS_EACH + 1)), at % (SPANS_EACH + 1)),
));

// Traces 9 and 17 lie across the ends of the first and the second 8192 spans.
for (const deleted of [1, 9, 12, 17, 20]) {
  Deno.test(`a large request is stored once, though another process has deleted its trace ${deleted}`, async () => {
    await using stores = await openStores(2);
    const [store, other] = stores;
    await store.appendSpans(decoded([jsonSpan(deleted, 5000)]));
    const sink = {
      async appendSpans(spans) {
        // The store learns of the deletion only from the commit that fails, and so begins anew.
        if (++calls === Math.ceil(((deleted - 1) * SPANS_EACH + 1) / 8192)) {
          await other.deleteTraces([traceId(deleted)]);
        }
        return await store.appendSpans(spans);
      },
    };
    let calls = 0;
    const { accepted, rejected } = await ingest(sink, REQUEST);
    assert.deepEqual([calls, accepted, [...rejected.values()]], [
      3,
      (TRACES - 1) * SPANS_EACH,
      [TRACES, SPANS_EACH],
    ]);
    assert.equal((await allRecords(other)).length, TRACES - 1);
    const { spans } = decodeRequest(REQUEST);
    await assertKept(other, spans.filter((span) => span.traceId !== traceId(deleted)));
  });
}

Deno.test("only the first 8192 spans are decoded again, since later ones would need all before them", async () => {
  const areKept = [];
  await ingest({
    appendSpans(spans) {
      const [first, second] = [[...spans], [...spans]];
      const idsOf = (spans) => spans.map((span) => span.traceId + span.spanId);
      assert.deepEqual(idsOf(second), idsOf(first));
      areKept.push(first[0] === second[0]);
      return Promise.resolve(new Set());
    },
  }, REQUEST);
  assert.deepEqual(areKept, [false, true, true]);
});

Deno.test("an append that has to begin anew fails if its spans can be gone through only once", async () => {
  await using stores = await openStores(2);
  const [store, other] = stores;
  await store.appendSpans(decoded([jsonSpan(1, 1)]));
  await other.deleteTraces([traceId(1)]);
  const spans = decoded([jsonSpan(1, 2), jsonSpan(2, 1)]);
  await assert.rejects(store.appendSpans(spans.values()), StoreUnavailableError);
});
