import assert from "node:assert/strict";
import { importPaths } from "../../server/files/import_file.ts";
import { contentsOf, exported, imported } from "../../tests/support/files.ts";
import { startServer } from "../../tests/support/server.ts";
import { read, RECORDINGS } from "./support.ts";

const EXPECTED = {
  "jaeger-adk.json": { spanCount: 96, inputTokens: 3776, outputTokens: 130 },
  "tempo-adk.json": { spanCount: 86, modelCalls: 2, inputTokens: 4648, outputTokens: 129 },
  "tempo-api.json": { spanCount: 3, name: "GET /stock", isRootMissing: false },
  "zipkin.json": { spanCount: 16, service: "routing", isRootMissing: false },
};

for (const [name, expected] of Object.entries(EXPECTED)) {
  Deno.test(`${name} is imported whole, from a path and as an upload`, async () => {
    await using source = await startServer();
    await using target = await startServer();
    const reports = [
      ...await importPaths(source.store, [`${RECORDINGS}/foreign/${name}`]),
      await imported(source.url, read(`foreign/${name}`)),
      await imported(target.url, await exported(source.url)),
    ];
    for (const { spans, problems } of reports) {
      assert.deepEqual({ spans, problems }, { spans: expected.spanCount, problems: [] });
    }
    assert.deepEqual(await contentsOf(target.store), await contentsOf(source.store));
    const records = await source.store.listRecords({ limit: 2 });
    const facts = records.map((record) =>
      Object.fromEntries(Object.keys(expected).map((key) => [key, record[key]]))
    );
    assert.deepEqual(facts, [expected]);
  });
}
