import assert from "node:assert/strict";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import * as fc from "fast-check";
import protobuf from "protobufjs/minimal.js";
import { jsonSpan, toProtobuf, toRequest } from "../../tests/support/spans.ts";
import { decodeRequest } from "./decode.ts";
import { encodeRequest } from "./encode.ts";
import { MAX_VALUE_DEPTH } from "./errors.ts";
import { jsonToProtobuf } from "./from_json.ts";
import { spansToJson, spansToJsonText } from "./to_json.ts";

const fromJson = (request) => decodeRequest(jsonToProtobuf(JSON.stringify(request)));
const withValue = (value) => toRequest([jsonSpan(1, 1, { attributes: [{ key: "k", value }] })]);
const valueOf = (text) => decodeRequest(jsonToProtobuf(text)).spans[0].attributes.get("k");
const rawValue = (json) => JSON.stringify(withValue("@")).replace('"@"', json);

/** Everything that a span holds, as plain data. */
function plain(item) {
  if (Array.isArray(item)) return item.map(plain);
  const { attributes, resource, scope, events, links, fields: _, byteLength: __, ...rest } = item;
  const values = [...attributes.keys()].map((key) => [key, attributes.get(key)]);
  return resource
    ? { ...rest, values, parts: plain([resource, scope, events, links]) }
    : { ...rest, values };
}

const hexId = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes }).filter((id) => id.some(Boolean))
    .map((id) => id.toHex());
const text = fc.string({ unit: "binary" });
const attributes = fc.dictionary(
  text,
  fc.oneof(
    text,
    fc.boolean(),
    fc.maxSafeInteger(),
    fc.integer().map((n) => n + 0.5),
    fc.array(text),
  ),
);
const time = fc.tuple(fc.nat(4e9), fc.nat(999_999_999));
const context = fc.record({ traceId: hexId(16), spanId: hexId(8), traceFlags: fc.nat(1) });
const sdkSpan = fc.record({
  name: text,
  kind: fc.nat(4),
  spanContext: context.map((value) => () => value),
  parentSpanContext: fc.option(context, { nil: undefined }),
  startTime: time,
  endTime: time,
  status: fc.record({ code: fc.nat(2), message: text }),
  attributes,
  events: fc.array(fc.record({ name: text, time, attributes }), { maxLength: 3 }),
  links: fc.array(fc.record({ context, attributes }), { maxLength: 3 }),
  resource: attributes.map((values) => resourceFromAttributes(values)),
  instrumentationScope: fc.record({ name: text, version: text }),
  droppedAttributesCount: fc.nat(),
  droppedEventsCount: fc.nat(),
  droppedLinksCount: fc.nat(),
});

Deno.test("the official protobuf and JSON encodings of any spans decode alike, and survive export", () => {
  fc.assert(
    fc.property(fc.array(sdkSpan, { minLength: 1, maxLength: 4 }), (sent) => {
      const { spans } = decodeRequest(ProtobufTraceSerializer.serializeRequest(sent));
      const json = new TextDecoder().decode(JsonTraceSerializer.serializeRequest(sent));
      assert.deepEqual(spans.map((span) => span.name), sent.map((span) => span.name));
      assert.deepEqual(plain(decodeRequest(jsonToProtobuf(json)).spans), plain(spans));
      assert.deepEqual(plain(decodeRequest(encodeRequest(spans)).spans), plain(spans));
      assert.deepEqual(plain(fromJson(spansToJson(spans)).spans), plain(spans));
    }),
    { seed: 4318, numRuns: 200 },
  );
});

const manyPairs = (length) =>
  Array.from({ length }, (_, at) => ({ key: `key.${at}`, value: { intValue: `${at}` } }));

Deno.test("among 20,000 attributes, each key has its first place and its last value", () => {
  const again = (key) => ({ key, value: { stringValue: "again" } });
  const attributes = [...manyPairs(20_000), again("key.5"), again("key.19000"), again("返金")];
  const events = [{ name: "wide", attributes }];
  const request = toRequest([1, 2].map((span) => jsonSpan(1, span, { attributes, events })));
  request.resourceSpans[0].resource = { attributes };
  const expected = new Map(
    attributes.map(({ key, value }) => [key, value.stringValue ?? Number(value.intValue)]),
  );
  const { spans: [first, second] } = fromJson(request);
  assert.equal(first.attributes.get("key.5"), "again");
  assert.equal(second.attributes.size, expected.size);
  for (const { attributes: read } of [first, second, second.events[0], first.resource]) {
    assert.deepEqual([...read.keys()].map((key) => [key, read.get(key)]), [...expected]);
  }
});

Deno.test("a resource that comes as several messages has the attributes of them all", () => {
  const pairs = manyPairs(40_000);
  const messages = [[0, 8192], [8192, 16_384], [16_384, 16_385], [16_385, 40_000]].map((range) => {
    const request = toRequest([jsonSpan(1, 1)]);
    request.resourceSpans[0].resource = { attributes: pairs.slice(...range) };
    return fromJson(request).spans[0];
  });
  const writer = new protobuf.Writer().uint32(10).fork();
  for (const { resource } of messages) writer.raw(resource.fields[0]);
  writer.uint32(18).fork().uint32(18).bytes(messages[0].bytes).ldelim().ldelim();
  const { attributes } = decodeRequest(writer.finish()).spans[0].resource;
  assert.deepEqual(
    [...attributes.keys()].map((key) => [key, attributes.get(key)]),
    pairs.map(({ key }, at) => [key, at]),
  );
});

