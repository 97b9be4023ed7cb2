import { instrument, withSpan } from "@nodeartifact/tracing";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { ExportQueue } from "../../tracing/export/queue/queue.ts";
import { captureWarnings, json, recorder } from "../library/support.ts";
import { numbered } from "./support.ts";

const isShortened = (span) => span.attributes["nodestep.truncated"] !== undefined;

function recorded(value) {
  const { tracerProvider, one } = recorder();
  withSpan("work", { tracerProvider }, () => value);
  return one("work");
}

Deno.test("a recorded value may have 4 MiB", () => {
  const limit = 4 * 2 ** 20;
  const [whole, cut] = [limit, limit + 1].map((size) => recorded("".padEnd(size, "word ")));
  assert.deepEqual([whole.attributes["output.value"].length, isShortened(whole)], [limit, false]);
  assert.ok(isShortened(cut) && Buffer.byteLength(cut.attributes["output.value"]) <= limit);
});

Deno.test("a recorded value may have 64 levels", () => {
  const nested = (levels) => levels ? [nested(levels - 1)] : "leaf";
  const [whole, cut] = [64, 65].map((levels) => recorded(nested(levels)));
  assert.deepEqual([json(whole, "output.value"), isShortened(whole)], [nested(64), false]);
  assert.ok(isShortened(cut) && !cut.attributes["output.value"].includes("leaf"));
});

Deno.test("a generator's items are recorded whole, or with a count of those that went", () => {
  const [whole, cut] = [undefined, 1000].map((maxValueBytes) => {
    const { tracerProvider, one } = recorder();
    const source = {
      *items() {
        yield* numbered(20_000, (at) => at);
      },
    };
    Array.from(instrument(source, { tracerProvider, maxValueBytes }).items());
    return one("method.items");
  });
  const items = numbered(20_000, (at) => at);
  assert.deepEqual([json(whole, "output.value"), isShortened(whole)], [items, false]);
  const [first, mark, ...latest] = json(cut, "output.value");
  assert.deepEqual([first, mark], [items[0], `…[${19_999 - latest.length} items left out]…`]);
  assert.deepEqual([latest, isShortened(cut)], [items.slice(-latest.length), true]);
});

Deno.test("200 traced calls may be on one stack", () => {
  using warnings = captureWarnings();
  for (const [calls, warned] of [[200, 0], [201, 1]]) {
    const { tracerProvider, all } = recorder();
    const walker = instrument({ down: (n) => n === 1 || walker.down(n - 1) }, { tracerProvider });
    walker.down(calls);
    assert.deepEqual([all().length, warnings.lines.length], [200, warned]);
  }
});

Deno.test("an exporter's queue holds 200,000 spans, or 384 MiB", async () => {
  const cases = [["", 200_000, 200_001], ["a".repeat(2 ** 20 - 4096), 384, 390]];
  for (const [text, ...counts] of cases) {
    const span = recorded(null);
    span.attributes.text = text;
    for (const count of counts) {
      using warnings = captureWarnings();
      let sent = 0;
      const exporter = { name: `${count}`, send: (spans) => Promise.resolve(sent += spans.length) };
      const queue = new ExportQueue(exporter, (span) => span);
      for (let added = 0; added < count; added++) queue.add(span, 0);
      await queue.flush();
      const isWithin = count === counts[0];
      assert.deepEqual([sent === count, warnings.lines.length], [isWithin, isWithin ? 0 : 1]);
      assert.ok(sent >= counts[0]);
    }
  }
});
