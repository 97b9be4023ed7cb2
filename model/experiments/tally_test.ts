import assert from "node:assert/strict";
import * as fc from "fast-check";
import { listing } from "../../tests/support/listings.ts";
import type { Listing } from "../search/listing.ts";
import { parseQuery } from "../search/query.ts";
import { CaseReader, testChanges } from "./cases.ts";
import { judgeChanges } from "./changes.ts";
import type { Pass } from "./read_experiments.ts";
import { tallyExperiments } from "./tally.ts";

const id = (number: number) => number.toString(16).padStart(32, "0");

/** As a store visits its traces: out of order, and all through one object. */
function storeOf(count: number, fieldsOf: (number: number) => Partial<Listing>) {
  const reused = listing();
  const pass: Pass & { count: number } = Object.assign((visit: (trace: Listing) => void) => {
    pass.count++;
    for (let at = 0; at < count; at++) {
      const number = at * 7919 % count;
      const fields = { traceId: id(number), startMs: number, ...fieldsOf(number) };
      visit(Object.assign(reused, listing(fields)));
    }
    Object.assign(reused, listing());
    return Promise.resolve();
  }, { count: 0 });
  return pass;
}

const letters = (number: number) => String(number).replace(/\d/g, (digit) => "abcdefghij"[+digit]);

Deno.test("a partial amount is a lower bound and gets no verdict, however low it looks", async () => {
  const pass = storeOf(40, (number) => ({
    experiment: number < 20 ? "a" : "b",
    tokens: number < 20 ? 1000 : 300,
    cost: number < 20 ? 1 : 0.3,
    costPartial: number === 39,
  }));
  const [a, b] = await tallyExperiments(pass, ["a", "b"]);
  assert.deepEqual(b.describe().cost, { total: 6, perRun: 0.3, partialRuns: 1 });
  assert.equal(b.spreads.cost.size, 19);
  const { cost, tokens, medianMs, passRate } = judgeChanges(a, b);
  assert.deepEqual([cost, tokens, medianMs, passRate], ["partial", "better", "same", "unknown"]);
  assert.equal(judgeChanges(b, a).cost, "partial");
  assert.equal(pass.count, 1);
});

Deno.test("the search of a common error finds just the traces that it counts", async () => {
  const unit = fc.constantFrom("No order ", "7", "12", "404", ".", "-", "*", "=", '"', " again");
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit, minLength: 1, maxLength: 3 }), {
        minLength: 1,
        maxLength: 40,
        size: "max",
      }),
      async (ends) => {
        const traces = ends.map((end) => listing({ error: `No order ${end}` }));
        const [tally] = await tallyExperiments(
          storeOf(traces.length, (at) => traces[at]),
          ["x"],
        );
        for (const { term, runs } of tally.errors) {
          const [passes] = parseQuery(term, 0).conditions;
          assert.equal(traces.filter((trace) => passes(trace)).length, runs, term);
        }
      },
    ),
    { numRuns: 300 },
  );
});

Deno.test("more threads and kinds of error than one pass holds are all counted once", async () => {
  const THREADS = 30_000;
  const pass = storeOf(2 * THREADS, (number) => ({
    thread: `thread ${number % THREADS}`,
    status: number < THREADS ? "paused" : "failed",
    resumed: number >= THREADS,
    error: number < THREADS ? null : number % 10 ? letters(number) : `No order ${number + 1000}`,
    cost: 0.25,
  }));
  const [tally] = await tallyExperiments(pass, ["x"]);
  const { runs, resumed, failures, medianMs, cost, errors } = tally.describe();
  assert.deepEqual([runs, resumed, failures], [THREADS, THREADS, THREADS]);
  assert.deepEqual([medianMs, cost.perRun], [2, 0.5]);
  assert.deepEqual(
    errors.slice(0, 2).map(({ message, runs, traceId }) => [message, runs, traceId]),
    [
      ["No order *", 3000, id(59_990)],
      [letters(59_999), 1, id(59_999)],
    ],
  );
  assert.deepEqual(tally.latestRuns.items[0].pauses, [id(THREADS - 1)]);
  assert.equal(pass.count, 2);
});

Deno.test("more tests than one pass holds are paired by their latest verdicts", async () => {
  const TESTS = 51_000;
  // Each test has a verdict in a, and one in b. The last three traces judge test 0 again.
  const pass = storeOf(2 * TESTS + 3, (number) => {
    const test = number < 2 * TESTS ? number % TESTS : 0;
    const experiment = number < TESTS ? "a" : "b";
    if (number > 2 * TESTS) {
      return { experiment, thread: "again", spanCount: 2 * TESTS + 9 - number };
    }
    const passed = number < TESTS ? test % 1000 !== 1 : number !== 2 * TESTS;
    const thread = number === 2 * TESTS ? "again" : null;
    return { experiment, thread, isVerdict: true, evaluation: { testId: `t${test}`, passed } };
  });
  const tests = new CaseReader(2, 50);
  await tallyExperiments(pass, ["a", "b"], { others: [tests] });
  const { shared, broken, fixed, changes } = testChanges(tests.describe());
  assert.deepEqual([shared, broken, fixed, changes.length], [TESTS, 1, 51, 50]);
  const { testId, a, b } = changes[0];
  assert.deepEqual([testId, a.runId], ["t0", null]);
  assert.deepEqual([b.traceId, b.runId], [id(2 * TESTS), id(2 * TESTS + 1)]);
});
