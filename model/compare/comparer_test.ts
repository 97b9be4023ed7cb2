import assert from "node:assert/strict";
import * as fc from "fast-check";
import { agentRun, pages } from "../../tests/support/agent_runs.ts";
import { calling, compare } from "../../tests/support/comparisons.ts";
import { lazySpans } from "../../tests/support/lazy_spans.ts";
import { agent, asks, chat, node, span, tool } from "../../tests/support/model_spans.ts";
import { decoded } from "../../tests/support/spans.ts";
import { ValueReader } from "../span/value_reader.ts";
import { callTree } from "./calls.ts";
import { alignRuns } from "./compare.ts";
import { contentOf } from "./content.ts";
import { History } from "./history.ts";
import {
  earlierDoubtText,
  figureText,
  partialFiguresText,
  samenessText,
  verdictClause,
} from "./wording.ts";

const RESULT = "gen_ai.tool.call.result";
const ANSWER = { "gen_ai.output.messages": [{ role: "assistant", content: "Yes" }] };
const gives = (result: unknown, shortened = true, at = 0) =>
  span(
    `get${at}`,
    tool("get", { [RESULT]: result, "nodestep.truncated": shortened ? [RESULT] : undefined }),
    { at: [at, at + 1] },
  );

Deno.test("runs are not called the same when either side was shortened", async () => {
  const pairs = [
    [gives([8, 9]), gives([8, 9])],
    [gives([8, 9]), gives([7, 8, 9], false)],
    [gives({ page: "Long page" }, false), gives('{"page": "Lo')],
    [gives("Lo…[5 characters left out]…ge"), gives("Long page", false)],
  ];
  for (const [a, b] of pairs) {
    const comparison = await compare([a], [b]);
    assert.deepEqual([comparison.divergence, comparison.counts.same], [null, 0]);
    assert.match(samenessText(comparison), /may differ: 1 row could not be compared in full/);
    assert.equal(verdictClause(comparison.selected), "may differ in its result");
    assert.deepEqual(comparison.selected.sections.map(({ kind }) => kind), ["unknown"]);
  }
});

Deno.test("a difference in what is left of a value is found, at its true index", async () => {
  const marked = (last: number) => gives([0, "…[1989 items left out]…", last]);
  assert.deepEqual((await compare([marked(1)], [marked(2)])).places, ["result [1990]"]);
  assert.deepEqual((await compare([gives([7, 8, 9])], [gives([7, 0, 9])])).places, ["result [-2]"]);
  const later = await compare([gives([1]), gives("a", false, 5)], [
    gives([1]),
    gives("b", false, 5),
  ]);
  assert.equal(
    earlierDoubtText(later),
    "They may differ earlier: row 1 could not be compared in full.",
  );
});

Deno.test("a shortened prompt puts no doubt on its answer, and its messages keep their numbers", async () => {
  const key = "gen_ai.input.messages";
  const run = (last: string) => {
    const [first, latest] = ["Hi", last].map((content) => ({ role: "user", content }));
    return [
      span(
        "chat",
        chat(1, 1, {
          ...ANSWER,
          [key]: [first, "…[40 items left out]…", latest],
          "nodestep.truncated": [key],
        }),
      ),
    ];
  };
  assert.deepEqual((await compare(run("a"), run("a"))).selected.doubts, { prompt: "shortened" });
  assert.deepEqual((await compare(run("a"), run("b"))).places, ["prompt message 42 (user)"]);
});

Deno.test("what a sender hid is not called the same", async () => {
  const run = calling(["sign_in", { password: "[REDACTED]" }, "ok"]);
  assert.deepEqual((await compare(run, run)).selected.doubts, { arguments: "masked" });
  const hidden = [span("chat", chat(1, 1, { ...asks("__REDACTED__"), ...ANSWER }))];
  assert.deepEqual((await compare(hidden, hidden)).selected.doubts, { prompt: "masked" });
});

Deno.test("a partial amount yields no change", async () => {
  const run = (second: number | undefined, open = false) => [
    span("root", agent(), { at: [0, 9], open }),
    span("a", chat(100, 10), { parent: "root", at: [1, 2] }),
    span("b", chat(second, second), { parent: "root", at: [3, 4] }),
  ];
  const partial = await compare(run(500), run(undefined));
  assert.deepEqual(partial.changes, {
    durationMs: 0,
    inputTokens: null,
    outputTokens: null,
    cost: null,
  });
  assert.deepEqual([figureText(partial.a, "inputTokens"), figureText(partial.b, "inputTokens")], [
    "600",
    "≥ 100",
  ]);
  const going = await compare(run(500), run(400, true));
  assert.deepEqual(Object.values(going.changes), [null, null, null, null]);
  assert.match(partialFiguresText(going)!, /still going/);
});

Deno.test("an edit of any old message in any prompt or state of a long conversation is found", async () => {
  const turn = fc.integer({ min: 1, max: 7 });
  await fc.assert(
    fc.asyncProperty(
      turn,
      fc.nat(),
      fc.constantFrom("state", "prompt", "flat"),
      async (editedTurn, any, form) => {
        const run = (isEdited: boolean) =>
          Array.from({ length: 8 }, (_, turn) => {
            const messages = Array.from({ length: 2 * turn + 1 }, (_, at) => ({
              role: at % 2 ? "assistant" : "user",
              content: `${isEdited && turn === editedTurn && at === any % (2 * turn + 1)} ${
                '"],\\ '.repeat(400)
              }`,
            }));
            const flat = messages.flatMap((message, at) =>
              Object.entries(message).map((
                [key, value],
              ) => [`llm.input_messages.${at}.message.${key}`, value])
            );
            const prompt = form === "flat"
              ? Object.fromEntries(flat)
              : { "gen_ai.input.messages": messages };
            const values = form === "state"
              ? node("think", turn, { "state.before": { turn, messages, done: [] }, update: {} })
              : chat(1, 1, { ...ANSWER, ...prompt });
            return span(`${turn}`, values, { at: [10 * turn, 10 * turn + 5] });
          });
        assert.equal((await compare(run(false), run(true))).divergence, editedTurn + 1);
      },
    ),
    { numRuns: 60 },
  );
});

Deno.test("a prompt is read without the messages that the one before it had", async () => {
  const turns = pages(20, (page) => `${page} `.repeat(2000));
  const calls = await callTree(
    decoded(agentRun(1, { turns, history: Infinity })),
    new ValueReader(),
  );
  const history = new History();
  const lengths = calls.filter(({ type }) => type === "model").map((whole) => {
    const { call, remember } = history.abridge(whole);
    const { length } = contentOf(call, "prompt")!.messages!;
    remember();
    return length;
  });
  assert.deepEqual(lengths.slice(2), Array(19).fill(3));
});

Deno.test("aligning two long conversations keeps few of their values loaded", async () => {
  const turns = pages(70, (page) => `${page} `.repeat(2000));
  const [a, b] = [1, 2].map((trace) =>
    lazySpans(decoded(agentRun(trace, { turns, history: Infinity })))
  );
  using reader = new ValueReader();
  assert.equal((await alignRuns(a.spans, b.spans, reader)).divergence, null);
  assert.ok(a.usage.peakBytes + b.usage.peakBytes < 12e6);
});
