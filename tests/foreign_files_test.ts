import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import protobuf from "protobufjs/minimal.js";
import { readFile } from "../server/files/read_file.ts";
import { decodeRequest } from "../server/otlp/decode.ts";
import { imported } from "./support/files.ts";
import { callTool } from "./support/mcp.ts";
import { JSON_TYPE, PROTOBUF, startServer } from "./support/server.ts";
import { jsonSpan, spanId, toProtobuf, toRequest, traceId } from "./support/spans.ts";

const START = 1_790_000_000_000_000;
const tag = (key, value, type = "string") => ({ key, type, value });
const childOf = (spanID, traceID = "abc") => ({ refType: "CHILD_OF", traceID, spanID });
const attributesOf = ({ attributes }) =>
  Object.fromEntries([...attributes.keys()].map((key) => [key, attributes.get(key)]));

async function read(content) {
  const bytes = Buffer.from(typeof content === "string" ? content : JSON.stringify(content));
  const records = await Array.fromAsync(readFile(ReadableStream.from([bytes])));
  const decoded = records.flatMap((it) => it.kind === "spans" ? decodeRequest(it.request) : []);
  return {
    requests: decoded.length,
    spans: decoded.flatMap(({ spans }) => spans),
    problems: [
      ...records.flatMap((it) => it.kind === "problem" ? it.message : []),
      ...decoded.flatMap(({ rejections }) => rejections),
    ],
  };
}

function jaegerTrace(traceID, spans) {
  return {
    traceID,
    spans: spans.map((span) => ({
      traceID,
      startTime: START,
      duration: 5,
      processID: "p1",
      ...span,
    })),
    processes: {
      p1: { serviceName: "shop", tags: [tag("host.name", "a")] },
      p2: { serviceName: "db" },
    },
  };
}

const JAEGER = {
  data: [jaegerTrace("abc", [{ spanID: "1", operationName: "agent", references: [] }, {
    spanID: "2f",
    operationName: "chat",
    processID: "p2",
    references: [childOf("9", "def"), childOf("1")],
    tags: [
      tag("span.kind", "client"),
      tag("error", true, "bool"),
      tag("otel.status_description", "no quota"),
      tag("otel.library.name", "openai"),
      tag("gen_ai.usage.input_tokens", 12, "int64"),
      tag("seed", "LONG", "int64"),
      tag("temperature", 1, "float64"),
    ],
    logs: [{
      timestamp: START + 3,
      fields: [tag("event", "exception"), tag("exception.type", "Quota")],
    }],
  }])],
  total: 0,
  errors: null,
};

Deno.test("a Jaeger download gives its tree, services, types, status and events", async () => {
  for (const document of [JAEGER, JAEGER.data[0], JAEGER.data]) {
    const { spans: [root, chat], problems } = await read(
      JSON.stringify(document, null, 2).replace('"LONG"', "9007199254740993"),
    );
    assert.deepEqual(problems, []);
    assert.deepEqual([root.traceId, root.parentSpanId, root.statusCode], [traceId(0xabc), null, 0]);
    assert.deepEqual(attributesOf(root.resource), { "host.name": "a", "service.name": "shop" });
    assert.deepEqual(
      [chat.spanId, chat.parentSpanId, chat.kind, chat.statusCode, chat.statusMessage],
      [spanId(0x2f), spanId(1), 3, 2, "no quota"],
    );
    assert.deepEqual([chat.start, chat.end], [BigInt(START) * 1000n, BigInt(START + 5) * 1000n]);
    assert.deepEqual(attributesOf(chat), {
      "gen_ai.usage.input_tokens": 12,
      seed: 9007199254740993n,
      temperature: 1,
    });
    assert.deepEqual([chat.scope.name, chat.resource.attributes.get("service.name")], [
      "openai",
      "db",
    ]);
    assert.deepEqual(chat.links.map((link) => link.traceId), [traceId(0xdef)]);
    const [event] = chat.events;
    assert.deepEqual([event.name, attributesOf(event)], ["exception", {
      "exception.type": "Quota",
    }]);
  }
});

Deno.test("a broken span of Jaeger's or Zipkin's costs only itself", async () => {
  const jaeger = jaegerTrace("a", [{ spanID: "x" }, { spanID: "2", startTime: "noon" }, {
    spanID: "3",
    tags: 7,
  }]);
  const zipkin = [{ id: "x" }, { id: "2", timestamp: "noon" }, { id: "3", tags: 7 }]
    .map((span) => ({ traceId: "a", ...span }));
  for (const document of [jaeger, zipkin]) {
    const { spans, problems } = await read(document);
    assert.deepEqual(spans.map((span) => span.spanId), [spanId(3)]);
    assert.match(problems.join(), /span id.*start time/);
  }
});

