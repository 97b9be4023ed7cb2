import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fc from "fast-check";
import { blockOf, nooaSpan, postNooa, sendNooa } from "../bench/journal_traffic.ts";
import { journalCandidates } from "../server/store/attachments/journal.ts";
import {
  blocksRequest,
  callRequest,
  CONVERSATION,
  run,
  spanIdOf,
  spansRequest,
  status,
  texts,
} from "./support/nooa.ts";
import { spawnServer } from "./support/process.ts";
import { startServer } from "./support/server.ts";
import { traceId } from "./support/spans.ts";
import { getSummary, getTrace } from "./support/store.ts";
import { EMPTY_STORE, keyKinds } from "./support/store.ts";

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
    assert.equal((await getSummary(server.store, traceId(at + 1))).inputTokens, 200);
  }
});

Deno.test("the question comes from the journal when no span has it, in any order of arrival", async () => {
  await using server = await startServer();
  const orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
  for (const [at, order] of orders.entries()) {
    const [session, question] = [`s${at}`, `Is kettle ${at} in stock?`];
    const input_skeleton = [{ role: "user", parts: [{ block_hash: blockOf(question).hash }] }];
    const requests = [
      { ...blocksRequest(question), session },
      callRequest(at + 1, 1, { session_id: session, input_skeleton }),
      spansRequest([nooaSpan(session, at + 1, 1)]),
    ];
    for (const index of order) {
      await sendNooa(server.url, [requests[index]]);
      await (at % 2 ? server.store.indexer.checkpoint() : server.store.getVersion());
    }
    assert.equal((await getSummary(server.store, traceId(at + 1))).input, question);
  }
});

Deno.test("a late block replaces its placeholder, and open pages are told", async () => {
  await using server = await startServer();
  const [blocks, ...others] = run(1);
  await sendNooa(server.url, [...others, { ...blocks, session: "another" }]);
  assert.equal((await texts(server, 1, 1))[0], `<missing block: ${blocks.body[0].hash}>`);
  const version = await server.store.getVersion();
  await sendNooa(server.url, [blocks]);
  const watch = server.store.watchChanges(version, new AbortController().signal);
  const { value: changes } = await watch.next();
  await watch.return(undefined);
  assert.deepEqual(changes.traceIds, new Set([traceId(1)]));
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
  const [first, second] = (await getTrace(server.store, traceId(1))).spans;
  const content = (span, index) =>
    span.attributes.get(`llm.input_messages.${index}.message.content`);
  assert.ok(content(first, 1) === large);
  assert.ok(content(second, 0) === many.join("") && content(second, 1) === inline);
  await server.store.deleteTraces([traceId(1)]);
  assert.deepEqual(await keyKinds(server.store), [...EMPTY_STORE, "sealed block"].sort());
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
  assert.deepEqual(await keyKinds(server.store), ["format", "version"]);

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
