import assert from "node:assert/strict";
import { importPaths } from "../../server/files/import_file.ts";
import { contentsOf, exported, imported } from "../../tests/support/files.ts";
import { startServer, type TestServer } from "../../tests/support/server.ts";

const RECORDINGS = Deno.env.get("RECORDINGS");
const expected = JSON.parse(Deno.readTextFileSync(`${RECORDINGS}/nooa/expected.json`));

async function describe({ json }: TestServer, traceId: string) {
  const { trace, spans } = await json(`/api/v1/traces/${traceId}`);
  const counts: Record<string, number> = {};
  for (const { spanId, type } of spans) {
    if (type !== "model") continue;
    const { messages } = await json(`/api/v1/traces/${traceId}/spans/${spanId}`);
    assert.doesNotMatch(JSON.stringify(messages), /missing block/);
    counts[spanId] = messages.input.length;
  }
  return {
    span_count: trace.spanCount,
    session_id: trace.thread,
    experiment: trace.experiment,
    input_tokens: trace.inputTokens,
    output_tokens: trace.outputTokens,
    llm_input_message_counts: counts,
  };
}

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
    for (const [traceId, facts] of Object.entries<object>(expected[name])) {
      const found = await describe(target, traceId);
      assert.deepEqual({ ...facts, ...found }, facts);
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
