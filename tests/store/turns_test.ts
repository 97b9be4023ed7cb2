// Long work has to let other requests in. These tests count its turns, and do not time it.
import assert from "node:assert/strict";
import { Prose } from "../../bench/prose.ts";
import { turnClock } from "../support/clock.ts";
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
