import assert from "node:assert/strict";
import { manualTimers } from "../../tests/support/clock.ts";
import { decoded, jsonSpan, traceId } from "../../tests/support/spans.ts";
import { eventually } from "../../tests/support/wait.ts";
import { Store } from "../store/store.ts";
import { Access } from "./access.ts";
import { eventStream, type ReadEvents, type StreamTiming } from "./event_stream.ts";

const listChanged: ReadEvents = (ids) => [{ name: "traces", data: ids && [...ids].sort() }];

async function setUp() {
  const store = await Store.open(":memory:");
  const stopping = new AbortController();
  return {
    stopping,
    database: store.database,
    store: (trace: number) => store.appendSpans(decoded([jsonSpan(trace, 1)])),
    version: () => store.getVersion(),
    async listen(query: string, read = listChanged, headers = {}, timing?: StreamTiming) {
      const req = new Request(`http://localhost/live${query}`, { headers });
      const state = { store, access: new Access({}), stopping: stopping.signal };
      const { body } = await eventStream(
        { req, url: new URL(req.url), state },
        read,
        timing,
      );
      const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
      const next = async () => (await reader.read()).value;
      assert.equal(await next(), "retry: 1000\n\n");
      return { next, cancel: () => reader.cancel() };
    },
    async [Symbol.asyncDispose]() {
      stopping.abort();
      await store.close();
    },
  };
}

const HEARTBEAT = "event: heartbeat\ndata: {}\n\n";
const event = (id: number, traces: number[] | null) =>
  `id: ${id}\nevent: traces\ndata: ${JSON.stringify(traces && traces.map(traceId))}\n\n`;

Deno.test("a new stream starts with how things stand, then sends each change", async () => {
  await using server = await setUp();
  await server.store(1);
  const stream = await server.listen("?after=nonsense");
  assert.equal(await stream.next(), event(1, null));
  await server.store(2);
  assert.equal(await stream.next(), event(2, [2]));
});

Deno.test("a stream resumes with one event for all it missed, by Last-Event-ID first", async () => {
  await using server = await setUp();
  for (const trace of [1, 2, 3]) {
    await server.store(trace);
    assert.equal(await server.version(), trace);
  }
  assert.equal(await (await server.listen("?after=1")).next(), event(3, [2, 3]));
  const resumed = await server.listen("?after=1", listChanged, { "last-event-id": "2" });
  assert.equal(await resumed.next(), event(3, [3]));
});

Deno.test("nothing piles up for a client that does not read", async () => {
  await using server = await setUp();
  const stream = await server.listen("?after=0");
  for (let trace = 1; trace <= 50; trace++) await server.store(trace);
  let events = 1;
  while (!(await stream.next())!.startsWith("id: 50\n")) events++;
  assert.ok(events <= 4, `${events} events`);
});

Deno.test("a quiet stream sends heartbeats, then idle, whatever other traces do", async () => {
  await using server = await setUp();
  using timers = manualTimers(20_000);
  let reads = 0;
  const timing = { heartbeatMs: 20_000, quietMs: 50_000 };
  const stream = await server.listen("?after=0", () => (reads++, []), {}, timing);
  for (const trace of [1, 2]) {
    timers.advance(20_000);
    assert.equal(await stream.next(), HEARTBEAT);
    await server.store(trace);
    await eventually(() => assert.ok(reads >= trace));
  }
  timers.advance(10_000);
  assert.equal(await stream.next(), 'event: idle\ndata: {"seconds":50}\n\n');
  assert.equal(await stream.next(), undefined);
});

Deno.test("a stream closes after an end event, and when the server stops", async () => {
  await using server = await setUp();
  const ended = await server.listen("", () => [{ name: "end", data: {} }]);
  assert.equal(await ended.next(), "id: 0\nevent: end\ndata: {}\n\n");
  assert.equal(await ended.next(), undefined);
  const open = await server.listen("?after=0");
  server.stopping.abort();
  assert.equal(await open.next(), undefined);
});

Deno.test("a quiet stream closes when the database is away, and no new one opens", async () => {
  await using server = await setUp();
  const stream = await server.listen("?after=0", () => [], {}, { heartbeatMs: 5, quietMs: 60_000 });
  assert.equal(await stream.next(), HEARTBEAT);
  server.database.getMany = () => Promise.reject(new Error("away"));
  let text;
  while ((text = await stream.next()) === HEARTBEAT);
  assert.equal(text, undefined);
  await assert.rejects(server.listen("?after=0"), /away/);
});

Deno.test("a client that has left is read for no more", async () => {
  await using server = await setUp();
  let reads = 0;
  const left = await server.listen("?after=0", () => [{ name: "count", data: ++reads }]);
  const stayed = await server.listen("?after=0");
  await left.cancel();
  await server.store(1);
  await stayed.next();
  assert.equal(reads, 0);
});

Deno.test("a new store's first commit is a new version, so a stream does not miss it", async () => {
  await using server = await setUp();
  const empty = await server.version();
  await server.store(1);
  assert.ok(await server.version() > empty);
});
