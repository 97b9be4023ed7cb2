import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { bytesOnDisk, memoryOf } from "../../bench/measure.ts";
import { LINUX_ONLY } from "../support/process.ts";
import { JSON_TYPE } from "../support/server.ts";
import { jsonSpan, spanId, toProtobuf, toRequest, traceId } from "../support/spans.ts";
import {
  assertLimit,
  cappedServer,
  field,
  localServer,
  MIB,
  numbered,
  rawRequest,
  rawSpan,
  repeated,
} from "./support.ts";

const GZIP = { "content-encoding": "gzip" };
const ONE_SPAN = JSON.stringify(toRequest([jsonSpan(1, 1)]));
const SPAN_PATH = `/api/v1/traces/${traceId(1)}/spans/${spanId(1)}`;

const withUnknown = (json) => `{"unknown":${json},${ONE_SPAN.slice(1)}`;
const withValues = (...values) =>
  JSON.stringify(toRequest([jsonSpan(1, 1, { attributes: [] })])).replace(
    '"attributes":[],"status"',
    () => `"attributes":[${values.map((json, at) => `{"key":"${at}","value":${json}}`)}],"status"`,
  );

Deno.test("32 MiB is accepted and a byte more is not, plain, chunked or inflated", async () => {
  await using server = await cappedServer();
  const encodings = [[(body) => body], [(body) => new Blob([body]).stream()], [gzipSync, GZIP]];
  for (const [pack, headers] of encodings) {
    const send = (size) =>
      server.ask("/v1/traces", pack(Buffer.from(ONE_SPAN.padEnd(size))), {
        ...JSON_TYPE,
        ...headers,
      });
    await assertLimit(32 * MIB, send, 413, /32 MiB/);
  }
});

Deno.test("gzip that inflates to 8 GiB is refused and not held", LINUX_ONLY, async () => {
  await using server = await cappedServer();
  const body = repeated(gzipSync(Buffer.alloc(64 * MIB)), 128);
  assert.equal((await server.ask("/v1/traces", body, GZIP)).status, 413);
  assert.ok(memoryOf(server.pid).peak < 300);
});

Deno.test("a value may be nested 100 levels deep", async () => {
  await using server = await cappedServer();
  const nested = (depth) => `${'{"arrayValue":{"values":['.repeat(depth)}{}${"]}}".repeat(depth)}`;
  const send = (depth) => server.ask("/v1/traces", withValues(nested(depth)));
  await assertLimit(100, send, 400, /100 levels/);
  assert.match((await send(200_000)).text, /100 levels/);
  assert.equal((await server.ask(SPAN_PATH)).status, 200);
});

Deno.test("JSON may have 4,000,000 values, whatever their shape", async () => {
  await using server = await cappedServer();
  const zeros = (values) => `{"resourceSpans":null,"unknown":[${"0,".repeat(values - 4)}0]}`;
  await assertLimit(4e6, (values) => server.ask("/v1/traces", zeros(values)), 400, /4,000,000/);
  const shapes = [
    (size) => `${"[".repeat(size)}${"]".repeat(size)}`,
    (size) => `[${"{},".repeat(size / 2)}0]`,
    (size) => `[${"NaN,".repeat(size / 2)}0]`,
  ];
  for (const shape of shapes) {
    assert.equal((await server.ask("/v1/traces", withUnknown(shape(3.9e6)))).status, 200);
    for (const path of ["/v1/traces", "/v1/journal/calls"]) {
      assert.match((await server.ask(path, withUnknown(shape(16e6)))).text, /4,000,000 values/);
    }
  }
});

Deno.test("a huge string is kept beside a long integer and NaN, and refused if it never ends", async () => {
  await using server = await cappedServer();
  const text = '\n"NaN, \\'.repeat(2 * MIB);
  const values = [
    JSON.stringify({ stringValue: text }),
    '{"intValue":9007199254740993}',
    '{"doubleValue": NaN }',
  ];
  assert.equal((await server.ask("/v1/traces", withValues(...values))).text, "{}");
  const { attributes } = await server.json(SPAN_PATH);
  assert.ok(attributes[0] === text);
  assert.deepEqual([attributes[1], attributes[2]], ["9007199254740993", "NaN"]);

  const unended = await server.ask("/v1/traces", `{"unknown":"${'\\"'.repeat(15 * MIB)}`);
  assert.match(unended.text, /not JSON: Unterminated string/);
  const digits = withUnknown(`[NaN,${"1".repeat(30 * MIB)}.5]`);
  assert.equal((await server.ask("/v1/traces", digits)).text, "{}");
});

Deno.test("a resource over 256 KiB counts once for each span, up to 256 MiB", async () => {
  await using server = await cappedServer();
  const send = (length) =>
    server.ask(
      "/v1/traces",
      toProtobuf(numbered(length, (id) => jsonSpan(length, id)), { a: "a".repeat(4 * MIB - 1024) }),
    );
  await assertLimit(64, send, 413, /large resource/);
  assert.equal(await server.countSpans(), 64);
});

Deno.test("200,000 attributes, a name of 30 MiB and 50,000 resources are stored", async () => {
  await using server = await cappedServer();
  const attribute = (number) => Buffer.from(`\x4a\x0a\x0a\x08${String(number).padStart(8)}`);
  await server.send(rawRequest(rawSpan(1, 1, Buffer.concat(numbered(200_000, attribute)))));
  await server.send(rawRequest(rawSpan(2, 1, field(5, "name ".repeat(6 * MIB)))));
  await server.send(Buffer.concat(numbered(50_000, (id) => rawRequest(rawSpan(3, id)))));
  assert.equal(await server.countSpans(), 50_002);
  assert.equal(Object.keys((await server.json(SPAN_PATH)).attributes).length, 200_000);
});

Deno.test(
  "large requests at once are bounded in memory, and small ones get through",
  LINUX_ONLY,
  async () => {
    await using server = await cappedServer();
    const values = { text: "word ".repeat(100_000) };
    const body = gzipSync(toProtobuf(numbered(60, (id) => jsonSpan(1, id, { values }))));
    let isLoaded = true, small = 0;
    const large = Promise.all(numbered(32, () => server.ask("/v1/traces", body, GZIP)))
      .finally(() => isLoaded = false);
    while (isLoaded) await server.send(toProtobuf([jsonSpan(2, ++small)]));
    for (const { status } of await large) assert.ok(status === 200 || status === 503, `${status}`);
    assert.equal(await server.countSpans(), 60 + small);
    assert.ok(memoryOf(server.pid).peak < 600, "together they inflate to 960 MB");
  },
);

Deno.test("a form may have 8 KiB", async () => {
  await using server = await localServer({ token: "secret" });
  const type = { "content-type": "application/x-www-form-urlencoded" };
  const send = (size) => server.ask("/sign-in", "token=secret&rest=".padEnd(size, "a"), type);
  await assertLimit(8192, send, 413, /8192 bytes/);
});

Deno.test("a resource under 256 KiB is not stored again for each trace", async () => {
  await using server = await cappedServer();
  const resource = { noise: randomBytes(180_000).toString("base64") };
  await server.send(toProtobuf(numbered(1000, (trace) => jsonSpan(trace, 1)), resource));
  assert.ok(bytesOnDisk(server.database) < 10 * MIB);
});
