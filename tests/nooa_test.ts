import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fc from "fast-check";
import { blockOf, nooaRequests, nooaSpan, postNooa, sendNooa } from "../bench/journal_traffic.ts";
import { journalCandidates, journalStamp, purgeOrphanJournals } from "../server/store/journal.ts";
import { journalKeys } from "../server/store/journal_keys.ts";
import { spawnServer } from "./support/process.ts";
import { startServer } from "./support/server.ts";
import { toRequest, traceId } from "./support/spans.ts";

const TURNS = [["Is the kettle in stock?", "Seven are."], ["And teapots?", "None, 残念ながら."]];
const CONVERSATION = ["You run a shop.", ...TURNS.flat()];
const EMPTY_STORE = ["change", "format", "head"];

const run = (trace, changes = {}) =>
  nooaRequests({ session: "shop", trace, system: CONVERSATION[0], turns: TURNS, ...changes });
const spanIdOf = (trace, nth) => nooaSpan("", trace, nth).spanId;
const readSpan = (server, trace, nth) =>
  server.json(`/api/v1/traces/${traceId(trace)}/spans/${spanIdOf(trace, nth)}`);
const callRequest = (trace, nth, fields) => ({
  path: "/v1/journal/calls",
  body: { call_id: "c", session_id: "shop", span_id: spanIdOf(trace, nth), ...fields },
});
const spansRequest = (spans, resource) => ({
  path: "/v1/traces",
  body: toRequest(spans, resource),
});
const blocksRequest = (...texts) => ({
  path: "/v1/journal/blocks",
  session: "shop",
  body: texts.map(blockOf),
});

async function texts(server, trace, nth) {
  const { messages } = await readSpan(server, trace, nth);
  return [...messages.input, ...messages.output].map(({ parts }) => parts[0].text);
}

async function keyKinds({ store }) {
  return [...new Set((await store.database.list({ prefix: [] })).map(({ key }) => key[0]))].sort();
}

async function storedHashes({ store }) {
  const rows = await store.database.list({ prefix: journalKeys("shop").blocks });
  return new Set(rows.map(({ key }) => key[3]));
}

const hashesOf = (list) => new Set(list.map((text) => blockOf(text).hash));

async function status(server, path, method = "GET") {
  const response = await fetch(server.url + path, { method, redirect: "manual" });
  await response.body?.cancel();
  return response.status;
}

Deno.test("the probe, the version and sync answer, and the explorer's shortcut does not", async () => {
  await using server = await startServer();
  assert.equal((await server.json("/api/eval/health")).status, "healthy");
  assert.equal(await status(server, "/api/version"), 200);
  assert.deepEqual(await (await postNooa(server.url, { path: "/v1/sync" })).json(), {
    synced: true,
  });
  assert.equal(await status(server, "/api/explorer/summary?session_id=shop"), 404);
});

Deno.test("messages are rebuilt whatever the order of arrival, and tokens count once", async () => {
  await using server = await startServer();
  const orders = await fc.sample(fc.shuffledSubarray([0, 1, 2, 3, 4, 0, 3, 4], { minLength: 8 }), {
    numRuns: 25,
    seed: 1,
  });
  for (const [at, order] of orders.entries()) {
    const requests = run(at + 1, { session: `s${at}` });
    await sendNooa(server.url, order.map((index) => requests[index]), at % 2 ? 8 : 1);
    assert.deepEqual(await texts(server, at + 1, 1), CONVERSATION.slice(0, 3));
    assert.deepEqual(await texts(server, at + 1, 2), CONVERSATION);
    assert.equal((await server.store.getSummary(traceId(at + 1))).inputTokens, 200);
  }
});

Deno.test("a late block replaces its placeholder, and open pages are told", async () => {
  await using server = await startServer();
  const [blocks, ...others] = run(1);
  await sendNooa(server.url, [...others, { ...blocks, session: "another" }]);
  assert.equal((await texts(server, 1, 1))[0], `<missing block: ${blocks.body[0].hash}>`);
  const version = await server.store.getVersion();
  const [record] = await server.store.getRecords([traceId(1)]);
  const stamp = await journalStamp(server.store, record);
  await sendNooa(server.url, [blocks]);
  assert.notEqual(await journalStamp(server.store, record), stamp);
  assert.deepEqual((await server.store.ledger.getChanges(version)).traceIds, new Set([traceId(1)]));
  assert.deepEqual(await texts(server, 1, 1), CONVERSATION.slice(0, 3));
});

Deno.test("a repeat replaces its call, and of two calls on a span the later stays", async () => {
  await using server = await startServer();
  const say = (call_id, ts_start, content) =>
    callRequest(1, 1, { call_id, ts_start, input_skeleton: [{ role: "user", content }] });
  await sendNooa(server.url, [run(1).at(-1), say("b", 5, "first"), say("b", 2, "again")]);
  await sendNooa(server.url, [say("a", 1, "earlier")]);
  assert.deepEqual(await texts(server, 1, 1), ["again"]);
  await sendNooa(server.url, [say("a", 3, "later")]);
  assert.deepEqual(await texts(server, 1, 1), ["later"]);
});

