import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { parseNote } from "../model/notes/notes_input.ts";
import { importFile, importPaths } from "../server/files/import_file.ts";
import { decodeRequest } from "../server/otlp/decode.ts";
import { objectToProtobuf } from "../server/otlp/from_json.ts";
import { addNote, listNotes } from "../server/store/notes/notes.ts";
import { contentsOf, exported, imported, lines } from "./support/files.ts";
import { SAMPLES } from "./support/samples.ts";
import { startServer } from "./support/server.ts";
import { jsonSpan, spanId, toProtobuf, toRequest, traceId } from "./support/spans.ts";
import { getSummary, getTrace } from "./support/store.ts";

const inThread = (thread: string) => ({ values: { "gen_ai.conversation.id": thread } });

async function idsIn(url: string, query: string) {
  const text = await exported(url, query);
  return [...new Set(text.match(/(?<="traceId":")\w+/g))].map((id) => parseInt(id, 16));
}

Deno.test("every sample comes back from an export as it was, however often it is imported", async () => {
  await using source = await startServer();
  await using target = await startServer();
  const reports = await importPaths(source.store, [fileURLToPath(SAMPLES)]);
  assert.deepEqual(reports.flatMap(({ problems }) => problems), []);
  const before = await contentsOf(source.store);
  const spans = reports.reduce((sum, report) => sum + report.spans, 0);
  assert.ok(spans > 150);
  assert.equal(before.flatMap((trace) => trace.spans).length, spans);

  const file = await exported(source.url);
  for (const server of [target, target, source]) {
    assert.equal((await imported(server.url, file)).spans, spans);
    assert.deepEqual(await contentsOf(server.store), before);
  }
});

Deno.test("an export keeps every kind of value, notes, and open spans as open", async () => {
  await using source = await startServer();
  await using target = await startServer();
  const attributes = Object.entries({
    intValue: "9223372036854775807",
    doubleValue: "NaN",
    bytesValue: "AP8=",
    stringValue: "\ufeff\0\u2028😀",
    kvlistValue: { values: [{ key: "__proto__", value: { arrayValue: { values: [{}] } } }] },
  }).map(([key, value]) => ({ key, value: { [key]: value } }));
  const events = [{ name: "event", timeUnixNano: "1790000000000000001", attributes }];
  const links = [{ traceId: traceId(7), spanId: spanId(7), attributes, flags: 257 }];
  const child = jsonSpan(1, 2, { parent: 1, attributes, events, links, droppedEventsCount: 3 });
  await source.send(toProtobuf([child]));
  await source.send(toProtobuf([jsonSpan(1, 1)]), "/v1/traces/open");
  for (let score = 0; score < 40; score++) {
    const said = { score, comment: "返金", spanId: score % 2 ? spanId(2) : null, author: "a" };
    await addNote(source.store, traceId(1), parseNote(said));
  }

  const file = await exported(source.url, `trace=${traceId(1)}`);
  const asOtlp = file.trim().split("\n").flatMap((line) => {
    assert.ok(Array.isArray(JSON.parse(line).resourceSpans));
    return decodeRequest(objectToProtobuf(JSON.parse(line))).spans.map((span) => span.spanId);
  });
  assert.deepEqual(asOtlp, [spanId(2)], "other tools see only finished spans");

  for (const _ of [1, 2]) assert.equal((await imported(target.url, file)).notes, 40);
  assert.deepEqual(await contentsOf(target.store), await contentsOf(source.store));
  const open = async () => (await getTrace(target.store, traceId(1)))!.spans.map((it) => it.open);
  assert.deepEqual(await open(), [false, true]);
  await target.send(toProtobuf([jsonSpan(1, 1)]));
  assert.deepEqual(await open(), [false, false]);
});

Deno.test("spans of many megabytes come back from an export, open or not", async () => {
  await using source = await startServer();
  await using target = await startServer();
  const values = Object.fromEntries(
    Array.from({ length: 30_000 }, (_, at) => [`message.${at}`, `"😀" ${at} `.repeat(10)]),
  );
  await source.send(toProtobuf([jsonSpan(1, 2, { parent: 1, values })]));
  await source.send(toProtobuf([jsonSpan(1, 1, { values })]), "/v1/traces/open");
  assert.deepEqual((await imported(target.url, await exported(source.url))).problems, []);
  const [{ spans }] = await contentsOf(target.store);
  assert.deepEqual(spans.map(({ open }) => open).sort(), [false, true]);
  assert.deepEqual(await contentsOf(target.store), await contentsOf(source.store));
});

Deno.test("a long trace is exported on short lines", async () => {
  await using server = await startServer();
  const values = { text: '"'.repeat(50_000) };
  await server.send(
    toProtobuf(Array.from({ length: 60 }, (_, at) => jsonSpan(1, at + 1, { values }))),
  );
  const file = await exported(server.url);
  assert.ok(file.split("\n").every((line) => line.length < 2 ** 20));
  assert.equal(file.match(/"spanId"/g)!.length, 60);
});

Deno.test("an export of everything has each trace once, even those that start together", async () => {
  await using server = await startServer();
  await server.send(toProtobuf(Array.from({ length: 450 }, (_, at) => jsonSpan(at + 1, 1))));
  assert.equal((await exported(server.url)).trim().split("\n").length, 450);
  assert.equal((await idsIn(server.url, "")).length, 450);
});

Deno.test("an export holds just the traces that were asked for", async () => {
  await using server = await startServer();
  const odd = '../a "b"\r\n;é';
  await server.send(toProtobuf([
    jsonSpan(0xa1, 1, inThread(odd)),
    jsonSpan(0xa2, 2, { ...inThread(odd), status: { code: 2 } }),
    jsonSpan(0xb1, 3, inThread("other")),
  ]));
  const prefix = (number: number) => traceId(number).slice(0, -1);
  const thread = `${new URLSearchParams({ thread: odd })}`;
  assert.deepEqual(await idsIn(server.url, ""), [0xb1, 0xa2, 0xa1]);
  assert.deepEqual(await idsIn(server.url, thread), [0xa1, 0xa2]);
  assert.deepEqual(await idsIn(server.url, "q=status:failed"), [0xa2]);
  assert.deepEqual(await idsIn(server.url, "q=nowhere"), []);
  const two = `trace=${prefix(0xb1).toUpperCase()}&trace=${traceId(0xa1)}`;
  assert.deepEqual(await idsIn(server.url, two), [0xb1, 0xa1]);

  const response = await fetch(`${server.url}/api/v1/export?${thread}`);
  await response.body!.cancel();
  assert.equal(
    response.headers.get("content-disposition"),
    'attachment; filename="thread-a-b.jsonl"',
  );

  for (
    const [query, status, message] of [
      [`trace=${prefix(0xa1)}`, 400, /Several trace ids/],
      ["trace=f", 404, /No trace id starts with "f"/],
      ["trace=", 404, /No trace/],
      ["thread=none", 404, /no thread none/],
      ["traceId=1", 400, /one of trace, thread and q/],
      ["thread=other&q=x", 400, /one of trace, thread and q/],
      ["q=status:sideways", 400, /sideways/],
    ] as const
  ) {
    const response = await fetch(`${server.url}/api/v1/export?${query}`);
    assert.match((await response.json()).message, message);
    assert.equal(response.status, status, query);
  }
});

Deno.test("a NOOA journal's messages join their span, and are in its export", async () => {
  await using server = await startServer();
  const journal = (type: string, more = {}) => ({
    nooaJournal: { format: "nooa.message_journal", version: 1, type, session_id: "s", ...more },
  });
  const values = { "session.id": "s", "openinference.span.kind": "LLM" };
  const input_skeleton = [{ role: "user", parts: [{ block_hash: "h" }] }];
  const report = await imported(
    server.url,
    gzipSync(lines(
      journal("manifest"),
      journal("call", { call: { call_id: "c", span_id: spanId(1), input_skeleton } }),
      toRequest([jsonSpan(1, 1, { values })]),
      journal("blocks", { blocks: [{ hash: "h", content: "Where is my order?" }] }),
      journal("blocks", { blocks: [{ hash: 1 }] }),
      journal("manifest", { version: 2 }),
      {
        annotations: [{ name: "no session" }, { session_id: "s", span_id: spanId(1), label: "ok" }],
      },
    )),
  );
  assert.deepEqual(report.problems.map(({ line }) => line), [5, 6, 7]);
  assert.deepEqual((await listNotes(server.store, traceId(1))).map(({ label }) => label), ["ok"]);
  assert.match(
    await exported(server.url),
    /input_messages.0.message.content","value":{"stringValue":"Where is my order/,
  );
});

Deno.test("rejected spans are reported by line, and their neighbours are stored", async () => {
  await using server = await startServer();
  const report = await imported(
    server.url,
    lines(toRequest([jsonSpan(1, 1)]), toRequest([jsonSpan(1, 0), jsonSpan(1, 2)])),
  );
  assert.deepEqual(report.problems, [{
    line: 2,
    message: "1 span rejected: the span id is all zero",
  }]);
  assert.equal((await getSummary(server.store, traceId(1)))!.spanCount, 2);
});

Deno.test("a report lists the first hundred problems and counts the rest", async () => {
  await using server = await startServer();
  const report = await imported(
    server.url,
    "oops\n".repeat(250) + lines(toRequest([jsonSpan(1, 1)])),
  );
  assert.deepEqual([report.problems.length, report.problemCount, report.spans], [100, 250, 1]);
});

Deno.test("one-span lines share a block, and keep their own resources", async () => {
  await using server = await startServer();
  const requests = Array.from(
    { length: 300 },
    (_, at) => toRequest([jsonSpan(1, at + 1)], { parity: (at + 1) % 2 }),
  );
  await imported(server.url, lines(...requests));
  const { record, spans } = (await getTrace(server.store, traceId(1)))!;
  assert.equal(record.pieces.length, 1);
  assert.equal(new Set(spans.map((span) => span.resource)).size, 2);
  for (const { spanId, resource } of spans) {
    assert.equal(resource.attributes.get("parity"), parseInt(spanId, 16) % 2);
  }
});

Deno.test("a single body over the receiver's 32 MiB is imported", async () => {
  await using server = await startServer();
  const values = { text: "a".repeat(500_000) };
  const spans = Array.from({ length: 70 }, (_, at) => jsonSpan(1, at + 1, { values }));
  const report = await importFile(server.store, "big", ReadableStream.from([toProtobuf(spans)]));
  assert.deepEqual(report.problems, []);
  assert.equal((await getSummary(server.store, traceId(1)))!.spanCount, 70);
});

Deno.test("a huge resource is stored, unless its spans would multiply it on disk", async () => {
  await using server = await startServer();
  const request = (trace: number, length: number) =>
    toRequest(Array.from({ length }, (_, at) => jsonSpan(trace, at + 1)), { a: "a".repeat(1e6) });
  const report = await imported(server.url, lines(request(1, 2), request(2, 400)));
  assert.deepEqual([report.spans, report.problems.map(({ line }) => line)], [2, [2]]);
  assert.equal(await getSummary(server.store, traceId(2)), null);
});

Deno.test("a file of something else says what was expected, and an empty one is no problem", async () => {
  await using server = await startServer();
  const utf16 = Buffer.from(`\ufeff${lines(toRequest([jsonSpan(1, 1)]))}`, "utf16le");
  for (const content of ["# Notes\n", '{"name":"package"}', '{"resourceLogs":[]}', utf16]) {
    const { isTraceFile, problems } = await imported(server.url, content);
    assert.deepEqual([isTraceFile, problems.length], [false, 1]);
    assert.match(problems[0].message, /^not a trace file .*UTF-8/);
  }
  assert.deepEqual((await imported(server.url, "\n")).problems, []);
});

Deno.test("what another site's page could post is refused", async () => {
  await using server = await startServer();
  const body = new Blob([lines(toRequest([jsonSpan(1, 1)]))]);
  for (
    const type of ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ""]
  ) {
    const headers = new Headers(type ? { "content-type": type } : {});
    const response = await fetch(`${server.url}/api/v1/import`, { method: "POST", headers, body });
    assert.match((await response.json()).message, /application\/octet-stream/);
    assert.equal(response.status, 415);
  }
  assert.equal(await getSummary(server.store, traceId(1)), null);
});
