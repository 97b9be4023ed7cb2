import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { JSON_TYPE, PROTOBUF, startServer } from "./support/server.ts";
import { jsonSpan, spanId, toProtobuf, toRequest, traceId } from "./support/spans.ts";
import { getTrace } from "./support/store.ts";

const GZIP = { "content-encoding": "gzip" };

async function post(server, headers, body, path = "/v1/traces") {
  const response = await fetch(server.url + path, { method: "POST", headers, body });
  const bytes = await response.bytes();
  const type = response.headers.get("content-type");
  return { status: response.status, type, bytes, text: new TextDecoder().decode(bytes), response };
}

for (const [name, Exporter] of Object.entries({ ProtobufExporter, JsonExporter })) {
  for (const compression of ["none", "gzip"]) {
    Deno.test(`the official ${name} delivers spans with compression ${compression}`, async () => {
      await using server = await startServer();
      const exporter = new Exporter({ url: `${server.url}/v1/traces`, compression });
      const provider = new BasicTracerProvider({
        spanProcessors: [new BatchSpanProcessor(exporter)],
      });
      const linked = { traceId: traceId(7), spanId: spanId(8), traceFlags: 1 };
      const span = provider.getTracer("shop", "1.2").startSpan("chat", {
        attributes: { "gen_ai.usage.input_tokens": 120, note: "注文\0" },
        links: [{ context: linked }],
      });
      span.addEvent("retry", { attempt: 2 }).end();
      await provider.shutdown();

      const ids = span.spanContext();
      const { trace } = await server.json(`/api/v1/traces/${ids.traceId}`);
      assert.deepEqual([trace.name, trace.spanCount, trace.inputTokens], ["chat", 1, 120]);
      const stored = await server.json(`/api/v1/traces/${ids.traceId}/spans/${ids.spanId}`);
      assert.equal(stored.attributes.note, "注文\0");
      assert.deepEqual(
        [stored.events[0].attributes, stored.links[0].spanId, stored.scope.version],
        [{ attempt: 2 }, spanId(8), "1.2"],
      );
    });
  }
}

Deno.test("spans with a bad id or time are counted with their causes, and the rest are stored", async () => {
  await using server = await startServer();
  const spans = [
    jsonSpan(1, 1, { parentSpanId: "0".repeat(16) }),
    jsonSpan(0, 1),
    jsonSpan(1, 0),
    jsonSpan(1, 2, { traceId: "abcd" }),
    jsonSpan(1, 3, { parentSpanId: "ab" }),
    jsonSpan(1, 4, { startTimeUnixNano: "-1" }),
    jsonSpan(1, 5, { endTimeUnixNano: String(2n ** 63n) }),
  ];
  const { partialSuccess } = JSON.parse(
    (await post(server, JSON_TYPE, JSON.stringify(toRequest(spans)))).text,
  );
  assert.equal(partialSuccess.rejectedSpans, "6");
  for (
    const cause of [
      "trace id is all zero",
      "trace id has 2 bytes",
      "parent span id",
      "start time",
      "end time",
    ]
  ) {
    assert.ok(partialSuccess.errorMessage.includes(cause), cause);
  }
  const { bytes } = await post(server, PROTOBUF, toProtobuf(spans));
  assert.deepEqual(
    { ...ProtobufTraceSerializer.deserializeResponse(bytes).partialSuccess },
    { rejectedSpans: 6, errorMessage: partialSuccess.errorMessage },
  );
  assert.equal((await server.json(`/api/v1/traces/${traceId(1)}`)).trace.spanCount, 1);
});

Deno.test("each kind of request gets its status, in its own content type", async () => {
  await using server = await startServer();
  const good = toProtobuf([jsonSpan(1, 1)]);
  const gzipped = gzipSync(good);
  const cases = [
    [200, PROTOBUF, new Uint8Array(), /^$/],
    [200, { "content-type": "Application/JSON; charset=utf-8" }, "\ufeff{}", /^{}$/],
    [200, { ...PROTOBUF, "content-encoding": "identity" }, good, /^$/],
    [400, JSON_TYPE, "", /not JSON/],
    [400, JSON_TYPE, '{"resourceSpans":{}}', /resourceSpans must be an array/],
    [400, PROTOBUF, good.subarray(0, -1), /not OTLP protobuf/],
    [400, { ...PROTOBUF, ...GZIP }, good, /gzip/],
    [400, { ...PROTOBUF, ...GZIP }, gzipped.subarray(0, -5), /gzip/],
    [400, { ...PROTOBUF, ...GZIP }, new Uint8Array([...gzipped, 0]), /gzip/],
    [400, { ...PROTOBUF, ...GZIP }, new Uint8Array([...gzipped, ...gzipped]), /gzip/],
    [415, { ...JSON_TYPE, "content-encoding": "br" }, "{}", /gzip or identity/],
  ];
  for (const [status, headers, body, message] of cases) {
    const answer = await post(server, headers, body);
    assert.deepEqual([answer.status, answer.type], [
      status,
      headers["content-type"].toLowerCase().split(";")[0],
    ]);
    assert.match(answer.text, message);
  }
  assert.equal((await post(server, { "content-type": "text/plain" }, "{}")).status, 415);
  const get = await fetch(`${server.url}/v1/traces`);
  assert.deepEqual([get.status, get.headers.get("allow")], [405, "POST"]);
  await get.body.cancel();
});

Deno.test("a request of more spans than are held at once is stored whole", async () => {
  await using server = await startServer();
  await server.send(toProtobuf(Array.from({ length: 20_000 }, (_, id) => jsonSpan(1, id))));
  assert.equal((await getTrace(server.store, traceId(1))).spans.length, 19_999);
});

Deno.test("metrics are answered with plain success and not stored", async () => {
  await using server = await startServer();
  const metrics = await post(server, PROTOBUF, new Uint8Array([10, 0]), "/v1/metrics");
  assert.deepEqual([metrics.status, metrics.text], [200, ""]);
  assert.deepEqual((await server.json("/api/v1/traces")).traces, []);
});

Deno.test("JSON whose protobuf is longer than itself is stored whole", async () => {
  await using server = await startServer();
  // Each byte that is not UTF-8 becomes three.
  const text = JSON.stringify(toRequest([jsonSpan(1, 1, { values: { a: "?".repeat(5000) } })]));
  const body = new TextEncoder().encode(text).map((byte) => byte === 0x3f ? 0xff : byte);
  assert.equal((await post(server, JSON_TYPE, body)).status, 200);
  const span = await server.json(`/api/v1/traces/${traceId(1)}/spans/${spanId(1)}`);
  assert.equal(span.attributes.a, "\ufffd".repeat(5000));
});