Deno.test("the journal wins where it has a message, on model spans alone, and in exports too", async () => {
  await using server = await startServer();
  const own = {
    "llm.input_messages.0.message.content": "stale",
    "llm.input_messages.0.message.tool_call_id": "stale",
    "llm.input_messages.1.message.content": "kept",
  };
  const input_skeleton = [{ role: "user", content: "fresh" }];
  await sendNooa(server.url, [
    spansRequest([nooaSpan("shop", 1, 0), nooaSpan("shop", 1, 1, own)]),
    callRequest(1, 0, { input_skeleton }),
    callRequest(1, 1, { input_skeleton }),
  ]);
  assert.deepEqual(await texts(server, 1, 1), ["fresh", "kept"]);
  const [root, call] = (await server.json("/api/trace?session_id=shop")).events.map((event) =>
    event.attributes.filter(({ key }) => key.includes("_messages.")).map(({ value }) =>
      value.stringValue
    )
  );
  assert.deepEqual([root, call.sort()], [[], ["fresh", "kept", "user"]]);
});

Deno.test("blocks and calls of any size are kept whole, and deleted whole", async () => {
  await using server = await startServer();
  const large = randomBytes(6_000_000).toString("base64");
  const many = Array.from({ length: 700 }, () => randomBytes(1500).toString("base64"));
  const parts = many.map((text) => ({ block_hash: blockOf(text).hash }));
  const inline = large.slice(0, 2_000_000);
  await sendNooa(server.url, [
    ...run(1, { turns: [[large, ""], ["a", "b"]] }),
    blocksRequest(...many),
    callRequest(1, 2, { ts_start: 9, input_skeleton: [{ parts }, { content: inline }] }),
  ], 4);
  const [first, second] = (await server.store.getTrace(traceId(1))).spans;
  const content = (span, index) =>
    span.attributes.get(`llm.input_messages.${index}.message.content`);
  assert.ok(content(first, 1) === large);
  assert.ok(content(second, 0) === many.join("") && content(second, 1) === inline);
  await server.store.deleteTraces([traceId(1)]);
  assert.deepEqual(await keyKinds(server), EMPTY_STORE);
});

Deno.test("a long trace is joined, alone in its session or among many other blocks", async () => {
  await using server = await startServer();
  const turns = Array.from({ length: 30 }, (_, at) => [`question ${at}`, `answer ${at}`]);
  const system = randomBytes(100_000).toString("base64");
  const others = blocksRequest(...Array.from({ length: 2000 }, (_, at) => `other ${at}`));
  for (const requests of [run(1, { system, turns }), [others]]) {
    await sendNooa(server.url, requests, 8);
    assert.deepEqual(await texts(server, 1, 30), [system, ...turns.flat()]);
  }
});

Deno.test("a burst to two processes is all accepted, joined and searchable", async () => {
  await using server = await startServer();
  await using other = await spawnServer(server.database);
  const turns = Array.from(
    { length: 60 },
    (_, at) => [randomBytes(12).toString("hex"), `answer ${at}`],
  );
  const requests = run(1, { turns });
  await Promise.all(
    [server, other].map(({ url }, side) =>
      sendNooa(url, requests.filter((_, at) => (at >> 1) % 2 === side), 60)
    ),
  );
  assert.deepEqual(await texts(other, 1, 60), [CONVERSATION[0], ...turns.flat()]);
  const candidates = await journalCandidates(server.store, turns.map(([word]) => word));
  assert.ok(candidates.every((sessions) => sessions.has("shop")));
});

Deno.test("a bad record is refused with its cause, and Python's NaN is not bad", async () => {
  await using server = await startServer();
  const deep = `{"call_id":"c","span_id":"${spanIdOf(1, 1)}","input_skeleton":[{"content":${
    "[".repeat(1e5)
  }${"]".repeat(1e5)}}]}`;
  for (
    const [request, cause] of [
      [{ ...blocksRequest("a"), session: undefined }, /X-Session-Id/],
      [{ ...blocksRequest(), body: [{ hash: "h", content: 1 }] }, /\[0\]\.content/],
      [{ ...blocksRequest(), body: "[{" }, /not JSON/],
      [callRequest(1, 1, { span_id: "xyz" }), /span_id: expected 16 hex digits/],
      [callRequest(1, 1, { input_skeleton: "hi" }), /input_skeleton/],
      [{ path: "/v1/journal/calls", body: deep }, /nested too deeply/],
    ]
  ) {
    const response = await postNooa(server.url, request);
    assert.match((await response.json()).message, cause);
    assert.equal(response.status, 400);
  }
  assert.equal(await status(server, "/v1/journal/calls", "POST"), 415);
  assert.deepEqual(await keyKinds(server), ["format"]);

  const { path, body } = callRequest(1, 1, { output_messages: [{ content: "NaN", logprob: 0.5 }] });
  await sendNooa(server.url, [run(1).at(-1), {
    path,
    body: JSON.stringify(body).replace("0.5", "-Infinity"),
  }]);
  assert.deepEqual(await texts(server, 1, 1), ["NaN"]);
});

