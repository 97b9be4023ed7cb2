import assert from "node:assert/strict";
import { agent, chat, marked, span, summaryOf, tool } from "../../tests/support/model_spans.ts";
import { readSample } from "../../tests/support/samples.ts";
import { spanBrief } from "../reading/span_view.ts";
import { inferRun } from "../run/inferred_run.ts";

const root = span("root", agent(), { at: [0, 100] });
const model = (name) => ({ "gen_ai.request.model": name });
const call = (id, parent, values, more = {}) => span(id, values, { parent, at: [10, 20], ...more });

function counted(...spans) {
  const { modelCalls, inputTokens } = summaryOf(root, ...spans);
  const briefs = marked([root, ...spans]).map(spanBrief);
  assert.equal(briefs.reduce((sum, brief) => sum + brief.inputTokens, 0), inputTokens ?? 0);
  return [
    modelCalls,
    inputTokens,
    briefs.filter(({ repeats }) => repeats).map(({ spanId }) => spanId).join(),
  ];
}

Deno.test("a call that Google ADK records in nested spans counts once", () => {
  const { modelCalls, inputTokens, outputTokens } = summaryOf(
    ...readSample("reports/adk-nested-calls.json"),
  );
  assert.deepEqual([modelCalls, inputTokens, outputTokens], [1, 1000, 100]);
});

Deno.test("a call that three nested spans record counts once, and is one step", () => {
  const spans = [
    call("a", "root", chat(100, 10)),
    call("http", "a", {}),
    call("b", "http", chat(100, 10)),
    call("c", "b", chat(100, 10)),
  ];
  assert.deepEqual(counted(...spans), [1, 100, "b,c"]);
  assert.deepEqual(inferRun(marked([root, ...spans])).steps.map((step) => step.spanId), ["a"]);
});

Deno.test("a call has the tokens and the price of whichever of its records knows them", () => {
  const spans = [
    call("a", "root", chat(undefined, undefined, model("smart"))),
    call("b", "a", chat(100, 10)),
  ];
  assert.deepEqual(counted(...spans), [1, 100, "b"]);
  assert.deepEqual([summaryOf(root, ...spans).cost, summaryOf(root, ...spans).costPartial], [
    0.000021,
    false,
  ]);
  assert.equal(
    summaryOf(root, call("a", "root", chat(100, 10, model("smart"))), spans[1]).cost,
    0.000021,
  );
});

Deno.test("a span around several requests is their total, and one around retries is the call", () => {
  const later = { at: [21, 30] };
  assert.deepEqual(
    counted(
      call("a", "root", chat(30, 3)),
      call("b", "a", chat(10, 1)),
      call("c", "a", chat(20, 2), later),
    ),
    [2, 30, "a"],
  );
  assert.deepEqual(
    counted(
      call("a", "root", chat(20, 2)),
      call("b", "a", chat(), { error: "timeout" }),
      call("c", "a", chat(20, 2), later),
    ),
    [1, 20, "b,c"],
  );
});

Deno.test("calls that a leaked context puts each inside the one before all count", () => {
  const chain = Array.from(
    { length: 60 },
    (_, at) =>
      call(`c${at}`, at > 0 ? `c${at - 1}` : "root", chat(100 + at, 10 + at % 7), {
        at: [10 * at, 10 * at + 9],
      }),
  );
  assert.deepEqual(counted(...chain), [60, 7770, ""]);
  const next = call("b", "a", chat(200, 10), { at: [30, 40] });
  assert.deepEqual(counted(call("a", "root", chat(100, 10)), next), [2, 300, ""]);
});

Deno.test("a call in a tool or a sub-agent, or to another model, is a call of its own", () => {
  const outer = call("a", "root", chat(100, 10));
  assert.deepEqual(counted(outer, call("t", "a", tool("ask")), call("b", "t", chat(100, 10))), [
    2,
    200,
    "",
  ]);
  assert.deepEqual(counted(outer, call("s", "a", agent()), call("b", "s", chat(100, 10))), [
    2,
    200,
    "",
  ]);
  assert.deepEqual(counted(outer, call("b", "a", chat(7, 0, model("text-embedding-3-small")))), [
    2,
    107,
    "",
  ]);
});

Deno.test("two instrumentations' records side by side are one call, and parallel calls are not", () => {
  const both = (
    id,
    at,
  ) => [
    call(`${id}1`, "root", chat(100, 10), { scope: "one", at }),
    call(`${id}2`, "root", chat(100, 10), { scope: "two", at }),
  ];
  assert.deepEqual(
    counted(...both("a", [10, 20]), ...both("b", [10, 20]), ...both("c", [30, 40])),
    [3, 300, "a2,b2,c2"],
  );
  assert.deepEqual(counted(call("a", "root", chat(100, 10)), call("b", "root", chat(100, 10))), [
    2,
    200,
    "",
  ]);
  // Only the second call went through the client that traces itself.
  const direct = call("d", "root", chat(100, 10), { scope: "two", at: [50, 60] });
  assert.deepEqual(counted(...both("a", [10, 20]), direct), [2, 200, "a2"]);
});

