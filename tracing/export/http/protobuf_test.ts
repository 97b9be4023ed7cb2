import { createTraceState } from "@opentelemetry/api";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { encodeProtobuf } from "./protobuf.ts";

const hexId = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes }).map((id) => id.toHex());
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.nat(9000).map((count) => "é€😀 ".repeat(count)),
  // Half a surrogate pair, as cutting a string leaves it.
  fc.nat(200).map((count) => "a".repeat(count) + "😀"[0]),
);
const attributes = fc.dictionary(
  fc.string({ unit: "binary" }),
  fc.oneof(
    text,
    fc.boolean(),
    fc.maxSafeInteger(),
    fc.double({ noNaN: true }),
    fc.array(maybe(text), { maxLength: 3 }),
    fc.uint8Array(),
    fc.dictionary(fc.string(), fc.nat()),
  ),
  { maxKeys: 4 },
);
const time = fc.tuple(fc.nat(4e9), fc.nat(999_999_999));
const context = fc.record({
  traceId: hexId(16),
  spanId: hexId(8),
  traceFlags: fc.nat(255),
  isRemote: maybe(fc.boolean()),
  traceState: maybe(fc.constant(createTraceState("vendor=1"))),
});
const few = (fields) =>
  fc.array(fc.record({ ...fields, attributes, droppedAttributesCount: maybe(fc.nat()) }), {
    maxLength: 2,
  });
const span = fc.record({
  name: text,
  kind: fc.nat(4),
  spanContext: context.map((value) => () => value),
  parentSpanContext: maybe(context),
  startTime: time,
  endTime: time,
  status: fc.record({ code: fc.nat(2), message: maybe(text) }),
  attributes,
  events: few({ name: text, time }),
  links: few({ context }),
  resource: fc.constantFrom(
    resourceFromAttributes({ "service.name": "shop" }),
    resourceFromAttributes({}, { schemaUrl: "https://example.com/1" }),
  ),
  instrumentationScope: fc.constantFrom(
    { name: "app" },
    { name: "library", version: "1.0.0", schemaUrl: "https://example.com/2" },
  ),
  droppedAttributesCount: fc.nat(),
  droppedEventsCount: fc.nat(),
  droppedLinksCount: fc.nat(),
});

Deno.test("any spans are encoded to the same bytes as OpenTelemetry's serializer gives", () => {
  fc.assert(
    fc.property(fc.array(span, { maxLength: 5 }), (spans) => {
      const official = ProtobufTraceSerializer.serializeRequest(spans);
      assert.ok(new Uint8Array(encodeProtobuf(spans)).toHex() === official.toHex());
    }),
    { seed: 4318, numRuns: 150 },
  );
});