Deno.test("a text search finds journal text, also in a phrase across two blocks", async () => {
  await using server = await startServer();
  const parts = ["marmalade ", "sandwiches"].map((text) => ({ block_hash: blockOf(text).hash }));
  await sendNooa(server.url, [
    ...run(1),
    ...run(2, { session: "zoo", turns: [["Feed the pangolin", "Fed."]] }),
    blocksRequest("marmalade "),
    blocksRequest("sandwiches"),
    callRequest(1, 1, { ts_start: 9, input_skeleton: [{ parts }, { content: "inline aardvark" }] }),
  ]);
  for (
    const [text, trace] of [["PANGOLIN", 2], ["残念", 1], ["marmalade sandwiches", 1], [
      "aardvark",
      1,
    ]]
  ) {
    const { traces } = await server.json(
      `/api/v1/traces?q=${encodeURIComponent(`text:"${text}"`)}`,
    );
    assert.deepEqual(traces.map((one) => one.traceId), [traceId(trace)], text);
  }
  assert.deepEqual(await journalCandidates(server.store, ["pangolin"]), [new Set(["zoo"])]);
});

Deno.test("deleting a trace removes what only it needed, and the last takes the journal", async () => {
  await using server = await startServer();
  const secret = run(1, { turns: [["My password is swordfish", "Noted."]] });
  await sendNooa(server.url, [
    blocksRequest("for a call that failed"),
    ...run(2),
    ...secret.toReversed(),
  ]);
  await server.store.deleteTraces([traceId(1)]);
  assert.deepEqual(await storedHashes(server), hashesOf(CONVERSATION));
  assert.equal((await server.store.database.list({ prefix: journalKeys("shop").calls })).length, 2);
  assert.deepEqual(await texts(server, 2, 2), CONVERSATION);
  assert.deepEqual(await journalCandidates(server.store, ["swordfish", "teapots"]), [
    new Set(),
    new Set(["shop"]),
  ]);
  await server.store.deleteTraces([traceId(2)]);
  assert.deepEqual(await keyKinds(server), EMPTY_STORE);
});

Deno.test("deleting an old trace spares the blocks of a call that is under way", async () => {
  await using server = await startServer();
  await sendNooa(server.url, [...run(1), ...run(2)]);
  const [blocks, ...rest] = run(3, { turns: [["Still thinking?", "Yes."]] });
  await sendNooa(server.url, [blocks]);
  await server.store.deleteTraces([traceId(1)]);
  await sendNooa(server.url, rest);
  assert.deepEqual(await texts(server, 3, 1), [CONVERSATION[0], "Still thinking?", "Yes."]);
});

Deno.test("a sub-agent's session keeps its journal while any trace holds its spans", async () => {
  await using server = await startServer();
  for (const trace of [1, 2]) {
    const spans = [
      nooaSpan("outer", trace, 0),
      nooaSpan("shop", trace, 1),
      nooaSpan("shop", trace, 2),
    ];
    await sendNooa(server.url, [...run(trace).slice(0, -1), spansRequest(spans)]);
  }
  await server.store.deleteTraces([traceId(1)]);
  assert.equal(await purgeOrphanJournals(server.store, -1000), 0);
  assert.deepEqual(await texts(server, 2, 2), CONVERSATION);
  await server.store.deleteTraces([traceId(2)]);
  assert.deepEqual(await keyKinds(server), EMPTY_STORE);
});

Deno.test("a text search finds the journal of a sub-agent's own session, among few or many", async () => {
  await using server = await startServer();
  for (const [trace, others] of [[1, 0], [2, 20]]) {
    const spans = [nooaSpan("outer", trace, 0), nooaSpan("shop", trace, 1)];
    for (let at = 0; at < others; at++) spans.push(nooaSpan(`helper ${at}`, trace, 3 + at));
    await sendNooa(server.url, [
      ...run(trace).slice(0, -1),
      ...spans.map((one) => spansRequest([one])),
    ]);
  }
  await sendNooa(server.url, run(3));
  const { traces } = await server.json("/api/v1/traces?q=text:kettle");
  assert.deepEqual(traces.map((one) => one.traceId), [3, 2, 1].map(traceId));
});

