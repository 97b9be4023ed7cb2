import assert from "node:assert/strict";
import { spanId, traceId } from "../support/spans.ts";
import { assertLimit, cappedServer, field, MIB, rawRequest, rawSpan, repeated } from "./support.ts";

Deno.test("a span may have 100,000 events or links, 200,000 attributes and 2,000,000 values, and then still opens", async () => {
  await using server = await cappedServer();
  const list = (count) =>
    field(9, field(1, "a"), field(2, field(5, repeated(field(1), count - 1))));
  const limits = [
    [100_000, (count) => repeated(field(11), count)],
    [100_000, (count) => repeated(field(13), count)],
    [200_000, (count) => repeated(field(9), count)],
    [200_000, (count) => field(11, repeated(field(3), count))],
    [2_000_000, list],
  ];
  let trace = 0;
  for (const [limit, make] of limits) {
    const send = (count) => server.ask("/v1/traces", rawRequest(rawSpan(++trace, 1, make(count))));
    assert.deepEqual(await send(limit), { status: 200, text: "" });
    assert.equal((await server.ask(`/traces/${traceId(trace)}/spans/${spanId(1)}`)).status, 200);
    for (const count of [limit + 1, 15 * MIB]) {
      assert.match((await send(count)).text, new RegExp(`1 span rejected: .* limit of ${limit}`));
    }
  }
  assert.equal(await server.countSpans(), limits.length);
});

Deno.test("a resource's attributes count with those of its spans", async () => {
  await using server = await cappedServer();
  const send = (count) =>
    server.ask(
      "/v1/traces",
      field(1, field(1, repeated(field(1), count - 1)), field(2, rawSpan(1, 1, field(9)))),
    );
  assert.match((await send(200_001)).text, /1 span rejected: .* limit of 200000 attributes/);
  assert.equal(await server.countSpans(), 0);
  assert.deepEqual(await send(200_000), { status: 200, text: "" });
});

Deno.test("a log record may have 200,000 attributes and 2,000,000 values", async () => {
  await using server = await cappedServer();
  const ids = [field(9, Uint8Array.fromHex(traceId(1))), field(10, Uint8Array.fromHex(spanId(1)))];
  const limits = [
    [200_000, (count) => repeated(field(6), count)],
    [2_000_000, (count) => field(5, field(5, repeated(field(1), count - 1)))],
  ];
  for (const [limit, make] of limits) {
    const send = (count) => server.ask("/v1/logs", rawRequest(field(2, ...ids, make(count))));
    assert.deepEqual(await send(limit), { status: 200, text: "" });
    for (const count of [limit + 1, 15 * MIB]) {
      assert.match((await send(count)).text, new RegExp(`record rejected: .* limit of ${limit}`));
    }
  }
});

Deno.test("a resource's spans may repeat their other fields 16 times", async () => {
  await using server = await cappedServer();
  const send = (count) =>
    server.ask("/v1/traces", field(1, repeated(field(3), count), field(2, rawSpan(1, 1))));
  await assertLimit(16, send, 400, /repeats its resource/);
  assert.equal((await send(15 * MIB)).status, 400);
});
