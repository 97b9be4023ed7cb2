import assert from "node:assert/strict";
import { nooaSpan } from "../../bench/journal_traffic.ts";
import { toRequest, traceId } from "../support/spans.ts";
import { assertLimit, cappedServer, localServer, MIB, numbered } from "./support.ts";

const SESSION = { "x-session-id": "shop" };
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}0${"}".repeat(depth)}`);
const call = (fields) => ({ call_id: "c", span_id: nooaSpan("shop", 1, 1).spanId, ...fields });

async function withRun(server) {
  await server.send(toRequest([nooaSpan("shop", 1, 0), nooaSpan("shop", 1, 1)]));
  return server;
}

Deno.test("each field of a note has its limit", async () => {
  await using server = await withRun(await localServer());
  const words = ["name", "label", "target", "source", "author"];
  const limits = [
    ...words.map((name) => [name, 200, (size) => "語".repeat(size)]),
    ["comment", 16_000, (size) => "語".repeat(size)],
    ["tags", 200, (size) => ["語".repeat(size)]],
    ["tags", 32, (size) => numbered(size, String)],
    ["metadata", 4000, (size) => ({ a: "a".repeat(size - '{"a":""}'.length) })],
    ["metadata", 100, nested],
  ];
  for (const [name, limit, make] of limits) {
    const send = (size) =>
      server.ask(`/api/v1/traces/${traceId(1)}/notes`, { score: 1, [name]: make(size) });
    await assertLimit(limit, send, 400, new RegExp(`${name}.*${limit}`));
  }
  const deep = `{"score":1,"metadata":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}`;
  assert.match((await server.ask(`/api/v1/traces/${traceId(1)}/notes`, deep)).text, /100 levels/);
});

Deno.test("a note with every field at its limit is stored", async () => {
  await using server = await localServer();
  const word = (at) => String.fromCharCode(0x4e00 + at).repeat(200);
  const { status, text } = await server.ask("/api/annotations", {
    ...Object.fromEntries(
      ["name", "label", "target", "source", "author_id"].map((key) => [key, word(0)]),
    ),
    session_id: "語".repeat(50_000),
    comment: "語".repeat(16_000),
    tags: numbered(32, word),
    metadata: { a: Array(998).fill(0.5) },
  });
  assert.equal(status, 200, text);
});

Deno.test("a journal's hashes, call ids and nesting have their limits", async () => {
  await using server = await localServer();
  const block = (size) =>
    server.ask("/v1/journal/blocks", [{ hash: "語".repeat(size), content: "a" }], SESSION);
  const send = (fields) => server.ask("/v1/journal/calls", call(fields), SESSION);
  await assertLimit(128, block, 400, /hash.*128/);
  await assertLimit(256, (size) => send({ call_id: "語".repeat(size) }), 400, /call_id.*256/);
  await assertLimit(100, (depth) => send({ input_skeleton: [nested(depth)] }), 400, /100 levels/);
});

Deno.test("a call is rebuilt to 64 Mi characters, and further blocks are named as left out", async () => {
  await using server = await withRun(await cappedServer());
  await server.ask("/v1/journal/blocks", [{ hash: "h", content: "a".repeat(MIB) }], SESSION);
  for (const [blocks, leftOut] of [[64, 0], [65, 1]]) {
    const messages = numbered(blocks, () => ({ role: "user", parts: [{ block_hash: "h" }] }));
    await server.ask("/v1/journal/calls", call({ input_skeleton: messages }), SESSION);
    const { attributes } = await server.json(
      `/api/v1/traces/${traceId(1)}/spans/${call().span_id}`,
    );
    const texts = Object.values(attributes).map(String);
    assert.equal(texts.filter((text) => text.length === MIB).length, 64);
    assert.equal(texts.filter((text) => text.startsWith("<block left out")).length, leftOut);
  }
});

Deno.test("millions of wrong items are refused with the first one's error", async () => {
  await using server = await cappedServer();
  const items = `[${"1,".repeat(3.9e6)}1]`;
  const bodies = { blocks: items, calls: `{"call_id":"c","input_skeleton":${items}}` };
  for (const [name, body] of Object.entries(bodies)) {
    assert.match((await server.ask(`/v1/journal/${name}`, body, SESSION)).text, /\[0\]: /);
  }
});
