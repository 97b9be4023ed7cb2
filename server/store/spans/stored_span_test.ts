import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { toAttributes } from "../../../bench/traffic.ts";
import { spanDetail } from "../../../model/reading/span_view.ts";
import { NotLoadedError, readValues } from "../../../model/span/value_reader.ts";
import { readSample, SAMPLES } from "../../../tests/support/samples.ts";
import { decoded, jsonSpan, spanId, toProtobuf, traceId } from "../../../tests/support/spans.ts";
import { assertKept, openStores } from "../../../tests/support/store.ts";
import { decodeRequest } from "../../otlp/decode.ts";
import { DeletedError } from "../kv/errors.ts";
import { BlockReader } from "./block_reader.ts";
import { TraceReader } from "./trace_reader.ts";

const long = (name) => `${name} `.repeat(400);
const event = (name) => ({
  name,
  timeUnixNano: "7",
  attributes: toAttributes({ said: long(name) }),
});

/** A request with one span that has these fields after its own. */
function withFields(trace, write) {
  const extra = new protobuf.Writer();
  write(extra);
  const own =
    decoded([jsonSpan(trace, 1, { values: { a: long("a") }, events: [event("first")] })])[0].bytes;
  return requestOf(Buffer.concat([own, extra.finish()]));
}

function requestOf(span) {
  return decodeRequest(
    new protobuf.Writer().uint32(10).fork().uint32(18).fork().uint32(18).bytes(span).ldelim()
      .ldelim().finish(),
  ).spans;
}

const ODD = [
  ...decoded([
    jsonSpan(1, 1, { name: "n".repeat(50_000), values: { a: long("a") } }),
    jsonSpan(2, 1, { status: { code: 2, message: long("failed").repeat(30) } }),
    jsonSpan(3, 1, {
      attributes: [...toAttributes({ a: long("a") }), ...toAttributes({ a: "the last counts" })],
    }),
    jsonSpan(4, 1, {
      values: Object.fromEntries(Array.from({ length: 400 }, (_, at) => [`key${at}`, long(at)])),
    }),
    jsonSpan(5, 1, {
      values: {
        "m.0.a": long("a"),
        between: 1,
        "m.1.a": long("b"),
        "m.x": long("c"),
        "n.0": "short",
      },
    }),
    jsonSpan(6, 1, {
      events: [event("a"), event("b")],
      links: [{ traceId: traceId(1), spanId: spanId(1), traceState: long("l") }],
    }),
    jsonSpan(7, 1, {
      attributes: [
        { key: "list", value: { arrayValue: { values: [{ stringValue: long("a") }] } } },
        { key: "empty" },
        {},
      ],
    }),
    jsonSpan(13, 1, {
      values: { a: long("a"), "m.0.a": long("m") },
      events: Array.from({ length: 12 }, (_, at) => ({
        name: `event ${at}`,
        ...at % 3 > 0 && { timeUnixNano: String(2n ** 64n - 7n ** BigInt(at)) },
        attributes: toAttributes({ at }),
      })),
      links: [{ traceId: traceId(1), spanId: spanId(1), traceState: long("l") }],
    }),
    jsonSpan(8, 1, { values: { ["k".repeat(300)]: long("a"), "ключ": long("б") } }),
  ]),
  ...decodeRequest(toProtobuf([jsonSpan(9, 1)], { huge: long("resource").repeat(20) })).spans,
  ...withFields(10, (writer) => writer.uint32(999 << 3 | 2).string(long("unknown"))),
  ...withFields(11, (writer) => writer.uint32(90).fork().uint32(18).string("apart").ldelim()),
  ...withFields(
    12,
    (writer) =>
      writer.uint32(74).fork().uint32(18).fork().uint32(10).string(long("value")).ldelim().uint32(
        10,
      ).string("key last").ldelim(),
  ),
];

