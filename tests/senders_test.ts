// The recordings of `deno task interop senders`, read by the whole server.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { readSample, readSampleRequests, SAMPLES } from "./support/samples.ts";
import { assertMatchesMockCalls } from "./support/senders.ts";
import { startServer } from "./support/server.ts";

const readJson = (path) => JSON.parse(readFileSync(new URL(path, SAMPLES), "utf8"));

Deno.test("each real sender's run reads as the mock model knows it went", async (t) => {
  await using server = await startServer();
  for (const [name, calls] of Object.entries(readJson("senders/calls.json"))) {
    await t.step(name, async () => {
      const [spans, logs] = [`senders/${name}.pb.gz`, `senders/${name}.logs.pb.gz`];
      await server.sendSample(spans);
      if (existsSync(new URL(logs, SAMPLES))) {
        await server.send(readSampleRequests(logs)[0], "/v1/logs");
      }
      const traceIds = new Set(readSample(spans).map(({ traceId }) => traceId));
      await assertMatchesMockCalls(server, name, calls, [...traceIds]);
    });
  }
});

Deno.test("the traces written after bug reports against other viewers read rightly", async (t) => {
  await using server = await startServer();
  for (const [file, { traceId, right }] of Object.entries(readJson("reports/expected.json"))) {
    await t.step(file, async () => {
      await server.sendSample(`reports/${file}`);
      const path = `/api/v1/traces/${traceId}`;
      const { trace: summary, spans: briefs } = await server.json(path);
      const spans = await Promise.all(
        briefs.map(({ spanId }) => server.json(`${path}/spans/${spanId}`)),
      );
      const tools = spans.flatMap(({ tool }) => tool ?? []);
      const messages = spans.flatMap(({ type, messages }) => type === "model" ? messages : []);
      const { inputContains, messagesContain, toolContains, ...fields } = right;
      const read = { ...summary, toolCalls: tools.length };
      assert.deepEqual(
        Object.fromEntries(Object.keys(fields).map((key) => [key, read[key]])),
        fields,
      );
      for (
        const [value, texts] of [
          [summary.input, inputContains],
          [messages, messagesContain],
          [tools, toolContains],
        ]
      ) {
        for (const text of [texts ?? []].flat()) {
          assert.ok(JSON.stringify(value).includes(text), text);
        }
      }
    });
  }
});
