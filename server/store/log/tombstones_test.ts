import assert from "node:assert/strict";
import { decoded, jsonSpan, traceId } from "../../../tests/support/spans.ts";
import { getTrace, openStores } from "../../../tests/support/store.ts";
import { Store } from "../store.ts";

const IMPORT = { restoresDeleted: true };
const ID = traceId(1);

Deno.test("every process takes a trace's spans once it is imported, until it is deleted again", async () => {
  await using stores = await openStores(3);
  const [importer, deleter, sender] = stores;
  let lastSpan = 0;
  const send = (store, options) => store.appendSpans(decoded([jsonSpan(1, ++lastSpan)]), options);
  async function assertEverywhere(refused) {
    const restarted = await Store.open(stores.location);
    for (const store of [...stores, restarted]) {
      assert.deepEqual([...await send(store)], refused);
      assert.deepEqual([...await store.noteWriter.findDeleted([ID])], refused);
    }
    await restarted.close();
  }

  await assertEverywhere([]);
  for (let round = 0; round < 2; round++) {
    await deleter.deleteTraces([ID]);
    // In the first round, the importer has not yet learnt of the deletion when it imports.
    if (round === 0) assert.deepEqual([...await send(sender)], [ID]);
    else await assertEverywhere([ID]);
    assert.equal(await getTrace(sender, ID), null);
    await send(importer, IMPORT);
    await assertEverywhere([]);
    assert.equal((await getTrace(sender, ID)).summary.spanCount, 5);
  }
});

Deno.test("an import restores only its own traces, however many they are", async () => {
  await using stores = await openStores(2);
  const numbers = Array.from({ length: 1200 }, (_, index) => index + 1);
  const spansOf = (traces, span) => decoded(traces.map((trace) => jsonSpan(trace, span)));
  await stores[0].appendSpans(spansOf(numbers, 1));
  await stores[0].deleteTraces(numbers.map((number) => traceId(number)));
  await stores[0].appendSpans(spansOf(numbers.slice(1), 1), IMPORT);
  assert.deepEqual([...await stores[1].appendSpans(spansOf(numbers, 2))], [ID]);
});