/** Many events, each with a time before and after its name, and a field that OTLP lacks. */
const TIMED_TWICE = new protobuf.Writer().raw(decoded([jsonSpan(14, 1)])[0].bytes);
for (let at = 0; at < 10; at++) {
  TIMED_TWICE.uint32(90).fork().uint32(9).fixed64(at).uint32(18).string(`event ${at}`)
    .uint32(99 << 3 | 1).fixed64(9).uint32(9).fixed64(at + 9).ldelim();
}
ODD.push(...requestOf(TIMED_TWICE.finish()));

Deno.test("a stored span reads like the span that was sent, whatever its shape", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const samples = ["nodestep", "sdk", "shapes"].flatMap((folder) =>
    [...Deno.readDirSync(new URL(folder, SAMPLES))].filter(({ name }) =>
      /\.(jsonl?|pb|gz)$/.test(name) && !name.includes("expected")
    )
      .flatMap(({ name }) => readSample(`${folder}/${name}`))
  );
  const sent = [
    ...new Map([...ODD, ...samples].map((span) => [span.traceId + span.spanId, span])).values(),
  ];
  await store.appendSpans(sent);
  await assertKept(store, sent);
  for (const [id, spans] of Map.groupBy(sent, (span) => span.traceId)) {
    for (const stored of await store.readSpans((await store.getRecords([id]))[0])) {
      const expected = JSON.stringify(
        spanDetail(spans.find((span) => span.spanId === stored.spanId)),
      );
      assert.equal(JSON.stringify(await readValues(() => spanDetail(stored))), expected);
    }
  }
});

Deno.test("only the value that is asked for is read, and not for longer than it is needed", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(decoded([jsonSpan(1, 1, {
    values: {
      small: "yes",
      image: long("image"),
      "in.0.text": long("in"),
      "out.0.text": long("out"),
    },
    events: [event("exception")],
  })]));
  const [span] = await store.readSpans((await store.getRecords([traceId(1)]))[0]);
  const { attributes } = span;
  assert.deepEqual([attributes.get("small"), attributes.has("image"), span.events[0].name], [
    "yes",
    true,
    "exception",
  ]);
  await readValues(() => {
    assert.ok([...attributes.keys("out.")].includes("out.0.text"));
    for (const key of ["image", "in.0.text"]) {
      assert.throws(() => attributes.get(key), NotLoadedError);
    }
  });
  assert.throws(() => attributes.get("out.0.text"), NotLoadedError);
});

Deno.test("a value of a trace that was deleted meanwhile is an error, and never other bytes", async () => {
  await using stores = await openStores(2);
  const values = { text: long("shared") };
  await stores[0].appendSpans(
    decoded([
      jsonSpan(1, 1, { values: { ...values, own: long("own") } }),
      jsonSpan(2, 1, { values }),
    ]),
  );
  // The stubs are read before the deletion and the text after it, with no cache between.
  const reader = new TraceReader(new BlockReader(stores[1].database));
  const [span] = await reader.read((await stores[1].getRecords([traceId(1)]))[0].pieces);
  const later = new BlockReader(stores[1].database);
  reader.blocks.readTexts = (refs) => later.readTexts(refs);
  await stores[0].deleteTraces([traceId(1)]);
  await assert.rejects(readValues(() => span.attributes.get("own")), DeletedError);
});

Deno.test("stored spans have one layout only if they have the same keys, in holes too", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const shapes = [
    { a: 1, b: long("b") },
    { a: 2, b: long("other") },
    { a: 1, c: long("c") },
    { a: 1 },
    { a: 1, "m.0.a": long("a") },
  ];
  await store.appendSpans(decoded(shapes.map((values, at) => jsonSpan(1, at + 1, { values }))));
  const [record] = await store.getRecords([traceId(1)]);
  const layouts = (await store.readSpans(record)).map(({ attributes }) => attributes.layout);
  assert.deepEqual(layouts.map((layout) => layout && layouts.indexOf(layout)), [
    0,
    0,
    2,
    3,
    undefined,
  ]);
});
