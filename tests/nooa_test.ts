import assert from "node:assert/strict";
import { nooaSpan, postNooa, sendNooa } from "../bench/journal_traffic.ts";
import { CONVERSATION, run, spanIdOf, spansRequest, status, texts } from "./support/nooa.ts";
import { startServer } from "./support/server.ts";
import { traceId } from "./support/spans.ts";

Deno.test("the probe, the version and sync answer, and the explorer's shortcut does not", async () => {
  await using server = await startServer();
  assert.equal((await server.json("/api/eval/health")).status, "healthy");
  assert.equal(await status(server, "/api/version"), 200);
  assert.deepEqual(await (await postNooa(server.url, { path: "/v1/sync" })).json(), {
    synced: true,
  });
  assert.equal(await status(server, "/api/explorer/summary?session_id=shop"), 404);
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