Deno.test("large spans become the same JSON in short pieces", () => {
  const attributes = manyPairs(20_000);
  const nested = [{ key: "nested", value: { kvlistValue: { values: attributes } } }];
  const { spans } = fromJson(toRequest([
    jsonSpan(1, 1, { attributes, events: [{ name: "wide", attributes }, { name: "bare" }] }),
    jsonSpan(1, 2),
    jsonSpan(1, 3, { attributes: nested, status: { code: 2, message: "No stock" } }),
  ]));
  const pieces = [...spansToJsonText(spans)];
  assert.equal(pieces.join(""), JSON.stringify(spansToJson(spans)));
  assert.ok(pieces.every((piece) => piece.length < 2 ** 18));
});

Deno.test("values keep their last digit and their odd characters", () => {
  const cases = [
    ['{"intValue":9223372036854775807}', 9223372036854775807n],
    ['{"intValue":"-9223372036854775808"}', -9223372036854775808n],
    ['{"intValue":9007199254740993}', 9007199254740993n],
    ['{"intValue":-1}', -1],
    ['{"intValue":"4294967296"}', 4294967296],
    ['{"doubleValue":NaN}', NaN],
    ['{"doubleValue":-Infinity}', -Infinity],
    ['{"doubleValue":"Infinity"}', Infinity],
    ['{"doubleValue":"-0"}', -0],
    ['{"doubleValue":0.12345678901234567}', 0.12345678901234567],
    [
      '{"stringValue":"\\ufeffa\\u0000NaN 12345678901234567890"}',
      "\ufeffa\0NaN 12345678901234567890",
    ],
    ['{"bytesValue":"AP8="}', new Uint8Array([0, 255])],
    ["{}", null],
    [
      '{"kvlistValue":{"values":[{"key":"__proto__","value":{"arrayValue":{"values":[{}]}}}]}}',
      JSON.parse('{"__proto__":[null]}'),
    ],
  ];
  for (const [json, expected] of cases) {
    assert.deepEqual(valueOf(rawValue(json)), expected, json);
    const exported = spansToJson(decodeRequest(jsonToProtobuf(rawValue(json))).spans);
    assert.deepEqual(valueOf(JSON.stringify(exported)), expected, json);
  }
});

Deno.test("JSON may use snake_case, upper-case ids, enum names, nulls and unknown fields", () => {
  const span = {
    trace_id: "AB".repeat(16),
    span_id: "CD".repeat(8),
    parent_span_id: "",
    kind: "SPAN_KIND_CLIENT",
    status: { code: "STATUS_CODE_ERROR" },
    events: null,
    constructor: 1,
  };
  const [read] = fromJson({ resource_spans: [{ scope_spans: [{ spans: [span] }] }] }).spans;
  assert.deepEqual(
    [read.traceId, read.spanId, read.parentSpanId, read.kind, read.statusCode],
    ["ab".repeat(16), "cd".repeat(8), null, 3, 2],
  );
});

Deno.test("a wrongly typed JSON field is named by its path", () => {
  assert.throws(
    () => fromJson(toRequest([jsonSpan(1, 1), jsonSpan(1, 2, { spanId: "xyz" })])),
    /resourceSpans\[0\]\.scopeSpans\[0\]\.spans\[1\]\.spanId must be hex digits in pairs, but is "xyz"/,
  );
  assert.throws(() => fromJson([]), /expected "resourceSpans", but found an array/);
  assert.throws(() => valueOf(rawValue('{"intValue":"9223372036854775808"}')), /of 64 bits/);
});

Deno.test("values nest up to the limit and no further, in both encodings", () => {
  const nested = (depth) =>
    depth ? { arrayValue: { values: [nested(depth - 1)] } } : { intValue: 7 };
  const deepest = jsonToProtobuf(JSON.stringify(withValue(nested(MAX_VALUE_DEPTH))));
  assert.deepEqual(decodeRequest(deepest).spans[0].attributes.get("k").flat(Infinity), [7]);
  assert.throws(() => fromJson(withValue(nested(MAX_VALUE_DEPTH + 1))), /limit of 100 levels/);

  const wrap = (tag, bytes) => [tag, bytes.length & 127 | 128, bytes.length >> 7, ...bytes];
  let value = [24, 7];
  for (let depth = 0; depth <= MAX_VALUE_DEPTH; depth++) value = wrap(42, wrap(10, value));
  const request = wrap(10, wrap(18, wrap(18, wrap(74, wrap(18, value)))));
  assert.throws(() => decodeRequest(new Uint8Array(request)), /limit of 100 levels/);
});

Deno.test("a request that is cut short anywhere is refused", () => {
  const request = toProtobuf([jsonSpan(1, 1, { values: { a: "text" } })]);
  for (let length = 1; length < request.length; length++) {
    assert.throws(() => decodeRequest(request.subarray(0, length)), /not OTLP protobuf/);
  }
});
