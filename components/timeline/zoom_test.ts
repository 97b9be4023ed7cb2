import assert from "node:assert/strict";
import { clampRange, scaleRange, ticksOf } from "./zoom.ts";

const labels = (from: number, to: number) => ticksOf([from, to], 4).map(({ label }) => label);

Deno.test("ticks are round, and stay distinct however far the zoom goes", () => {
  assert.deepEqual(labels(0, 7e8), ["0", "200 ms", "400 ms", "600 ms"]);
  assert.deepEqual(labels(5e9, 5e9 + 3e6), ["5.000 s", "5.001 s", "5.002 s"]);
  assert.deepEqual(labels(0, 1), ["0"]);
});

Deno.test("a zoom stays inside the trace, and ends when it covers all of it", () => {
  assert.deepEqual(clampRange([900, 1300], 1000), [600, 1000]);
  assert.deepEqual(clampRange([-50, 250], 1000), [0, 300]);
  assert.deepEqual(clampRange([500, 20], 1000), [500, 600]);
  assert.equal(clampRange([0, 4000], 1000), null);
});

Deno.test("scaling leaves the moment under the pointer in its place", () => {
  assert.deepEqual(scaleRange([0, 1000], 0.5, 0.2), [100, 600]);
});
