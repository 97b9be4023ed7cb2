import assert from "node:assert/strict";
import * as fc from "fast-check";
import { listing } from "../../tests/support/listings.ts";
import { parseQuery } from "../search/query.ts";
import { bucketQuery, histograms } from "./histogram.ts";
import { MEASURES } from "./measures.ts";
import { Tally } from "./tally.ts";

const magnitudes = (low: number, high: number) =>
  fc.tuple(fc.integer({ min: 0, max: 1000 }), fc.integer({ min: low, max: high }))
    .map(([digits, power]) => Number(`${digits}e${power}`));

const KINDS = [
  ["duration", magnitudes(-6, 9), (durationMs: number) => ({ durationMs })],
  ["tokens", magnitudes(0, 12), (tokens: number) => ({ tokens })],
  ["cost", magnitudes(-12, 3), (cost: number) => ({ cost })],
  [
    "score",
    fc.oneof(magnitudes(-3, -3), fc.double({ min: -1e9, max: 1e9, noNaN: true })),
    (score: number) => ({ evaluation: { score } }),
  ],
] as const;

Deno.test("every value is in one bucket, whose search finds just its traces", () => {
  for (const [name, value, fieldsOf] of KINDS) {
    fc.assert(fc.property(fc.array(value, { minLength: 1 }), (values) => {
      const traces = values.map((value) => listing(fieldsOf(value)));
      const [tally, measure] = [new Tally("x"), MEASURES[name]];
      for (const trace of traces) {
        tally.addTrace(trace);
        tally.addRun(trace);
      }
      tally.spreads[name].sort();
      const [buckets] = histograms([tally.spreads[name]], measure);
      assert.ok(buckets.length <= 25);
      assert.equal(buckets.reduce((sum, { count }) => sum + count, 0), values.length);
      for (const bucket of buckets) {
        const { conditions } = parseQuery(bucketQuery("x", measure, bucket), 0);
        const found = traces.filter((trace) => conditions.every((passes) => passes(trace, [])));
        assert.equal(found.length, bucket.count);
      }
    }));
  }
});
