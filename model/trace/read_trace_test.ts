import * as fc from "fast-check";
import assert from "node:assert/strict";
import { serialize } from "node:v8";
import {
  agent,
  asks,
  chat,
  graph,
  node,
  recordOf,
  span,
  summaryOf,
  tool,
  traceAnswer,
} from "../../tests/support/model_spans.ts";
import { readSample } from "../../tests/support/samples.ts";
import { inferRun } from "../run/inferred_run.ts";
import { findRun } from "../run/run.ts";
import type { Span } from "../span/span.ts";
import { spanDetail } from "../reading/span_view.ts";

const word = fc.constantFrom("a", "b", "c");
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
const count = maybe(fc.nat(5_000));
const state = maybe(word.map((id) => ({ messages: [{ id, type: "human", content: id }] })));

const values = fc.oneof(
  fc.record({
    input: state,
    "state.before": state,
    thread_id: maybe(word),
    branch_id: maybe(word),
    resuming: fc.boolean(),
    status: fc.constantFrom("completed", "cancelled", "failed", "odd"),
  }).map(graph),
  fc.record({ "state.before": state, thread_id: maybe(word) }).map((more) => node("n", 0, more)),
  fc.tuple(count, count, word, fc.constantFrom("gpt-5-mini", "unheard-of")).map((
    [input, output, text, model],
  ) => chat(input, output, { ...asks(text), "gen_ai.request.model": model })),
  fc.record({
    "gen_ai.usage.input_tokens": count,
    "gen_ai.conversation.id": maybe(word),
    "input.value": maybe(fc.oneof(word, fc.record({ word }))),
  }).map(agent),
  word.map((name) => tool(name)),
  fc.record({ "eval.score": maybe(fc.nat(3)) }),
);

/** Few distinct times and texts, so that nearly every comparison is a tie. */
const trace = fc.array(
  fc.record({
    values,
    session: maybe(word),
    parent: fc.constantFrom(undefined, "p", "s0", "s1", "s2"),
    start: fc.nat(2),
    length: fc.nat(2),
    error: fc.option(word, { nil: undefined, freq: 2 }),
    experiment: maybe(word),
    sent: fc.constantFrom([false], [false], [true], [true, false]),
  }),
  { minLength: 1, maxLength: 10 },
).map((sketches) =>
  sketches.flatMap(({ values, session, parent, start, length, error, experiment, sent }, i) =>
    sent.map((open) =>
      span(`s${i}`, { ...values, "session.id": session }, {
        parent,
        open,
        at: [start, start + length],
        error: open ? undefined : error,
        resource: { experiment },
      })
    )
  )
);

function assertOrderIsIrrelevant(traces: fc.Arbitrary<Span[]>, numRuns: number) {
  const orders = traces.chain((spans) =>
    fc.tuple(fc.constant(spans), fc.shuffledSubarray(spans, { minLength: spans.length }))
  );
  const property = fc.property(orders, ([spans, shuffled]) => {
    assert.deepEqual(recordOf(shuffled), recordOf(spans));
  });
  fc.assert(property, { seed: 20260115, numRuns });
}

Deno.test("any order of spans gives the same summary", () => {
  assertOrderIsIrrelevant(trace, 3_000);
});

Deno.test("any order of recorded traces gives the same summary", () => {
  const files = ["nodestep/subagent.jsonl", "sdk/mastra.json", "sdk/langgraph-openinference.pb"];
  assertOrderIsIrrelevant(fc.constantFrom(...files.map((file) => readSample(file))), 60);
});

Deno.test("an announced run is running and uncounted until its finished span replaces it", () => {
  const values = { input: '"Hi"', thread_id: "th" };
  const open = span("run", graph(values), { open: true });
  const { status, input, thread, spanCount, labels } = summaryOf(open);
  assert.deepEqual([status, input, thread, spanCount, labels], ["running", "Hi", "th", 0, []]);
  const done = span("run", graph({ ...values, status: "completed" }));
  assert.deepEqual(recordOf([done, open]), recordOf([done]));
});

Deno.test("a graph's thread wins over the session around it", () => {
  const run = span("run", graph({ input: "1", thread_id: "th", "session.id": "th" }), {
    parent: "a",
  });
  const { thread, sessions } = recordOf([span("a", { "session.id": "s" }), run]);
  assert.deepEqual([thread, sessions], ["th", ["s"]]);
});

Deno.test("a summary is bounded for any trace", () => {
  const huge = (id: unknown) => `${id}${"注".repeat(20_000)}`;
  const resource = { "service.name": huge(1), experiment: huge(2), batch_id: huge(3) };
  const scores = Object.fromEntries([...Array(99).keys()].map((i) => [
    `eval.scorer.${huge(i)}.score`,
    1,
  ]));
  const spans = [...Array(100).keys()].flatMap((i) => {
    const sketch = { parent: "p", name: huge(i), error: huge(i), resource };
    const run = { input: huge(i), thread_id: huge(i), branch_id: huge(i), resume: huge(i) };
    return [
      span(`r${i}`, graph({ ...run, resuming: true }), sketch),
      span(`c${i}`, chat(1, 1, { ...asks(huge(i)), "gen_ai.request.model": huge(i) }), sketch),
      span(`t${i}`, tool(huge(i), { "session.id": huge(i), "eval.score": 1, ...scores }), sketch),
    ];
  });
  assert.ok(serialize(recordOf(spans)).length < 360_000);
  assert.equal(summaryOf(...spans).input?.length, 4_000);
});

Deno.test("no attribute value can make the reading of a trace throw", () => {
  const samples = ["sdk/mastra.json", "sdk/pydantic-ai.pb", "sdk/vercel-ai6.json"]
    .concat("sdk/openllmetry-flat.pb", "sdk/langgraph-openinference.pb", "nodestep/approval.jsonl")
    .flatMap((file) => readSample(file));
  const keys = [...new Set(samples.flatMap(({ attributes }) => [...attributes.keys()]))];
  const field = fc.constantFrom(
    ..."role type content parts messages kwargs args id lc text tool_calls data __proto__".split(
      " ",
    ),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, true, "user", "tool", "text", "image", "tool_call", "reasoning"),
      fc.array(tie("json"), { maxLength: 2 }),
      fc.dictionary(field, tie("json"), { maxKeys: 4 }),
    ),
  }));
  const deep = "[".repeat(50_000) + "]".repeat(50_000);
  const value = fc.oneof(
    { arbitrary: json.map((item) => JSON.stringify(item)), weight: 20 },
    { arbitrary: json, weight: 5 },
    fc.constantFrom(NaN, 2n ** 63n, new Uint8Array(2), "", deep),
  );
  const changes = fc.array(fc.tuple(fc.nat(), value), { maxLength: 6 });
  const property = fc.property(fc.constantFrom(...samples), changes, (sample, changed) => {
    const own = [...sample.attributes.keys()];
    const attributes = new Map(own.map((key) => [key, sample.attributes.get(key)!]));
    for (const [i, value] of changed) {
      attributes.set(own[i % 40] ?? keys[i % keys.length], value as never);
    }
    const spans = [{
      ...span("a", {}, { name: sample.name, dropped: changed.length % 2 }),
      attributes,
    }];
    assert.equal(summaryOf(...spans).spanCount, 1);
    JSON.stringify([spanDetail(spans[0]), traceAnswer(spans), findRun(spans), inferRun(spans)]);
  });
  fc.assert(property, { seed: 20260115, numRuns: 1_500 });
});
