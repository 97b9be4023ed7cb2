import assert from "node:assert/strict";
import { jsonSpan, spanId, toProtobuf, toRequest, traceId } from "../support/spans.ts";
import { eventually } from "../support/wait.ts";
import { cappedServer, localServer, numbered } from "./support.ts";

const explore = (server, question, args) =>
  server.json(`/api/v1/explorer/${question}?${new URLSearchParams(args)}`);
const toolSpan = (trace, output) =>
  jsonSpan(trace, 1, { values: { "openinference.span.kind": "TOOL", "output.value": output } });

Deno.test("show gives a value 12,000 characters at a time", async () => {
  await using server = await localServer();
  for (const [trace, size, more] of [[1, 12_000, null], [2, 12_001, 12_000]]) {
    await server.send(toProtobuf([toolSpan(trace, "a".repeat(size))]));
    const args = { trace: traceId(trace), span: spanId(1), part: "result" };
    const [part] = (await explore(server, "show", args)).parts;
    assert.deepEqual([part.text.length, part.more], [12_000, more]);
  }
});

Deno.test("errors groups 1,000 runs, and a cursor goes on", async () => {
  await using server = await localServer();
  const failed = (trace) =>
    jsonSpan(trace, 1, { start: trace, status: { code: 2, message: "no" } });
  await server.send(toProtobuf(numbered(1000, failed)));
  const whole = await explore(server, "errors", {});
  assert.deepEqual([whole.traceCount, whole.cursor], [1000, null]);

  await server.send(toProtobuf([failed(1001)]));
  const { traceCount, cursor } = await explore(server, "errors", {});
  const rest = await explore(server, "errors", { cursor });
  assert.deepEqual([traceCount, rest.traceCount], [1000, 1]);
});

Deno.test("text: decodes 4 levels of JSON inside JSON", async () => {
  await using server = await localServer();
  const nested = (levels) => levels ? JSON.stringify({ a: nested(levels - 1) }) : "first\nsecond";
  await server.send(toProtobuf([toolSpan(4, nested(4)), toolSpan(5, nested(5))]));
  const found = async (query) =>
    (await explore(server, "search", { query })).traces.map((trace) => trace.traceId);
  assert.deepEqual(await found('text:"first second"'), [traceId(4)]);
  assert.deepEqual(await found("text:first"), [traceId(4), traceId(5)]);
});

Deno.test("an evaluation keeps 64 scorers", async () => {
  await using server = await localServer();
  for (const count of [64, 65]) {
    const scores = numbered(count, (at) => [`eval.scorer.s${100 + at}.score`, 1]);
    const values = { "eval.score": 1, ...Object.fromEntries(scores) };
    await server.send(toProtobuf([jsonSpan(count, 1, { values })], { experiment: `${count}` }));
    const { experiments: [{ evaluation }] } = await server.json(`/api/v1/experiments?a=${count}`);
    const names = evaluation.scorers.map(({ name }) => name);
    assert.deepEqual(names, numbered(64, (at) => `s${100 + at}`));
  }
});

Deno.test("two experiments list 50 changed tests, and count them all", async () => {
  await using server = await localServer();
  const judge = (experiment, firstTrace, count, passed) => {
    const verdict = (at) =>
      jsonSpan(firstTrace + at, 1, { values: { "eval.test_id": `t${at}`, "eval.passed": passed } });
    return server.send(toProtobuf(numbered(count, verdict), { experiment }));
  };
  await judge("before", 0, 60, true);
  for (const count of [50, 51]) {
    await judge(`after ${count}`, count * 100, count, false);
    const { tests } = await server.json(`/api/v1/experiments?a=before&b=after+${count}`);
    assert.deepEqual([tests.broken, tests.changes.length], [count, 50]);
  }
});

Deno.test("8 imports run at once, and a ninth waits for one of them", async () => {
  await using server = await cappedServer();
  // An import stores 4,096 spans at a time, so some are stored while the upload is still open.
  const lines = (trace) =>
    numbered(4097, (id) => `${JSON.stringify(toRequest([jsonSpan(trace, id)]))}\n`).join("");
  function upload(trace) {
    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    const answer = server.ask("/api/v1/import", readable);
    writer.write(lines(trace));
    return () => writer.close().then(() => answer);
  }
  const importsBegun = async () => (await server.json("/api/v1/traces")).traces.length;

  const [finishFirst, ...others] = numbered(8, upload);
  await eventually(async () => assert.equal(await importsBegun(), 8));
  const ninth = upload(9)();
  // Had the ninth import importsBegun, it would be stored before this later and larger request is.
  await server.send(toProtobuf(numbered(20_000, (id) => jsonSpan(1, id))));
  assert.equal(await importsBegun(), 8);
  await finishFirst();
  assert.equal((await ninth).status, 200);
  assert.equal(await importsBegun(), 9);
  await Promise.all(others.map((finish) => finish()));
});
