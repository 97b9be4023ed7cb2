import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { decoded, jsonSpan, traceId } from "../../tests/support/spans.ts";
import { readParts } from "./block.ts";
import { Store } from "./store.ts";

Deno.test("a large block that is deleted between two reads is gone, and not cut short", async () => {
  const store = await Store.open(":memory:");
  const values = { noise: randomBytes(3e6).toString("base64") };
  await store.appendSpans(decoded([jsonSpan(1, 1, { values })]));
  const [{ blocks: [id] }] = await store.getRecords([traceId(1)]);
  const { database } = store;
  const batches = database.batches;
  database.batches = async function* (...args) {
    database.batches = batches;
    for await (const rows of database.batches(...args)) {
      yield rows;
      await store.deleteTraces([traceId(1)]);
    }
  };
  assert.equal((await readParts(database, id)).length, 0);
  await store.close();
});
