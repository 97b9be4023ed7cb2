import assert from "node:assert/strict";
import { jsonSpan, toRequest } from "../support/spans.ts";
import { cappedServer, field, localServer, MIB, rawSpan } from "./support.ts";

const imported = async (server, body) =>
  JSON.parse((await server.ask("/api/v1/import", body)).text);

Deno.test("a document or a resource's spans may have 64 MiB, and a larger one is skipped alone", async () => {
  await using server = await cappedServer();
  const line = (trace, size) => {
    const values = { text: "a".repeat(size) };
    return `${JSON.stringify(toRequest([jsonSpan(trace, 1, { values })]))}\n`;
  };
  const group = (trace, size) => field(1, field(2, rawSpan(trace, 1, field(3, "a".repeat(size)))));
  let trace = 0;
  for (const make of [line, group]) {
    const send = (size) =>
      imported(server, new Blob([make(++trace, size), make(++trace, 1)]).stream());
    const within = await send(64 * MIB - 1024);
    assert.deepEqual([within.spans, within.problems], [2, []]);
    const past = await send(65 * MIB);
    assert.deepEqual([past.spans, past.problemCount], [1, 1]);
    assert.match(past.problems[0].message, /64 MiB/);
  }
  assert.equal(await server.countSpans(), 6);
});

Deno.test("100 problems of a file are listed, and all are counted", async () => {
  await using server = await localServer();
  for (const count of [100, 101]) {
    const report = await imported(server, '{"resourceSpans":1}\n'.repeat(count));
    assert.deepEqual([report.problems.length, report.problemCount], [100, count]);
  }
});

Deno.test("a document with too many JSON values is skipped, and the next is imported", async () => {
  await using server = await cappedServer();
  const huge = `{"resourceSpans":[],"unknown":[${"{},".repeat(20e6)}0]}`;
  const report = await imported(server, `${huge}\n${JSON.stringify(toRequest([jsonSpan(1, 1)]))}`);
  assert.equal(report.spans, 1);
  assert.match(report.problems[0].message, /4,000,000 values/);
});
