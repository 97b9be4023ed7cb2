import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Timings } from "./timings.ts";

const duration = fc.oneof(
  fc.constant(0),
  fc.double({ min: -5, max: 9, noNaN: true }).map((x) => 10 ** x),
);

Deno.test("a percentile is within 1%, however the durations were gathered", () => {
  const parts = fc.array(fc.array(duration, { minLength: 1, maxLength: 400, size: "max" }), {
    minLength: 1,
    maxLength: 6,
  });
  fc.assert(fc.property(parts, (parts) => {
    const all = new Timings();
    for (const durations of parts) {
      const some = new Timings();
      for (const ms of durations) some.add(ms);
      all.merge(some.bins(), some.totalMs);
    }
    const rising = parts.flat().sort((a, b) => a - b);
    const middle = (rising.length - 1) / 2;
    const median = (rising[Math.floor(middle)] + rising[Math.ceil(middle)]) / 2;
    const p95 = rising[Math.ceil(rising.length * 95 / 100) - 1];
    const { p50Ms, p95Ms } = all.percentiles();
    assert.ok(Math.abs(p50Ms - median) <= median * 0.0106, `${p50Ms} ${median}`);
    assert.ok(Math.abs(p95Ms - p95) <= p95 * 0.0106, `${p95Ms} ${p95}`);
  }));
});

Deno.test("the percentiles of equal durations are exact", () => {
  const timings = new Timings();
  for (let count = 0; count < 2000; count++) timings.add(250);
  assert.deepEqual(timings.percentiles(), { p50Ms: 250, p95Ms: 250 });
});
