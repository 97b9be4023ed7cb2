import assert from "node:assert/strict";
import { clip, formatCost, formatCount, formatDuration, formatTime, spacedJson } from "./format.ts";

Deno.test("durations take the unit that keeps them under a thousand", () => {
  assert.deepEqual(
    [850, 12_500, 999_960, 3_400_000, 1_250_000_000n, -1, null].map(formatDuration),
    ["850 ns", "12.5 µs", "1.0 ms", "3.4 ms", "1.25 s", "-", "-"],
  );
});

Deno.test("times are in UTC and counts have separators", () => {
  assert.equal(formatTime(1_768_467_600_000_999_999n), "2026-01-15 09:00:00.000 UTC");
  assert.deepEqual([0, 4180, 1234567, null].map(formatCount), ["0", "4,180", "1,234,567", "-"]);
});

Deno.test("a small cost never rounds to zero, and a partial one is a lower bound", () => {
  assert.deepEqual(
    [0, 0.00000123456, 0.1, 0.9999, 1234.5, null].map((cost) => formatCost(cost)),
    ["$0.00", "$0.00000123", "$0.10", "$1.00", "$1,234.50", "-"],
  );
  assert.equal(formatCost(2, { costPartial: true }), "≥ $2.00");
  assert.equal(formatCost(2, { costUpperBound: true }), "≤ $2.00");
  assert.equal(formatCost(2, { costPartial: true, costUpperBound: true }), "≈ $2.00");
});

Deno.test("clipping counts code points and collapses whitespace", () => {
  assert.equal(clip("😀".repeat(80)), "😀".repeat(80));
  assert.equal(clip("😀".repeat(81)), `${"😀".repeat(79)}…`);
  assert.equal(clip("Where is\n  my order?", 10), "Where is…");
  assert.equal(clip(`${" ".repeat(9_000)}a${"\n".repeat(9_000)}b`), "a b");
});

Deno.test("spaced JSON leaves the inside of strings alone", () => {
  assert.equal(
    spacedJson({ "a,b": ['":\\', 2n ** 64n] }),
    '{"a,b": ["\\":\\\\", 18446744073709551616]}',
  );
});

Deno.test("a duration of an hour or more reads in hours or days", () => {
  assert.deepEqual(
    [3599, 3600, 7199, 30_331_359].map((seconds) => formatDuration(seconds * 1e9)),
    ["3599.00 s", "1 h 0 min", "2 h 0 min", "351 d 1 h"],
  );
});
