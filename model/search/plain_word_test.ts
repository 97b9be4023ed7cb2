import assert from "node:assert/strict";
import * as fc from "fast-check";
import { recordOf, span } from "../../tests/support/model_spans.ts";
import { foldCase, foldLine } from "./fold.ts";
import { Listing } from "./listing.ts";
import { hasWord } from "./plain_word.ts";

const unit = fc.constantFrom(..."aAfsß1 \n\u2000\u0301İi");
const text = fc.string({ unit, maxLength: 6 });
const traces = fc.array(fc.record({
  traceId: fc.constantFrom("af".repeat(16), "1a".repeat(16)),
  status: fc.constantFrom("failed", "completed"),
  name: text,
  input: fc.option(text),
  thread: fc.option(text),
  service: fc.option(text),
}));

Deno.test("a plain word matches exactly the traces that have it in one of their folded fields", () => {
  const [blank, listing] = [recordOf([span("a")]), new Listing(0)];
  const words = fc.string({ unit, minLength: 1, maxLength: 3 }).map(foldCase);
  fc.assert(
    fc.property(words, traces, (word, traces) => {
      const passes = hasWord(word);
      for (const trace of traces.flatMap((trace) => [trace, trace])) {
        const { traceId, status, name, input, thread, service } = trace;
        const lines = [name, thread ?? "", service ?? ""].map(foldLine);
        assert.equal(
          passes(listing.of({ ...blank, ...trace })),
          [traceId, status, foldCase(input ?? ""), ...lines].some((text) => text.includes(word)),
        );
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
