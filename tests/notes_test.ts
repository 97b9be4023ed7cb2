import assert from "node:assert/strict";
import { h } from "preact";
import { nooaSpan, postNooa } from "../bench/journal_traffic.ts";
import { manifest } from "../build/manifest.ts";
import Notes from "../islands/notes.tsx";
import { toAnnotation } from "../model/notes/notes.ts";
import { parseNote } from "../model/notes/notes_input.ts";
import { purgeOrphanJournals } from "../server/store/upkeep/upkeep.ts";
import { addNote, deleteNote, listNotes } from "../server/store/notes/notes.ts";
import { Store } from "../server/store/store.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "./support/browser.ts";
import { startServer } from "./support/server.ts";
import { toRequest, traceId } from "./support/spans.ts";

const notesPath = (trace) => `/api/v1/traces/${traceId(trace)}/notes`;
const spanIdOf = (trace, nth) => nooaSpan("", trace, nth).spanId;
const sendTrace = (server, trace) =>
  server.send(toRequest([nooaSpan("shop", trace, 0), nooaSpan("shop", trace, 1)]));
const notesOn = async (server, trace) => (await server.json(notesPath(trace))).notes;
const found = async (server, q) =>
  (await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`)).traces.map(({ traceId }) =>
    traceId
  );

async function post(server, path, body, status) {
  const response = await postNooa(server.url, { path, body });
  const answer = await response.json();
  assert.equal(response.status, status, answer.message);
  return answer;
}

const annotate = (server, fields) =>
  post(server, "/api/annotations", { session_id: "shop", name: "quality", ...fields }, 200);

async function noteKeys({ store }) {
  return (await store.database.list({ prefix: [] })).filter(({ key }) => /note/.test(key[0]));
}

Deno.test("a note is added once, listed and deleted", async () => {
  await using server = await startServer();
  await sendTrace(server, 1);
  const body = { spanId: spanIdOf(1, 1), score: 0, tags: ["a", "a", " "] };
  const note = await post(server, notesPath(1), body, 201);
  assert.deepEqual([note.score, note.tags, note.label, note.name], [0, ["a"], null, "note"]);
  assert.deepEqual(await post(server, notesPath(1), body, 201), note);
  const older = await post(server, notesPath(1), {
    label: "x",
    createdAt: "2020-01-01T02:00:00+02:00",
  }, 201);
  assert.equal(older.createdAt, "2020-01-01T00:00:00.000Z");
  assert.deepEqual(await notesOn(server, 1), [older, note]);
  for (const status of [204, 404]) {
    const response = await fetch(`${server.url}${notesPath(1)}/${note.id}`, { method: "DELETE" });
    await response.body?.cancel();
    assert.equal(response.status, status);
  }
  assert.deepEqual(await notesOn(server, 1), [older]);
});

Deno.test("a bad note is refused with its cause", async () => {
  await using server = await startServer();
  await sendTrace(server, 1);
  for (
    const [trace, body, status, cause] of [
      [1, { comment: " " }, 400, /a score, a label, a comment or a tag/],
      [1, { score: "high" }, 400, /score/],
      [1, { score: 1, spanId: spanIdOf(2, 1) }, 404, /no span/],
      [1, { score: 1, span_id: spanIdOf(1, 1) }, 400, /span_id/],
      [2, { score: 1 }, 404, /no trace/],
    ]
  ) assert.match((await post(server, notesPath(trace), body, status)).message, cause);
  assert.deepEqual(await noteKeys(server), []);
});

Deno.test("annotations that come before their spans reach the right traces, once", async () => {
  await using server = await startServer();
  const annotations = [{ span_id: spanIdOf(3, 1), score: 1 }, { label: "whole session" }];
  for (const fields of annotations) assert.equal((await annotate(server, fields)).trace_id, null);
  assert.equal((await server.json("/api/traces/shop/annotations")).length, 2);

  await sendTrace(server, 2);
  assert.deepEqual((await notesOn(server, 2)).map(({ label }) => label), ["whole session"]);
  await sendTrace(server, 3);
  assert.deepEqual(await found(server, "score:1"), [traceId(3)]);
  assert.equal((await notesOn(server, 3))[0].spanId, spanIdOf(3, 1));

  await sendTrace(server, 1);
  for (const fields of annotations) await annotate(server, fields);
  const listed = await server.json("/api/traces/shop/annotations");
  assert.deepEqual(listed.map(({ trace_id }) => trace_id).sort(), [traceId(2), traceId(3)]);
});

Deno.test("a note written as an annotation comes back the same on another server", async () => {
  await using first = await startServer();
  await using second = await startServer();
  await sendTrace(first, 2);
  const fields = {
    target: "output",
    score: -0.25,
    label: "wrong",
    comment: "Line one\nline two",
    tags: ["refund"],
    source: "llm",
    author_id: "judge",
    metadata: { rubric: [1, 2] },
    created_at: "2026-08-01T10:00:00.123Z",
  };
  assert.partialDeepStrictEqual(await annotate(first, fields), fields);
  const [note] = await notesOn(first, 2);
  await annotate(second, toAnnotation(note, "shop"));
  for (const trace of [1, 2]) await sendTrace(second, trace);
  assert.deepEqual([await notesOn(second, 1), await notesOn(second, 2)], [[], [note]]);
});

Deno.test("no note outlives its trace, whether it waits, is stored or is being added", async () => {
  await using server = await startServer();
  const { store } = server;
  await annotate(server, { span_id: spanIdOf(1, 1) });
  await annotate(server, { trace_id: traceId(1) });
  await annotate(server, {});
  await sendTrace(server, 1);
  const add = (score) => addNote(store, traceId(1), parseNote({ score }));
  await add(0);
  const deleting = store.deleteTraces([traceId(1)]);
  for (let score = 1; await add(score) !== null;) score++;
  await deleting;
  assert.deepEqual(await noteKeys(server), []);

  await annotate(server, { session_id: "never" });
  await purgeOrphanJournals(store, 60_000);
  assert.equal((await noteKeys(server)).length, 1);
  await purgeOrphanJournals(store, -1000);
  assert.deepEqual(await noteKeys(server), []);
});

Deno.test("a search sees the notes that another process adds and deletes", async () => {
  await using server = await startServer();
  const other = await Store.open(server.database);
  await using _ = { [Symbol.asyncDispose]: () => other.close() };
  for (const trace of [1, 2]) await sendTrace(server, trace);
  const note = await addNote(other, traceId(1), parseNote({ label: "good" }));
  await addNote(other, traceId(2), parseNote({ label: "bad", comment: "It refunded twice." }));
  assert.deepEqual(await found(server, "label:good"), [traceId(1)]);
  assert.deepEqual(await found(server, "-note:refunded"), [traceId(1)]);
  await other.deleteTraces([traceId(2)]);
  await sendTrace(server, 3);
  assert.deepEqual(await found(server, "note:*"), [traceId(1)]);
  await deleteNote(other, traceId(1), note.id);
  assert.deepEqual(await found(server, "note:*"), []);
});

/** A page with the island twice, as a trace's header and a span's details have it. */
const bothIslands = {
  handler: { GET: async ({ state }) => ({ data: await listNotes(state.store, traceId(1)) }) },
  default: ({ data: notes }) =>
    h(
      "main",
      { id: "main", class: "page" },
      ...[undefined, spanIdOf(1, 1)].map((spanId) =>
        h(Notes, { traceId: traceId(1), spanId, notes })
      ),
    ),
};

Deno.test("a reader adds, deletes and restores a note", BROWSER_TEST, async () => {
  const routes = { ...manifest.routes, both: () => Promise.resolve(bothIslands) };
  await using server = await startServer({ manifest: { ...manifest, routes } });
  await sendTrace(server, 1);
  await annotate(server, { score: 0.8, source: "llm", comment: "<img src=x> stays text" });
  await using browser = await openBrowser(server.url);
  await browser.visit("/both");
  const { page } = browser;
  const [onTrace, onSpan] = ["trace", "span"]
    .map((subject) => page.getByRole("group", { name: `Notes on this ${subject}` }));
  await onTrace.getByText("<img src=x> stays text").waitFor();

  await onSpan.getByRole("button", { name: "Add note" }).click();
  await page.keyboard.press("Control+Enter");
  assert.match(await page.getByRole("alert").innerText(), /a score, a label, a comment or a tag/);
  assert.match(browser.problems.splice(0).join(), /400/);
  await page.keyboard.type("It refunded twice.");
  await page.getByLabel("Score").fill("0");
  await page.getByLabel("Tags").fill("refund, tools");
  await assertAccessible(page);
  await page.keyboard.press("Enter");
  await onTrace.getByText("It refunded twice.").waitFor();
  assert.equal(await onSpan.getByRole("listitem").count(), 1);
  const saved = await notesOn(server, 1);
  assert.partialDeepStrictEqual(saved[1], {
    spanId: spanIdOf(1, 1),
    score: 0,
    tags: ["refund", "tools"],
  });

  await onSpan.getByRole("button", { name: "Delete note" }).click();
  await onTrace.getByText("It refunded twice.").waitFor({ state: "detached" });
  assert.equal((await notesOn(server, 1)).length, 1);
  await onSpan.getByRole("button", { name: "Undo" }).click();
  await onSpan.getByText("It refunded twice.").waitFor();
  assert.deepEqual(await notesOn(server, 1), saved);
});