const EARLY = { at: [10, 12] }, MIDDLE = { at: [13, 15] }, LATE = { at: [16, 20] };
const NAMED = { name: "chat" };
const response = (id) => ({ "gen_ai.response.id": id });

Deno.test("an outer span under another name adds nothing to the calls whose tokens it states", () => {
  const inner = [call("b", "a", chat(200, 20), EARLY), call("c", "a", chat(100, 10), LATE)];
  assert.deepEqual(counted(call("a", "root", chat(300, 30, model("smart"))), ...inner), [
    2,
    300,
    "a",
  ]);
  const other = call("b", "a", chat(200, 20, model("claude-sonnet-4-5")), EARLY);
  assert.deepEqual(counted(call("a", "root", chat(300, 30)), other, inner[1]), [2, 300, "a"]);
  for (const usage of [[100, 10], [1100], [0, 0]]) {
    const alias = call("a", "root", chat(usage[0], usage[1], model("production")));
    assert.deepEqual(counted(alias, call("b", "a", chat(1100, 10))), [1, 1100, "b"], `${usage}`);
  }
  const answered = (id, parent, usage, name) =>
    call(id, parent, chat(...usage, { ...model(name), ...response("msg_1") }));
  assert.deepEqual(
    counted(answered("a", "root", [9, 5], "production"), answered("b", "a", [100, 10], "gpt-4o")),
    [1, 100, "b"],
  );
});

Deno.test("of two records of a call, the one that includes the cached tokens counts", () => {
  for (const [outer, inner] of [[100, 1100], [1100, 100]]) {
    assert.deepEqual(counted(call("a", "root", chat(outer, 10)), call("b", "a", chat(inner, 10))), [
      1,
      1100,
      "b",
    ]);
  }
});

Deno.test("requests without usage inside one span each count, and its total is kept", () => {
  const silent = (id, time) => call(id, "a", chat(), { ...time, ...NAMED });
  const stated = call("d", "a", chat(100, 10), { ...LATE, ...NAMED });
  const total = call("a", "root", chat(600, 60));
  assert.deepEqual(counted(total, silent("b", EARLY), stated), [2, 600, "a"]);
  const { cost, costPartial } = summaryOf(root, total, silent("b", EARLY), stated);
  assert.deepEqual([cost, costPartial], [summaryOf(root, total).cost, false]);
  assert.deepEqual(counted(total, silent("b", EARLY), silent("c", MIDDLE)), [1, 600, "b,c"]);
  assert.deepEqual(counted(total, silent("b", EARLY), silent("c", MIDDLE), stated), [
    2,
    600,
    "a,c",
  ]);
  assert.deepEqual(
    counted(call("a", "root", chat()), silent("b", EARLY), silent("c", MIDDLE)),
    [2, null, "a"],
  );
  // This span states only its last request's tokens, so the first one's are unknown.
  const last = summaryOf(root, call("a", "root", chat(100, 10)), silent("b", EARLY), stated);
  assert.deepEqual([last.modelCalls, last.inputTokens, last.tokensPartial], [2, 100, true]);
  const phase = call("b", "a", chat(), { ...EARLY, name: "prepare" });
  assert.deepEqual(counted(call("a", "root", chat()), phase, stated), [1, 100, "b,d"]);
});

Deno.test("a call that falls back to another model has that model's price", () => {
  const fallback = chat(100, 10, model("claude-sonnet-4-5"));
  const { modelCalls, models, cost } = summaryOf(
    root,
    call("a", "root", chat(100, 10)),
    call("b", "a", chat(), { ...EARLY, error: "429 Too Many Requests" }),
    call("c", "a", fallback, LATE),
  );
  assert.deepEqual([modelCalls, models.length, cost], [1, 1, 0.00045]);
  const unpriced = summaryOf(
    root,
    call("a", "root", chat(100, 10)),
    call("b", "a", chat(), { ...EARLY, error: "429 Too Many Requests" }),
    call("c", "a", chat(undefined, undefined, model("claude-sonnet-4-5")), LATE),
  );
  assert.deepEqual([unpriced.inputTokens, unpriced.cost], [100, null]);
});

Deno.test("a retry is one call, whatever the failed attempt states and the response names", () => {
  const failed = (values) => call("b", "a", values, { ...EARLY, error: "Request timed out" });
  for (const [asked, answered] of [["gpt-4", "gpt-4-0613"], ["production", "gpt-4o"]]) {
    const done = chat(100, 10, { ...model(asked), "gen_ai.response.model": answered });
    for (const tokens of [undefined, 0]) {
      for (const outer of [call("a", "root", done), call("a", "root", chat(), { open: true })]) {
        const spans = [
          outer,
          failed(chat(tokens, tokens, model(asked))),
          call("c", "a", done, LATE),
        ];
        const { modelCalls, inputTokens, tokensPartial } = summaryOf(root, ...spans);
        assert.deepEqual([modelCalls, inputTokens, tokensPartial], [1, 100, false]);
      }
    }
  }
});