function zipkinSpan(id, parentId, service, kind, more = {}) {
  const localEndpoint = { serviceName: service };
  return {
    traceId: "abc",
    id,
    parentId,
    kind,
    name: `${service} ${id}`,
    timestamp: START,
    localEndpoint,
    ...more,
  };
}

const ZIPKIN = [
  zipkinSpan("3", "2", "db", undefined, {
    tags: { error: "locked", "otel.scope.name": "sql" },
    annotations: [
      "retry",
      'exception: {"a":1}',
      '"exception":{"a":1}',
      '{"exception": {"a": 1}}',
      'exception|{"a":1}|0',
    ].map((value) => ({ timestamp: START, value })),
  }),
  zipkinSpan("2", "1", "db", "SERVER", { shared: true, timestamp: START + 1 }),
  zipkinSpan("2", "1", "web", "CLIENT", { remoteEndpoint: { serviceName: "db" } }),
  { traceId: "abc", id: "2", tags: { late: "part" } },
  zipkinSpan("1", undefined, "web", "SERVER", { shared: true }),
];

Deno.test("both sides of a Zipkin call are kept, the server's inside the client's", async () => {
  for (const document of [ZIPKIN, [ZIPKIN], ZIPKIN.toReversed()]) {
    const { spans, problems } = await read(document);
    const named = (name) => spans.find((span) => span.name === name);
    const parentOf = (name) => spans.find((span) => span.spanId === named(name).parentSpanId)?.name;
    assert.deepEqual([spans.length, problems], [4, []]);
    assert.deepEqual(["db 3", "db 2", "web 2", "web 1"].map(parentOf), [
      "db 2",
      "web 2",
      "web 1",
      undefined,
    ]);
    assert.deepEqual(attributesOf(named("web 2")), { "peer.service": "db", late: "part" });
    const { statusCode, statusMessage, scope, events } = named("db 3");
    assert.deepEqual([statusCode, statusMessage, scope.name], [2, "locked", "sql"]);
    assert.deepEqual(events.map((event) => [event.name, event.attributes.get("a")]), [
      ["retry", undefined],
      ...Array(4).fill(["exception", 1]),
    ]);
  }
});

Deno.test("the sides of a Zipkin call are both kept however far apart they stand", async () => {
  const tags = { text: "word ".repeat(20_000) };
  const others = Array.from({ length: 200 }, (_, at) => ({ traceId: `${at + 1}`, id: "1", tags }));
  for (const [first, last] of [[1, 2], [2, 1]]) {
    const { spans } = await read([ZIPKIN[first], ...others, ZIPKIN[last]]);
    assert.equal(new Set(spans.map((span) => span.traceId + span.spanId)).size, 202);
  }
});

const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");
const oldBatch = (spans) => ({
  resource: {},
  instrumentationLibrarySpans: [{ instrumentationLibrary: { name: "old" }, spans }],
});
const OLD = {
  batches: [oldBatch([{
    ...jsonSpan(1, 2),
    traceId: base64(traceId(1)),
    spanId: base64(spanId(2)),
    parentSpanId: base64(spanId(1)),
  }])],
};

Deno.test("older OTLP JSON is read, also inside the answers of Tempo and Jaeger", async () => {
  const request = { resourceSpans: OLD.batches };
  for (const document of [OLD, request, { trace: request, metrics: {} }, { result: request }]) {
    const { spans: [span], problems } = await read(document);
    assert.deepEqual(
      [span.traceId, span.spanId, span.parentSpanId, span.scope.name, problems],
      [traceId(1), spanId(2), spanId(1), "old", []],
    );
  }
});

Deno.test("large downloads are read in parts, with every span and its service", async () => {
  const text = "word ".repeat(400);
  const ids = Array.from({ length: 400 }, (_, at) => at + 1);
  const spans = ids.map((id) => ({ spanID: `${id}`, processID: "p2", tags: [tag("text", text)] }));
  const jaeger = await read({ data: ["a", "b"].map((id) => jaegerTrace(id, spans)), errors: null });
  assert.deepEqual([jaeger.spans.length, jaeger.problems, jaeger.requests > 4], [800, [], true]);
  assert.ok(jaeger.spans.every(({ resource }) => resource.attributes.get("service.name") === "db"));
  const batches = [1, 2].map((trace) =>
    oldBatch(ids.map((id) => jsonSpan(trace, id, { values: { text } })))
  );
  const tempo = await read({ trace: { batches } });
  assert.deepEqual([tempo.spans.length, tempo.problems, tempo.requests > 4], [800, [], true]);
  assert.ok(tempo.spans.every(({ scope }) => scope.name === "old"));
});

