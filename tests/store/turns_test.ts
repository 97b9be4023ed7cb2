// Long work has to let other requests in. These tests count its turns, and do not time it.
import assert from "node:assert/strict";
import { Prose } from "../../bench/prose.ts";
import { readValues } from "../../model/span/value_reader.ts";
import { WireReader } from "../../server/otlp/wire_reader.ts";
import { BlockReader } from "../../server/store/spans/block_reader.ts";
import { TraceReader } from "../../server/store/spans/trace_reader.ts";
import { replaceMethod, turnClock } from "../support/clock.ts";
import { decoded, jsonSpan } from "../support/spans.ts";
import { assertKept, openStores } from "../support/store.ts";

Deno.test("other requests go between the traces of a batch, if they are few but large", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const prose = new Prose(1);
  const spans = decoded(
    Array.from({ length: 40 }, (_, at) => jsonSpan(at + 1, 1, { values: { a: prose.text(4e4) } })),
  );
  // Encoding each span seems to take 50 ms.
  using clock = turnClock();
  for (const span of spans) {
    const { bytes } = span;
    Object.defineProperty(span, "bytes", {
      get() {
        clock.spend(50);
        return bytes;
      },
    });
  }
  await store.appendSpans(spans);
  assert.ok(clock.turns >= 30, `It took ${clock.turns} turns.`);
  await assertKept(store, spans);
});

Deno.test("other requests go on while a wide span's keys are listed, to store or to read it", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const wide = (trace, keyOf) => {
    const entries = Array.from({ length: 50_000 }, (_, at) => [keyOf(at), at]);
    return jsonSpan(trace, 1, { values: Object.fromEntries(entries) });
  };
  // The first is stored with a hole for its list, and the second as one value.
  const spans = decoded([wide(1, (at) => `list.${at}.item`), wide(2, (at) => `key_${at}`)]);
  using clock = turnClock();
  const { name } = WireReader.prototype;
  using _slow = replaceMethod(WireReader.prototype, "name", function () {
    clock.spend(0.01);
    return name.call(this);
  });
  const assertPaced = async (work) => {
    const before = clock.turns;
    await work();
    assert.ok(clock.turns - before >= 5, `It took ${clock.turns - before} turns.`);
  };
  for (const span of spans) {
    await assertPaced(() => store.appendSpans([span]));
    const [record] = await store.getRecords([span.traceId]);
    const [stored] = await new TraceReader(new BlockReader(store.database)).read(record.pieces);
    await assertPaced(async () =>
      assert.equal(await readValues(() => stored.attributes.size), 50_000)
    );
    await assertPaced(async () => assert.equal((await stored.readWhole()).attributes.size, 50_000));
  }
  await assertKept(store, spans);
});