Deno.test("a guardrail's call is its own, though its short answer is as long as the outer one", () => {
  const guard = call("b", "a", chat(300, 2, model("llama-guard-3")));
  assert.deepEqual(counted(call("a", "root", chat(2000, 2)), guard), [2, 2300, ""]);
});

Deno.test("an embedding inside a call without usage does not take its place", () => {
  const { modelCalls, models, costPartial } = summaryOf(
    root,
    call("a", "root", chat()),
    call("b", "a", chat(8, 0, model("text-embedding-3-small"))),
  );
  assert.deepEqual([modelCalls, models.length, costPartial], [2, 2, true]);
  const wrapper = call("a", "root", { "gen_ai.operation.name": "embeddings" });
  const request = call("b", "a", chat(8, 0, model("text-embedding-3-small")));
  assert.deepEqual(counted(wrapper, request), [1, 8, "b"]);
  const named = call("b", "a", chat(100, 10), { name: "chat embedded-support" });
  assert.deepEqual(counted(call("a", "root", chat()), named), [1, 100, "b"]);
});

Deno.test("a finished call counts although the span around it never ends", () => {
  const announced = call("a", "root", chat(), { open: true });
  assert.deepEqual(counted(announced, call("b", "a", chat(100, 10))), [1, 100, "a"]);
});

Deno.test("concurrent calls of two instrumentations are apart if their responses or tools are", () => {
  const two = { scope: "two" };
  const side = (first, second) =>
    counted(
      call("a", "root", chat(100, 10, response(first))),
      call("b", "root", chat(100, 50, response(second)), two),
    )[0];
  assert.deepEqual([side("chatcmpl-1", "chatcmpl-2"), side("chatcmpl-1", "chatcmpl-1")], [2, 1]);
  assert.equal(side("lc_run--5f1c", "chatcmpl-1"), 1);
  assert.equal(side(crypto.randomUUID(), crypto.randomUUID()), 1);
  const named = (id, name, more) =>
    call(id, "root", chat(100, 10, { ...model(name), ...response("chatcmpl-1") }), more);
  assert.deepEqual(counted(named("a", "production"), named("b", "gpt-4o", two)), [1, 100, "b"]);

  const inTools = (more) =>
    counted(
      call("x", "root", tool("classify")),
      call("y", "root", tool("classify"), more),
      call("a", "x", chat(100, 1)),
      call("b", "y", chat(5000, 1), two),
    ).slice(0, 2);
  assert.deepEqual([inTools({}), inTools(two)], [[2, 5100], [1, 5000]]);

  const stream = call("a", "root", chat(), { at: [0, 90] });
  for (const parent of ["root", "a"]) {
    const meanwhile = [call("t", parent, tool("ask")), call("b", "t", chat(500, 50), two)];
    assert.deepEqual(counted(stream, ...meanwhile), [2, 500, ""]);
  }
  // A tool's span that is not made current leaves the client's record outside it.
  assert.deepEqual(
    counted(
      call("t", "root", tool("ask")),
      call("a", "t", chat()),
      call("b", "root", chat(500, 50), two),
    ).slice(0, 2),
    [1, 500],
  );
});

Deno.test("a tool call that two instrumentations record is one, and a tool that calls itself is two", () => {
  const repeats = (scope) =>
    counted(call("a", "root", tool("find")), call("b", "a", tool("find"), { scope }))[2];
  assert.deepEqual([repeats("other"), repeats("")], ["b", ""]);
});

Deno.test("a refused call costs nothing, and one that broke off has an unknown cost", () => {
  const isPartial = (error) => {
    const { costPartial, tokensPartial, modelCalls } = summaryOf(
      root,
      call("a", "root", chat(), { error }),
      call("b", "root", chat(100, 10)),
    );
    assert.deepEqual([modelCalls, tokensPartial], [2, costPartial]);
    return costPartial;
  };
  const refusals = [
    "429 Too Many Requests",
    "Error code: 429 - {'error': {}}",
    "RateLimitError: slow down",
    "401 Incorrect API key",
    "HTTP 503",
  ];
  assert.deepEqual(refusals.filter(isPartial), []);
  const unknown = [
    "Request timed out.",
    "timeout of 400 ms exceeded",
    "500 Internal Server Error",
    "terminated",
  ];
  assert.deepEqual(unknown.filter(isPartial), unknown);
});

Deno.test("a finished span replaces its announcement, even one with an earlier start or no parent", () => {
  const done = span("run", agent(), { parent: "http", at: [5, 9] });
  assert.equal(
    summaryOf(span("run", agent(), { open: true, at: [1, 1] }), done, span("http")).status,
    "completed",
  );
});

Deno.test("each call of a deep recursion counts once, when two spans record it", () => {
  const spans = Array.from({ length: 4000 }, (_, at) => {
    const values = tool("descend", { "gen_ai.tool.call.id": `call ${at >> 1}` });
    return call(`${at}`, at === 0 ? "root" : `${at - 1}`, values);
  });
  assert.deepEqual(
    counted(...spans)[2].split(","),
    spans.map(({ spanId }) => spanId).filter((id) => id % 2),
  );
});
