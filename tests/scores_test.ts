import assert from "node:assert/strict";
import { parseNote } from "../model/notes/notes_input.ts";
import { UNCLAIMED_MS } from "../server/store/attachments/attachment.ts";
import { addNotes } from "../server/store/notes/notes.ts";
import { Store } from "../server/store/store.ts";
import { reindexSome } from "../server/store/upkeep/reindex.ts";
import { exported, imported } from "./support/files.ts";
import { bearer } from "./support/http.ts";
import { jsonLog, toLogsRequest } from "./support/logs.ts";
import { JSON_TYPE, startServer } from "./support/server.ts";
import { decoded, jsonSpan, toRequest, traceId } from "./support/spans.ts";

const vote = (trace, value, fields) => ({
  traceId: traceId(trace),
  name: "thumbs",
  value,
  ...fields,
});
const at = (second) => ({ createdAt: `2026-01-15T09:00:0${second}Z` });
const sendTrace = (server, trace, values) =>
  server.send(toRequest([jsonSpan(trace, 1, { values })]));
const notesOn = async (server, trace) =>
  (await server.json(`/api/v1/traces/${traceId(trace)}/notes`)).notes;
const found = async (server, q = "") =>
  (await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`)).traces;
const scoresIn = async (server, q) => (await found(server, q)).map(({ scores }) => scores);
const noteKeys = ({ store }) => store.database.list({ prefix: ["note"] });

async function post(server, body, token) {
  const response = await fetch(`${server.url}/v1/scores`, {
    method: "POST",
    headers: { ...JSON_TYPE, ...token && bearer(token) },
    body: JSON.stringify(body),
  });
  return { status: response.status, ...await response.json() };
}

Deno.test("down, up, down ends as down, in whatever order the requests and the trace arrive", async () => {
  await using server = await startServer();
  // T is the trace. A digit is the vote that was cast in that second, and only vote 1 is up.
  const orders = ["012T", "T021", "1T02", "12T0", "201T", "T210", "2T01102"];
  for (const [index, order] of orders.entries()) {
    const trace = index + 1;
    for (const step of order) {
      if (step === "T") {
        await sendTrace(server, trace);
        continue;
      }
      await post(server, vote(trace, step === "1", { user: "ann", comment: step, ...at(step) }));
    }
    assert.partialDeepStrictEqual(
      await notesOn(server, trace),
      [{ score: 0, comment: "2" }],
      order,
    );
    assert.equal((await notesOn(server, trace)).length, 1);
  }
  assert.deepEqual(await scoresIn(server), orders.map(() => ({ thumbs: 0 })));
});

Deno.test("votes without a time go by their arrival, and each user and name has its own", async () => {
  await using server = await startServer();
  await sendTrace(server, 1);
  await post(server, [0, 1, 0].map((value) => vote(1, value, { user: 7 })));
  for (const value of [0, "1"]) await post(server, vote(1, value));
  await post(server, vote(1, "off topic", { name: "fault", user: 7 }));
  assert.deepEqual(await scoresIn(server), [{ fault: "off topic", thumbs: 0.5 }]);
  for (const q of ["score:0", "score.thumbs:1", 'score.fault:"off topic"']) {
    assert.equal((await found(server, q)).length, 1, q);
  }
  assert.deepEqual(await found(server, "score:0.5"), []);
});

Deno.test("votes that several processes take at once all count, and the latest of each user wins", async () => {
  await using first = await startServer();
  await using second = await startServer({ database: first.database });
  await sendTrace(first, 1);
  const answers = await Promise.all(
    Array.from({ length: 60 }, (_, nth) =>
      post(
        [first, second][nth % 2],
        vote(1, 2 - nth % 3, { user: Math.floor(nth / 3), ...at(2 - nth % 3) }),
      )),
  );
  assert.ok(answers.every(({ accepted }) => accepted === 1));
  assert.equal((await notesOn(first, 1)).length, 20);
  for (const server of [first, second]) assert.deepEqual(await scoresIn(server), [{ thumbs: 2 }]);
});

Deno.test("the ingest token may send a score, and the read token may not", async () => {
  const [token, ingestToken, readToken] = ["a", "b", "c"].map((letter) => letter.repeat(32));
  await using server = await startServer({ token, ingestToken, readToken });
  const statuses = [];
  for (const given of [ingestToken, readToken, undefined]) {
    statuses.push((await post(server, vote(1, 1), given)).status);
  }
  assert.deepEqual(statuses, [200, 403, 401]);
});

Deno.test("a bad score is refused with its cause, and the rest of its list is kept", async () => {
  await using server = await startServer();
  for (
    const [fields, cause] of [
      [{ traceId: "4bf92f35" }, /traceId: expected 32 hex digits/],
      [{ value: null }, /value: expected a number, true, false or a label/],
      [{ name: " " }, /name/],
      [{ userId: "ann" }, /userId/],
      [{ createdAt: "yesterday" }, /createdAt/],
    ]
  ) {
    const { status, message } = await post(server, vote(1, 1, fields));
    assert.equal(status, 400);
    assert.match(message, cause);
  }
  assert.partialDeepStrictEqual(await post(server, [vote(1, 1), {}]), {
    accepted: 1,
    rejected: [{ index: 1 }],
  });
  assert.match(
    await (await fetch(`${server.url}/metrics`)).text(),
    /accepted_scores_total 1\n[^]*rejected_scores_total 1\n/,
  );
  assert.equal((await post(server, Array(1000).fill(vote(1, 1)))).status, 200);
  assert.equal((await post(server, Array(1001).fill(vote(1, 1)))).status, 413);
});

Deno.test("notes, eval attributes and evaluation events are one kind of score", async () => {
  await using server = await startServer();
  const event = (name, values) =>
    jsonLog(1, 1, undefined, {
      eventName: "gen_ai.evaluation.result",
      values: { "gen_ai.evaluation.name": name, ...values },
    });
  await server.send(
    toLogsRequest([
      event("relevance", { "gen_ai.evaluation.score.value": 0.25 }),
      event("tone", { "gen_ai.evaluation.score.label": "rude" }),
      event("broken", { "error.type": "timeout" }),
    ]),
    "/v1/logs",
  );
  const values = { "eval.passed": false, "eval.score": 2, "eval.scorer.relevance.score": 1 };
  await server.send(toRequest([jsonSpan(1, 1, { values })], { experiment: "x" }));
  await addNotes(server.store, [{
    traceId: traceId(1),
    content: parseNote({ name: "relevance", score: 1 }),
  }]);
  await post(server, vote(1, true));
  const scores = { eval: 2, passed: 0, relevance: 0.75, thumbs: 1, tone: "rude" };
  assert.deepEqual(await scoresIn(server, "score:0.25"), [scores]);
  const { experiments: [{ evaluation }] } = await server.json("/api/v1/experiments");
  assert.deepEqual(evaluation.scorers.map(({ name, score }) => [name, score]), [
    ["relevance", 0.75],
    ["thumbs", 1],
  ]);
  assert.match(
    await (await fetch(`${server.url}/traces/${traceId(1)}/timeline`)).text(),
    /relevance 0\.75/,
  );

  await reindexSome(server.store, { all: true });
  await server.send(toRequest([jsonSpan(1, 2, { parent: 1 })]));
  assert.deepEqual(await scoresIn(server), [scores]);
});

Deno.test("a vote survives export and import, and an older file does not undo a later one", async () => {
  await using first = await startServer();
  await using second = await startServer();
  await sendTrace(first, 1);
  await post(first, vote(1, 0, { user: "ann", comment: "Wrong order", ...at(1) }));
  const file = await exported(first.url);
  await imported(second.url, file);
  assert.deepEqual(await notesOn(second, 1), await notesOn(first, 1));
  await post(second, vote(1, 1, { user: "ann", ...at(2) }));
  await imported(second.url, file);
  assert.deepEqual(await scoresIn(second), [{ thumbs: 1 }]);
});

Deno.test("scores are deleted with their trace, or after a week if the trace never comes", async () => {
  await using server = await startServer();
  await sendTrace(server, 1);
  await post(server, [vote(1, 0), vote(2, 0)]);
  assert.equal((await found(server)).length, 1);
  await server.store.deleteTraces([traceId(1)]);
  assert.match((await post(server, vote(1, 0))).rejected[0].message, /was deleted/);
  await server.store.repair(Date.now() + UNCLAIMED_MS - 60_000);
  assert.deepEqual((await noteKeys(server)).map(({ key }) => key[1]), [traceId(2)]);
  await server.store.repair(Date.now() + UNCLAIMED_MS + 60_000);
  assert.deepEqual(await noteKeys(server), []);
});

Deno.test("scores scattered over many pages reach their rows with few pages in memory", async () => {
  const store = await Store.open(":memory:");
  await using _ = { [Symbol.asyncDispose]: () => store.close() };
  const PAGES = 70;
  await store.appendSpans(
    decoded(Array.from({ length: PAGES * 256 }, (_, nth) => jsonSpan(nth + 1, 1))),
  );
  await store.indexer.checkpoint();
  const traceIds = Array.from({ length: PAGES }, (_, page) => traceId(page * 256 + 9));
  await addNotes(
    store,
    traceIds.map((traceId) => ({ traceId, content: parseNote({ name: "a", score: 1 }) })),
  );
  assert.ok((await store.indexer.current()).changedPages().length < PAGES / 2);
  const rows = await store.getRecords(traceIds);
  assert.deepEqual(rows.map(({ noteScores }) => noteScores), traceIds.map(() => [["a", 1]]));
});

Deno.test("the notes that an older version stored are searchable once the store is opened", async () => {
  await using server = await startServer();
  await sendTrace(server, 1);
  const { database } = server.store;
  const note = {
    id: "a",
    traceId: traceId(1),
    ...parseNote({ name: "old", score: 3, comment: "Invented" }),
  };
  await database.commit(
    database.atomic().set(["note", traceId(1), "a"], note).set(["notes changed"], null),
  );
  await (await Store.open(server.database)).close();
  assert.deepEqual(await scoresIn(server, "note:invented"), [{ old: 3 }]);
});

Deno.test("a row that was lost to damage is made again with its scores", async () => {
  await using server = await startServer();
  await sendTrace(server, 1);
  await post(server, vote(1, 1));
  const { database, indexer } = server.store;
  await indexer.checkpoint();
  await database.deletePrefix(["catalog section", "fields"]);
  await using other = await startServer({ database: server.database });
  assert.deepEqual(await scoresIn(other), [{ thumbs: 1 }]);
});
