import assert from "node:assert/strict";
import { importPaths } from "../../server/files/import_file.ts";
import { contentsOf, exported, imported } from "../../tests/support/files.ts";
import { startServer } from "../../tests/support/server.ts";
import { observe, read, RECORDINGS } from "./support.ts";

const expected = JSON.parse(read("nooa/expected.json"));

for (const name of ["refund-otlp-001.jsonl", "refund-journal-001.nooa.jsonl"]) {
  Deno.test(`${name} is imported with its messages, and an export keeps them`, async () => {
    await using source = await startServer();
    await using target = await startServer();
    const path = `${RECORDINGS}/nooa/${name}`;
    for (const _ of [1, 2]) {
      const [{ spans, problems }] = await importPaths(source.store, [path]);
      assert.deepEqual({ spans, problems }, { spans: 25, problems: [] });
    }
    assert.deepEqual((await imported(target.url, await exported(source.url))).problems, []);
    assert.deepEqual(await contentsOf(target.store), await contentsOf(source.store));
    for (const [traceId, facts] of Object.entries(expected[name])) {
      assert.deepEqual(await observe(target, traceId), facts);
    }
  });
}

Deno.test("the examples of the OTLP specification are imported", async () => {
  await using server = await startServer();
  const paths = ["", "-numeric-times"].map((end) => `${RECORDINGS}/sdk/otlp-example${end}.json`);
  for (const { spans, problems } of await importPaths(server.store, paths)) {
    assert.deepEqual({ spans, problems }, { spans: 1, problems: [] });
  }
});
