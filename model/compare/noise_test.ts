import assert from "node:assert/strict";
import { calling, compare } from "../../tests/support/comparisons.ts";
import { chat, EPOCH_MS, span, tool } from "../../tests/support/model_spans.ts";
import { samenessText, verdictClause } from "./wording.ts";

/** Two runs, on different days and at different times of day. */
const STARTS = [7_000, 100_123_000];
const DAY_MS = 86_400_000;

/** Compares what a tool gave, or was given, in each run. */
function compared(
  give: (now: Date, run: number) => unknown,
  { name = "get", part = "result" } = {},
) {
  const [a, b] = STARTS.map((start, run) => {
    const values = tool(name, {
      [`gen_ai.tool.call.${part}`]: give(new Date(EPOCH_MS + start), run),
    });
    return [span("a", values, { at: [start, start + 10] })];
  });
  return compare(a, b);
}

const FORMS: ((now: Date) => string)[] = [
  (now) => now.toISOString(),
  (now) => new Date(+now + 7_200_000).toISOString().slice(0, 19).replace("T", " "),
  (now) => now.toString(),
  (now) => `Date: ${now.toUTCString()}`,
  (now) => now.toLocaleString("en-US", { timeZone: "America/New_York" }),
  (now) => now.toLocaleString("en-US", { dateStyle: "long", timeStyle: "medium" }),
  (now) => now.toLocaleString("de-DE", { timeZone: "Europe/Berlin" }),
  (now) => now.toLocaleString("ja-JP", { timeZone: "Asia/Kolkata" }),
  (now) => `${now.toISOString().slice(11, 23)} INFO done`,
  (now) => `backup-${now.toISOString().replace(/[-:]|\.\d+/g, "")}.tar`,
  (now) => `out-${now.getTime()}.csv`,
  (now) => `at ${now.getTime() / 1000 + 0.25}`,
];

Deno.test("a reading of the clock is no difference, however it is written, and is shown", async () => {
  for (const form of FORMS) {
    const { first, ignored } = await compared((now) => ({ created_at: form(now) }));
    assert.equal(first, null, String(form));
    assert.equal(ignored.length, 1);
    assert.ok(form(new Date(EPOCH_MS + STARTS[1])).includes(ignored[0].b));
  }
});

Deno.test("the same time of day on another date is a difference, however it is written", async () => {
  for (const form of FORMS.filter((form) => !form(new Date(0)).includes("INFO"))) {
    for (const part of ["arguments", "result"]) {
      const later = (now: Date, run: number) => ({
        created_at: form(new Date(+now + run * 90 * DAY_MS)),
      });
      assert.equal((await compared(later, { part })).first, `get: ${part}`, String(form));
    }
  }
});

Deno.test("today's date in words is no difference, but tomorrow's and a model's choice are", async () => {
  for (const [locale, dateStyle] of [["en-US", "full"], ["en-GB", "long"], ["de-DE", "medium"]]) {
    const day = (now: Date) => now.toLocaleDateString(locale, { dateStyle, timeZone: "UTC" });
    assert.equal((await compared((now) => `Today is ${day(now)}.`)).first, null, locale);
    assert.equal((await compared((now) => day(new Date(+now + DAY_MS)))).first, "get: result");
    assert.equal((await compared(day, { part: "arguments" })).first, "get: arguments");
  }
});

Deno.test("what only looks like the clock stays a difference", async () => {
  const pairs = [
    ["Opens at 10:00:00", "Opens at 11:00:00"],
    ["Lap time 00:12:07", "Lap time 00:12:41"],
    ["Call 1555010022", "Call 1555010023"],
    ["Arrives 2026-01-16", "Arrives 2026-01-15"],
    [{ until: "2026-11-30T23:59:59.999Z" }, { until: "2026-11-03T23:59:59.999Z" }],
    [{ duration_ms: 215_000 }, { duration_ms: 187_000 }],
    STARTS.toReversed().map((start) => new Date(EPOCH_MS + start).toISOString()),
  ];
  for (const pair of pairs) {
    for (const part of ["arguments", "result"]) {
      assert.equal((await compared((_, run) => pair[run], { part })).first, `get: ${part}`);
    }
  }
});

Deno.test("a time that both runs have is no difference, though it is the clock of only one", async () => {
  const since = new Date(EPOCH_MS + STARTS[0]).toISOString();
  assert.equal((await compared((now) => `From ${since} to ${now.toISOString()}`)).first, null);
});

