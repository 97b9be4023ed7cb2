import assert from "node:assert/strict";
import { runsRequest } from "./support/experiments.ts";
import { startServer } from "./support/server.ts";

Deno.test("experiments join pauses and match tests from stored pages, of which they read only some whole", async () => {
  await using server = await startServer();
  const plain = Array.from({ length: 600 }, (_, at) => ({
    id: at + 1,
    experiment: "ab"[at % 2],
    test: `test ${at >> 1}`,
    score: at % 3 / 2,
  }));
  await server.send(runsRequest([
    ...plain,
    { id: 700, experiment: "a", thread: "t", pauses: true },
    { id: 701, experiment: "a", thread: "t", resumes: true },
  ]));
  await server.store.flush();
  const list = await server.json("/api/v1/experiments");
  const comparison = await server.json("/api/v1/experiments?a=a&b=b");
  assert.deepEqual(
    list.experiments.map(({ name, runs, resumed }) => [name, runs, resumed]),
    [["a", 301, 1], ["b", 300, 0]],
  );
  assert.equal(comparison.tests.shared, 300);
});