Deno.test("a deletion that stops at any commit is finished by the next repair", async () => {
  await using server = await startServer();
  const { store } = server;
  const commit = store.database.commit.bind(store.database);
  for (const withOther of [true, false]) {
    for (let allowed = 1, finished = false; !finished; allowed++) {
      await sendNooa(server.url, run(1, { turns: [["swordfish", "Noted."]] }));
      if (withOther) await sendNooa(server.url, run(2));
      let left = allowed;
      store.database.commit = (write) =>
        left-- > 0 ? commit(write) : Promise.reject(new Error("crash"));
      finished = await store.deleteTraces([traceId(1)]).then(() => true, () => false);
      store.database.commit = commit;
      await store.repair();
      assert.deepEqual(await storedHashes(server), hashesOf(withOther ? CONVERSATION : []));
      const candidates = await journalCandidates(store, ["swordfish", "teapots"]);
      assert.deepEqual(candidates.map(({ size }) => size), [0, Number(withOther)]);
      await store.deleteTraces([traceId(2)]);
      assert.deepEqual(await keyKinds(server), EMPTY_STORE);
    }
  }
});

Deno.test("a journal whose spans never came is removed once it is old", async () => {
  await using server = await startServer();
  await sendNooa(server.url, [...run(1, { session: "kept" }), ...run(2).slice(0, -1)]);
  assert.equal(await purgeOrphanJournals(server.store, 60_000), 0);
  assert.equal(await purgeOrphanJournals(server.store, -1000), 1);
  assert.deepEqual(await storedHashes(server), new Set());
  assert.deepEqual(await texts(server, 1, 2), CONVERSATION);
});

Deno.test("the importer's session is unknown, then counted, listed and deleted by batch", async () => {
  await using server = await startServer();
  const session = `a/b ${"long ".repeat(100)}name`;
  const count = `/api/trace-count?session_id=${encodeURIComponent(session)}`;
  assert.equal(await status(server, count), 404);
  const imported = { session, resource: { batch_id: "night 1" } };
  await sendNooa(server.url, [
    ...run(1, imported),
    ...run(2, imported),
    ...run(3, { resource: { batch_id: "night 10" } }),
  ]);
  assert.deepEqual(await server.json(count), { path: session, event_count: 6 });
  assert.deepEqual(await texts(server, 2, 2), CONVERSATION);

  const link = await fetch(`${server.url}/traces?batch_id=night%201`);
  const page = await link.text();
  assert.deepEqual([1, 2, 3].map((trace) => page.includes(traceId(trace))), [true, true, false]);

  assert.equal(await status(server, "/api/traces", "DELETE"), 400);
  const response = await fetch(`${server.url}/api/traces?batch_id=night%201`, { method: "DELETE" });
  assert.deepEqual(await response.json(), { deleted: 1 });
  assert.equal(await status(server, count), 404);
  assert.deepEqual(await texts(server, 3, 2), CONVERSATION);
});

Deno.test("the explorer pages through all of a session's traces in order", async () => {
  await using server = await startServer();
  await sendNooa(server.url, [...run(2), ...run(1)]);
  const page = (offset) => server.json(`/api/trace?session_id=shop&limit=2&offset=${offset}`);
  const pages = await Promise.all([0, 2, 4, 6].map(page));
  assert.deepEqual(pages.map(({ has_more }) => has_more), [true, true, false, false]);
  const events = pages.flatMap(({ events }) => events);
  assert.deepEqual(
    events.map(({ spanId }) => spanId),
    [1, 2].flatMap((trace) => [0, 1, 2].map((nth) => spanIdOf(trace, nth))),
  );
  assert.equal(events[0]._resource.attributes[0].key, "service.name");
  assert.ok(events[5].attributes.some(({ value }) => value.stringValue === CONVERSATION[4]));
  assert.equal(await status(server, "/api/trace?session_id=none"), 404);
});

Deno.test("the explorer reads an experiment's tests and their totals", async () => {
  await using server = await startServer();
  for (const [trace, experiment, passed] of [[1, "a/b", true], [2, "a/b", false], [3, "c", true]]) {
    const span = nooaSpan(`s${trace}`, trace, 0, { "eval.passed": passed, "eval.score": trace });
    await sendNooa(server.url, [spansRequest([span], { experiment, "eval.model": "mini" })]);
  }
  const { tests } = await server.json("/api/eval/experiment/a%2Fb/tests");
  assert.deepEqual(tests.map((test) => [test.session_id, test.passed]), [["s2", false], [
    "s1",
    true,
  ]]);
  const { overall, by_model } = await server.json("/api/eval/experiment/a%2Fb/summary");
  assert.deepEqual(overall, { total: 2, passed: 1, failed: 1, success_rate: 0.5, avg_score: 1.5 });
  assert.deepEqual(by_model, { mini: overall });
  assert.equal(await status(server, "/api/eval/experiment/none/tests"), 404);
});