Deno.test("JSON in a text is compared as JSON", async () => {
  const texts = ['{"request_id": "r1", "a": 1, "b": 2}', '{"b":2,"a":1,"request_id":"r2"}'];
  const comparison = await compared((_, run) => ({ result: texts[run] }));
  assert.deepEqual(comparison.ignored, [{ row: 1, field: "request_id", a: "r1", b: "r2" }]);
  assert.equal(samenessText(comparison), "The runs did the same, apart from ids and times.");
  assert.match(verdictClause(comparison.selected), /apart from ids and times/);
});

Deno.test("an id that a tool looked up is a difference, and one that it made is not", async () => {
  const first = async (name: string, give: (id: string, now: Date) => unknown) =>
    (await compared((now) => give(crypto.randomUUID(), now), { name })).first;
  assert.equal(await first("find_customer", (id) => ({ id })), "find_customer: result");
  assert.equal(await first("find_customer", (id) => `It is ${id}.`), "find_customer: result");
  assert.equal(await first("inbox", (id) => ({ message_id: id })), "inbox: result");
  assert.equal(await first("createOrder", (id) => ({ customer_id: id })), "createOrder: result");
  assert.equal(await first("createOrder", (id) => ({ order_id: id })), null);
  assert.equal(await first("create_order", (id) => `Created ${id}.`), null);
  const version7 = (id: string, ms: number) =>
    ms.toString(16).padStart(12, "0").replace(/.{8}/, "$&-") + "-7" + id.slice(15);
  assert.equal(await first("book", (id, now) => version7(id, +now)), null);
  assert.equal(await first("book", (id, now) => version7(id, +now - DAY_MS)), "book: result");
});

Deno.test("made ids stand for each other only when the same call made them", async () => {
  const run = (closed: number) => {
    const ids = [crypto.randomUUID(), crypto.randomUUID()];
    return calling(
      ["create_ticket", { title: "a" }, { id: ids[0] }],
      ["create_ticket", { title: "b" }, { id: ids[1] }],
      ["close", { id: ids[closed] }, "ok"],
    );
  };
  assert.equal((await compare(run(0), run(0))).first, null);
  assert.equal((await compare(run(0), run(1))).first, "close: arguments");
});

Deno.test("a tool that returned nothing differs from one that returned something", async () => {
  const [found, nothing] = [calling(["find", { q: 1 }, "A-1"]), calling(["find", { q: 1 }])];
  assert.equal((await compare(found, nothing)).first, "find: result");
  assert.equal((await compare(nothing, found)).first, "find: result");
  assert.equal((await compare(nothing, nothing)).counts.same, 2);
  const unrecorded = await compare(found, calling(["find", undefined]));
  assert.deepEqual([unrecorded.first, unrecorded.selected.doubts], [null, {
    arguments: "unrecorded",
    result: "unrecorded",
  }]);
});

Deno.test("a model and its dated version differ, unless only one call got as far as a version", async () => {
  const call = (asked: string, answered?: string, error?: string) => [
    span("chat", chat(1, 1, { "gen_ai.request.model": asked, "gen_ai.response.model": answered }), {
      error,
    }),
  ];
  const [alias, dated] = ["gpt-4o", "gpt-4o-2024-08-06"];
  const row = async (a: ReturnType<typeof call>, b: typeof a) => (await compare(a, b)).selected;
  assert.deepEqual((await row(call(alias), call(dated))).differs, ["model"]);
  assert.deepEqual((await row(call(alias, dated), call(dated, dated))).differs, ["model"]);
  assert.deepEqual((await row(call(alias, dated), call(alias, "gpt-4o-2024-11-20"))).differs, [
    "model",
  ]);
  assert.deepEqual((await row(call(alias, dated), call(alias, undefined, "429"))).differs, [
    "error",
  ]);
  assert.equal((await row(call(alias, dated), call(alias))).doubts.model, "unrecorded");
});

Deno.test("a reading of the clock is found at any place in a long text", async () => {
  const page = "word ".repeat(1000);
  for (const form of FORMS) {
    const texts = (end: (run: number) => string) => (now: Date, run: number) =>
      `${page}${form(now)} ${page}${end(run)}`;
    assert.equal((await compared(texts(() => ""))).first, null);
    assert.equal((await compared(texts((run) => `${run}`))).first, "get: result");
  }
});
