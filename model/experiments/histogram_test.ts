import assert from "node:assert/strict";
import * as fc from "fast-check";
import { recordOf, span } from "../../tests/support/model_spans.ts";
import { listingOf } from "../search/listing.ts";
import { parseQuery } from "../search/query.ts";
import { MEASURES } from "./group.ts";
import { bucketQuery, histograms } from "./histogram.ts";

const RUN = listingOf(recordOf([span("a", {}, { resource: { experiment: "x" } })]), 0);
const magnitudes = (low: number, high: number) =>
  fc.tuple(fc.integer({ min: 0, max: 1000 }), fc.integer({ min: low, max: high }))
    .map(([digits, power]) => Number(`${digits}e${power}`));

const KINDS = [
  [MEASURES.duration, magnitudes(-6, 9), (durationMs: number) => ({ durationMs })],
  [MEASURES.tokens, magnitudes(0, 12), (tokens: number) => ({ tokens })],
  [MEASURES.cost, magnitudes(-12, 3), (cost: number) => ({ cost })],
  [
    MEASURES.score,
    fc.oneof(magnitudes(-3, -3), fc.double({ min: -1e9, max: 1e9, noNaN: true })),
    (score: number) => ({ evaluation: { score } }),
  ],
] as const;

Deno.test("every value is in one bucket, whose search finds just its traces", () => {
  for (const [measure, value, fieldsOf] of KINDS) {
    fc.assert(fc.property(fc.array(value, { minLength: 1 }), (values) => {
      const traces = values.map((value) => ({ ...RUN, ...fieldsOf(value) }));
      const [buckets] = histograms([{ name: "x", traces }], measure);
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
