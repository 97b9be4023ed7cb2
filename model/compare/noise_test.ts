import assert from "node:assert/strict";
import { EPOCH_MS, span, tool } from "../../tests/support/model_spans.ts";
import { ValueReader } from "../span/value_reader.ts";
import { callTree } from "./calls.ts";
import { contentOf } from "./content.ts";
import { Noise } from "./noise.ts";
import { plainForm } from "./plain_form.ts";

/** Two runs, on different days and at different times of day. */
const STARTS = [7_000, 100_123_000];

/** What a tool gave in each run, as it is compared. */
async function compared(give: (now: Date, run: number) => unknown) {
  const runs = await Promise.all(STARTS.map((start, run) => {
    const result = { result: give(new Date(EPOCH_MS + start), run) };
    const values = tool("get", { "gen_ai.tool.call.result": result });
    return callTree([span("a", values, { at: [start, start + 10] })], new ValueReader());
  }));
  const noise = await Noise.learn(runs[0], runs[1], new ValueReader());
  return runs.map(([call]) => plainForm(contentOf(call, "result")!, noise, false));
}

Deno.test("a reading of the clock is no difference, however it is written", async () => {
  const forms: ((now: Date) => string)[] = [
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
  for (const form of forms) {
    const [a, b] = await compared(form);
    assert.deepEqual(a, b);
  }
});

Deno.test("what only looks like the clock stays a difference", async () => {
  const pairs = [
    ["Opens at 10:00:00", "Opens at 11:00:00"],
    ["Lap time 00:12:07", "Lap time 00:12:41"],
    ["Call 1555010022", "Call 1555010023"],
  ];
  for (const pair of pairs) {
    assert.deepEqual(await compared((_, run) => pair[run]), pair.map((result) => ({ result })));
  }
});

Deno.test("JSON in a text is compared as JSON", async () => {
  const texts = ['{"request_id": "r1", "a": 1, "b": 2}', '{"b":2,"a":1,"request_id":"r2"}'];
  const form = { result: { a: 1, b: 2, request_id: "‹id›" } };
  assert.deepEqual(await compared((_, run) => texts[run]), [form, form]);
});
