import assert from "node:assert/strict";
import { mock } from "node:test";
import { nooaSpan, sendNooa } from "../bench/journal_traffic.ts";
import { parseAnnotation } from "../model/notes/notes_input.ts";
import { journalKeys } from "../server/store/attachments/journal_keys.ts";
import { addAnnotations } from "../server/store/notes/notes.ts";
import { ALL_WAITING } from "../server/store/notes/notes_keys.ts";
import { shiftableClock } from "./support/clock.ts";
import { jsonLog, toLogsRequest } from "./support/logs.ts";
import { CONVERSATION, run, spansRequest, texts } from "./support/nooa.ts";
import { startServer } from "./support/server.ts";
import { traceId } from "./support/spans.ts";
import { storedText } from "./support/store.ts";
import { eventually } from "./support/wait.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

Deno.test("logs, journals and notes whose spans never come are deleted after a week", async () => {
  await using first = await startServer();
  for (const [name, trace, days] of [["old", 1, 8], ["young", 2, 6]]) {
    using clock = shiftableClock();
    clock.advance(-days * DAY_MS);
    await first.send(toLogsRequest([jsonLog(trace, 1, `${name} line`)]), "/v1/logs");
    await sendNooa(first.url, run(trace, { session: name }).slice(0, -1));
    await addAnnotations(first.store, [parseAnnotation({ session_id: name, name, score: 1 })]);
    if (name === "old") await sendNooa(first.url, run(3));
  }
  await first.stop();

  await using server = await startServer({ database: first.database });
  const list = (prefix) => server.store.database.list({ prefix });
  await eventually(async () => assert.deepEqual(await list(journalKeys("old").filters), []));
  assert.deepEqual(await list(journalKeys("old").all), []);
  assert.equal((await list(journalKeys("young").calls)).length, 2);
  assert.deepEqual((await list(ALL_WAITING)).map(({ value }) => value.session), ["young"]);
  assert.deepEqual((await storedText(server.store)).match(/(old|young) line/g), ["young line"]);
  assert.deepEqual(await texts(server, 3, 2), CONVERSATION);
});

Deno.test("deleting many traces of a session reads its journal once", async () => {
  await using server = await startServer();
  const others = Array.from({ length: 900 }, (_, at) => at + 3);
  const spans = others.map((trace) => nooaSpan("shop", trace, 0));
  await sendNooa(server.url, [...run(1), spansRequest(spans), ...run(2)]);
  const { database } = server.store;
  const { calls } = journalKeys("shop");
  const reads = mock.method(database, "batches");
  assert.equal(await server.store.deleteTraces([1, ...others].map(traceId)), 901);
  const ofCalls = reads.mock.calls.filter(({ arguments: [{ prefix }] }) =>
    `${prefix}` === `${calls}`
  );
  assert.equal(ofCalls.length, 1);
  assert.equal((await database.list({ prefix: calls })).length, 2);
  assert.deepEqual(await texts(server, 2, 2), CONVERSATION);
});
