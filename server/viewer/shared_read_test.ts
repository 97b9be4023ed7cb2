import assert from "node:assert/strict";
import { SharedRead } from "./shared_read.ts";

const staying = new AbortController().signal;

Deno.test("callers share a reading, but never one that began before their call", async () => {
  const [begun, finish] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  let readings = 0;
  const shared = new SharedRead(async () => {
    const number = ++readings;
    begun.resolve();
    await finish.promise;
    return number;
  });
  const early = [shared.join(staying), shared.join(staying)];
  await begun.promise;
  const late = [shared.join(staying), shared.join(staying)];
  finish.resolve();
  assert.deepEqual(await Promise.all([...early, ...late]), [1, 1, 2, 2]);
});

Deno.test("a reading is aborted when its last caller leaves, and the next one starts afresh", async () => {
  const begun = Promise.withResolvers<AbortSignal>();
  let readings = 0;
  const shared = new SharedRead((signal) => {
    if (readings++ > 0) return Promise.resolve("again");
    begun.resolve(signal);
    return new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
  });
  const [first, second] = [new AbortController(), new AbortController()];
  shared.join(first.signal);
  const result = shared.join(second.signal);
  const signal = await begun.promise;
  first.abort();
  assert.equal(signal.aborted, false);
  second.abort();
  await assert.rejects(result, { name: "AbortError" });
  assert.equal(await shared.join(staying), "again");
});