const OTHERS = {
  LangSmith: [{ id: "a", run_type: "llm", inputs: {} }],
  Langfuse: { trace: { id: "a" }, observations: [] },
  Phoenix: { "context.span_id": "a", span_kind: "LLM" },
  MLflow: { info: { trace_id: "tr-1" }, data: { spans: [{}] } },
  "Chrome trace": { traceEvents: [] },
  HAR: { log: { version: "1.2", entries: [] } },
  "console exporter": { name: "a", context: { span_id: "0x1" }, resource: {} },
  "Zipkin's version 1": [{ traceId: "a", id: "b", binaryAnnotations: [] }],
};

async function post(server, body, headers = JSON_TYPE) {
  const response = await fetch(`${server.url}/v1/traces`, { method: "POST", headers, body });
  return `${response.status} ${await response.text()}`;
}

Deno.test("another tool's export is refused by its name, as a file and as a request", async () => {
  await using server = await startServer();
  for (const [name, document] of Object.entries(OTHERS)) {
    const { isTraceFile, problems } = await imported(server.url, JSON.stringify(document));
    assert.deepEqual([isTraceFile, problems.length], [false, 1], name);
    assert.match(problems[0].message, new RegExp(`looks like .*${name}`));
    assert.match(await post(server, JSON.stringify(document)), new RegExp(`^400 .*${name}`));
  }
  assert.match((await imported(server.url, "PAR1\0\0\n{}")).problems[0].message, /Parquet/);
  assert.equal((await imported(server.url, '{"batches":[{"size":32}]}')).isTraceFile, false);
});

Deno.test("the receiver acknowledges only spans that it has stored", async () => {
  await using server = await startServer();
  const refused = [
    [JAEGER, /Jaeger trace.*import/],
    [ZIPKIN, /Zipkin trace.*import/],
    [{ trace: toRequest([jsonSpan(1, 1)]) }, /Tempo.*import/],
    [{ resourceLogs: [] }, /OTLP logs/],
    [jsonSpan(1, 1), /expected .*resourceSpans/],
    [{ resourceSpans: [{ spans: [jsonSpan(1, 1)] }] }, /must have .*scopeSpans/],
    [{ resourceSpans: [{ scopeSpans: [{ span: [jsonSpan(1, 1)] }] }] }, /must have .*spans/],
    [{ resourceSpans: [], openResourceSpans: [] }, /still open/],
  ];
  for (const [document, reason] of refused) {
    const answer = await post(server, JSON.stringify(document));
    assert.ok(answer.startsWith("400 ") && reason.test(answer), answer);
  }
  assert.match(await post(server, new Uint8Array([18, 1, 0]), PROTOBUF), /^400/);
  assert.equal(await server.countSpans(), 0);

  assert.equal(await post(server, JSON.stringify(OLD)), "200 {}");
  const [{ bytes }] = decodeRequest(toProtobuf([jsonSpan(2, 1)])).spans;
  // Before 1.0, the scopes were in field 1000 for a while.
  const old = new protobuf.Writer().uint32(10).fork().uint32(8002).fork().uint32(18).bytes(bytes);
  assert.equal(await post(server, old.ldelim().ldelim().finish(), PROTOBUF), "200 ");
  assert.equal(await server.countSpans(), 2);
});

Deno.test("downloads are imported, gzipped too, and importing them again adds nothing", async () => {
  await using server = await startServer();
  const zipkin = ZIPKIN.map((span) => ({
    ...span,
    traceId: "f00dfeed12345678",
    ...span.localEndpoint && { _q: [] },
  }));
  for (const [document, count] of [[JAEGER, 2], [zipkin, 4], [OLD, 1]]) {
    for (const body of [JSON.stringify(document), gzipSync(JSON.stringify(document, null, 4))]) {
      const { spans, problems } = await imported(server.url, body);
      assert.deepEqual({ spans, problems }, { spans: count, problems: [] });
    }
  }
  assert.equal(await server.countSpans(), 7);
  assert.match(await callTool(server.url, "show", { trace: "f00dfeed" }), /span db 3/);
});

Deno.test("a trace id of 64 bits is shown and typed by its own first digits", async () => {
  await using server = await startServer();
  const send = (traceId, name) => server.send(toProtobuf([jsonSpan(1, 1, { traceId, name })]));
  const short = "a03ee8fff1dcd9b9".padStart(32, "0");
  await send(short, "from zipkin");
  assert.match(await callTool(server.url, "list", {}), /^a03ee8ff .*from zipkin/m);
  assert.match(await callTool(server.url, "show", { trace: "a03ee8ff" }), /from zipkin/);
  assert.match(await (await fetch(`${server.url}/traces/${short}`)).text(), />a03ee8ff</);

  // Deleting by these digits must not pick one of the two.
  await send("a03ee8ff".padEnd(32, "1"), "another");
  assert.match(await callTool(server.url, "list", {}), new RegExp(`^${short} .*from zipkin`, "m"));
  const response = await fetch(`${server.url}/api/v1/traces?trace=a03ee8ff`, { method: "DELETE" });
  assert.match(await response.text(), /Several trace ids start with a03ee8ff/);
});
