import { EmbeddingSimilarity, ExactMatch, Factuality, JSONDiff, Levenshtein } from "autoevals";
import assert from "node:assert/strict";
import OpenAI from "openai";
import { instrument, withSpan } from "../../mod.ts";
import { evaluate, RegressionError, rerun } from "../../testing.ts";
import { receiver, spansIn } from "../library/support.ts";
import { tempFolder } from "../support/server.ts";
import { echo, numbered, startViewer } from "./support.ts";

const rejection = (promise) => promise.then(() => assert.fail("It resolved."), (error) => error);

/** Answers as OpenAI does: a judge with a choice by what it is shown, and any other with a text. */
function model() {
  return receiver(({ path, text }) => {
    const { model } = JSON.parse(text);
    if (path.endsWith("embeddings")) {
      const embedding = new Uint8Array(new Float32Array([1, 0]).buffer).toBase64();
      return Response.json({
        model,
        data: [{ index: 0, embedding }],
        usage: { prompt_tokens: 7, total_tokens: 7 },
      });
    }
    const choice = JSON.stringify({
      reasons: "They were compared.",
      choice: /Lyon/.test(text) ? "D" : "C",
    });
    if (path.endsWith("responses")) {
      const call = {
        type: "function_call",
        call_id: "c",
        name: "select_choice",
        arguments: choice,
      };
      const usage = { input_tokens: 5000, output_tokens: 10 };
      return Response.json({
        id: "resp_1",
        object: "response",
        model,
        status: "completed",
        output: [call],
        usage,
      });
    }
    const choices = [{
      index: 0,
      message: { role: "assistant", content: "Paris" },
      finish_reason: "stop",
    }];
    return Response.json({
      id: "chatcmpl-1",
      model,
      choices,
      usage: { prompt_tokens: 100, completion_tokens: 10 },
    });
  });
}

/** Every client is given the mock's address, so none can reach a provider. */
function capitals({ url }) {
  const client = instrument(new OpenAI({ baseURL: url, apiKey: "none" }));
  const atMock = { openAiBaseUrl: url, openAiApiKey: "none" };
  return {
    name: "capitals",
    data: [{ id: "fr", input: "France?", expected: "Paris" }, {
      id: "odd",
      input: "Rhône?",
      expected: "Lyon",
    }],
    task: async ({ input }) =>
      (await client.chat.completions.create({
        model: "gpt-4o-mini",
        messages: [{ role: "user", content: input }],
      }))
        .choices[0].message.content,
    scorers: {
      exact: ExactMatch,
      near: Levenshtein,
      json: JSONDiff,
      facts: Factuality.partial(atMock),
      traced: Factuality.partial({ client }),
      alike: EmbeddingSimilarity.partial(atMock),
    },
    quiet: true,
  };
}

const JUDGED_SCORES = { exact: 0.5, near: 0.5, json: 0.5, facts: 0.5, traced: 0.5 };

Deno.test("with no server, cases run a few at a time and keep their order", async () => {
  let [running, most] = [0, 0];
  const task = async ({ input }, { repeat }) => {
    most = Math.max(most, ++running);
    for (let turn = 0; turn < 20 - input; turn++) await null;
    running--;
    return repeat === 1 ? input : 0;
  };
  const scorers = [function exact({ output, expected }) {
    return { score: output === expected };
  }, function size({ input }) {
    return input;
  }];
  const { cases, scores, errors } = await evaluate(
    echo("x", [], { task, scorers, repeats: 2, concurrency: 3 }),
  );
  assert.deepEqual([most, scores, errors], [3, { exact: 0.5, size: 5.5 }, 0]);
  assert.deepEqual(cases.slice(0, 3).map(({ id, repeat, passed }) => [id, repeat, passed]), [
    ["c1", 1, true],
    ["c1", 2, false],
    ["c2", 1, true],
  ]);
});

Deno.test("what throws, hangs or gives no number is reported, and is not taken for zero", async () => {
  let signalled;
  const task = ({ input }, { signal }) => {
    if (input === 1) throw new RangeError("No order");
    return input === 2 ? new Promise(() => signalled = signal) : input;
  };
  const odd = ({ output }) =>
    output === 3 ? Promise.reject("down") : { 4: NaN, 5: "high", 6: {}, 7: null, 8: 1 }[output];
  const { cases, scores, errors } = await evaluate(
    echo("x", [], { data: numbered(9), task, scorers: { odd, one: () => 1 }, timeoutMs: 50 }),
  );
  assert.deepEqual([scores, errors, signalled.aborted], [{ odd: 1, one: 1 }, 7, true]);
  assert.deepEqual(
    cases.map(({ error, scorerErrors }) =>
      (error ?? scorerErrors.odd)?.replace(/A score.*not /, "")
    ),
    [
      "RangeError: No order",
      "TimeoutError: No result within 50 ms",
      "Error: down",
      "TypeError: NaN",
      'TypeError: "high"',
      "TypeError: undefined",
      undefined,
      undefined,
      "TypeError: undefined",
    ],
  );
  assert.deepEqual(cases.map(({ passed }) => passed), [
    false,
    false,
    null,
    null,
    null,
    null,
    true,
    true,
    null,
  ]);
});

Deno.test("bad options are refused before any case runs", async () => {
  const task = () => assert.fail("It ran.");
  for (
    const [options, cause] of [
      [{ data: [] }, /no cases/],
      [{ data: [{ question: "?" }] }, /case 1 has no input/],
      [{ data: [{ id: 1, input: 1 }, { id: "1", input: 2 }] }, /two cases have the id "1"/],
      [{ data: "nowhere.csv" }, /nowhere.csv: there is no such file/],
      [{ scorers: [() => 1] }, /a name of its own/],
      [{ scores: {} }, /Use scorers/],
      [{ repeats: 0 }, /repeats must be/],
      [{ threshold: { exakt: 1 } }, /no such scorer/],
      [{ baseline: "nowhere.json" }, /baseline nowhere.json: there is no such file/],
      [{ baseline: "main" }, /read from a server, and there is none/],
      [{ baseline: { name: "old", cases: [] } }, /Cannot compare with old/],
    ]
  ) await assert.rejects(evaluate(echo("x", [], { task, ...options })), cause);
});

Deno.test("a baseline gives the broken and fixed cases, and the paired interval", async () => {
  const baseline = await evaluate(echo("old", [1, 2]));
  const error = await rejection(evaluate(echo("new", [2, 3, 4, 5], { baseline })));
  assert.ok(error instanceof RegressionError);
  assert.match(
    error.message,
    /^new is a regression from old: 3 cases broke\.\nBroken: c3, c4, c5\nFixed: c1$/,
  );
  // The differences are 1, −1, −1, −1 and six zeros: −0.2 ± 2.262 × 0.2.
  const [{ difference, interval, verdict }] = error.result.baseline.differences;
  assert.deepEqual([difference, interval.map((end) => end.toFixed(3)), verdict], [-0.2, [
    "-0.652",
    "0.252",
  ], "unclear"]);

  await evaluate(echo("new", [2, 3, 4, 5], { baseline, failOn: "worse" }));
  await assert.rejects(
    evaluate(echo("new", [1, 2, 3, 4, 5, 6, 7], { baseline, failOn: "worse" })),
    /exact changed by −0.5 \(95% interval −0.88 to −0.12, 10 cases\)/,
  );
  assert.deepEqual(
    (await evaluate(echo("new", [3], { baseline, failOn: "never" }))).baseline.broken,
    ["c3"],
  );
  assert.deepEqual((await evaluate(echo("new", [], { baseline }))).baseline.fixed, ["c1", "c2"]);
});

Deno.test("a regression is not hidden by a task or a judge that fails, or by another scorer", async () => {
  const { exact } = echo().scorers;
  const strict = () => false;
  const down = () => Promise.reject(new Error("down"));
  const baseline = await evaluate(echo("old", [], { scorers: { exact, strict } }));
  for (
    const [options, cause] of [
      [{ task: down, failOn: "worse" }, /the task now throws on 10 cases/],
      [{ task: down }, /10 cases broke/],
      [{ scorers: { exact: down, strict } }, /10 cases could not be scored/],
      [{ task: ({ input }) => input % 10, scorers: { exact, strict } }, /1 case broke/],
    ]
  ) await assert.rejects(evaluate(echo("new", [], { baseline, ...options })), cause);

  const plain = await evaluate(echo("old"));
  await evaluate(
    echo("a new scorer breaks nothing", [], { baseline: plain, scorers: { exact, strict } }),
  );
  const flaky = ({ input }, { repeat }) => input === 1 && repeat === 2 ? 0 : input;
  await evaluate(echo("nor does one bad repeat", [], { baseline: plain, task: flaky, repeats: 3 }));
});

Deno.test("a saved result is the next baseline, holds no secret, and is not replaced by a regression", async () => {
  using folder = tempFolder();
  const file = `${folder.path}/results/main.json`;
  const data = [{ input: 1, expected: 1 }, { input: { apiKey: "hunter2-hunter2" } }, {
    input: 2,
    expected: 2,
  }];
  const run = (wrong, data) => evaluate(echo("main", wrong, { data, baseline: file, save: file }));
  assert.equal((await run([], data)).baseline, null);
  const saved = Deno.readTextFileSync(file);
  assert.doesNotMatch(saved, /hunter2/);
  // Cases without ids are paired by their inputs, in any order.
  await assert.rejects(run([2], data.toReversed()), /1 case broke/);
  assert.equal(Deno.readTextFileSync(file), saved);
});

Deno.test("an experiment on the server is a baseline, by the repeats of its latest evaluation", async () => {
  await using viewer = await startViewer();
  await evaluate(echo("main", [5, 6, 7]));
  const saved = await evaluate(
    echo("main", [], {
      repeats: 2,
      task: ({ input }, { repeat }) => input === 1 || input === 2 && repeat === 1 ? 0 : input,
    }),
  );
  const next = (baseline) => evaluate(echo("next", [2, 5], { baseline, failOn: "never" }));
  const { baseline, url } = await next("main");
  assert.deepEqual([baseline.broken, baseline.fixed, url], [
    ["c5"],
    ["c1"],
    `${viewer.url}/experiments?a=main&b=next`,
  ]);
  assert.deepEqual((await next(saved)).baseline, baseline);

  const ids = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await viewer.json(
      `/api/v1/experiments?a=main&b=next&cases&limit=4&cursor=${cursor}`,
    );
    assert.deepEqual(page.differences, baseline.differences);
    ids.push(...page.rows.map(({ id }) => id));
    cursor = page.cursor;
  }
  assert.equal(ids.join(), "c5,c1,c2,c3,c4,c6,c7,c8,c9,c10");
  await assert.rejects(next("mian"), /There is no experiment "mian"/);
});

Deno.test("many repeats of one broken case are not taken for many broken cases", async () => {
  await using viewer = await startViewer();
  const options = { repeats: 10, scorers: { passed: echo().scorers.exact } };
  await evaluate(echo("old", [], options));
  await evaluate(echo("new", [1], options));
  const { changes } = await viewer.json("/api/v1/experiments?a=old&b=new");
  assert.deepEqual([changes.passRate, changes.scorers], ["unclear", [{
    name: "passed",
    verdict: "unclear",
  }]]);
  const { cases, skipped } = await viewer.json("/api/v1/cases?q=eval:failed");
  assert.deepEqual([cases.map(({ id, expected }) => [id, expected]), skipped.length], [[[
    "c1",
    "1",
  ]], 9]);
});

Deno.test("the scorers of autoevals work as they are, and their calls do not count as the task's", async () => {
  await using viewer = await startViewer();
  await using mock = model();
  const options = capitals(mock);
  // Each case is a trace of its own, even inside a span.
  const { scores, cases } = await withSpan(
    "test",
    { tracerProvider: viewer.tracerProvider },
    () => evaluate(options),
  );
  assert.deepEqual(cases.map(({ error, scorerErrors }) => [error, scorerErrors]), [[null, {}], [
    null,
    {},
  ]]);
  assert.deepEqual(scores, { ...JUDGED_SCORES, alike: 1 });

  const [failed] = await viewer.find("experiment:capitals eval:failed");
  assert.partialDeepStrictEqual(failed, {
    traceId: cases[1].traceId,
    input: "Rhône?",
    status: "completed",
    modelCalls: 1,
    scores: { facts: 0, alike: 1, passed: 0 },
  });
  assert.equal((await viewer.find("experiment:capitals")).length, 2);
  assert.deepEqual([failed.answer, failed.inputTokens], ["Paris", 100]);
  const spans = spansIn(await viewer.json(`/api/v1/export?trace=${failed.traceId}`));
  const inputs = spans.map(({ attributes }) =>
    Number(attributes["gen_ai.usage.input_tokens"] ?? 0)
  );
  assert.deepEqual([inputs.reduce((a, b) => a + b), failed.spanCount], [10_114, spans.length]);
  const { groups } = await viewer.json("/api/v1/stats?by=model");
  assert.deepEqual(groups.map(({ key, count }) => [key, count]), [["gpt-4o-mini", 2]]);
  const { experiments: [{ runs, tokens, evaluation }] } = await viewer.json("/api/v1/experiments");
  assert.deepEqual([runs, tokens.total, evaluation.count, evaluation.passRate], [2, 220, 2, 0.5]);
});

Deno.test("a scorer that throws does not fail the run that it scores", async () => {
  await using viewer = await startViewer();
  const scorers = { down: () => Promise.reject(new Error("down")) };
  await evaluate(echo("x", [], { data: numbered(1), scorers }));
  assert.deepEqual(
    (await viewer.find("")).map(({ status, errorCount, answer }) => [status, errorCount, answer]),
    [["completed", 0, "1"]],
  );
});

Deno.test("a judge of autoevals reaches Braintrust's gateway only if the user chose it", async () => {
  await using mock = model();
  const { fetch } = globalThis;
  /** The hosts that a judge asks for under some variables. The mock answers for all of them. */
  async function hostsUnder(variables, options = {}) {
    const hosts = [];
    const names = ["OPENAI_API_KEY", "OPENAI_BASE_URL", "BRAINTRUST_API_KEY"];
    const before = names.map((name) => Deno.env.get(name));
    const setAll = (values) =>
      names.forEach((name, at) =>
        values[at] ? Deno.env.set(name, values[at]) : Deno.env.delete(name)
      );
    setAll(names.map((name) => variables[name]));
    globalThis.fetch = (url, init) => {
      const { host, pathname } = new URL(url);
      hosts.push(host + pathname);
      return fetch(mock.url + pathname, init);
    };
    try {
      const scorers = { facts: Factuality.partial(options) };
      const { cases } = await evaluate(echo("x", [], { data: numbered(1), scorers }));
      return [...hosts, cases[0].scorerErrors.facts ?? cases[0].scores.facts].join(" ");
    } finally {
      globalThis.fetch = fetch;
      setAll(before);
    }
  }
  const OPENAI_API_KEY = "sk-own";
  const atGateway = "gateway.braintrust.dev/responses 1";
  assert.equal(await hostsUnder({ OPENAI_API_KEY }), "api.openai.com/v1/responses 1");
  assert.match(await hostsUnder({}, { openAiApiKey: "sk-own" }), /^\w+: 400 .*OPENAI_BASE_URL/);
  assert.equal(await hostsUnder({ OPENAI_API_KEY, BRAINTRUST_API_KEY: "bt" }), atGateway);
  const OPENAI_BASE_URL = "https://gateway.braintrust.dev";
  assert.equal(await hostsUnder({ OPENAI_API_KEY, OPENAI_BASE_URL }), atGateway);
});

Deno.test("inside rerun, the task and the judges are answered from the recording", async () => {
  using folder = tempFolder();
  await using mock = model();
  const options = capitals(mock);
  // A recording does not keep the vectors of embeddings.
  delete options.scorers.alike;
  const file = `${folder.path}/capitals.jsonl`;
  {
    await using viewer = await startViewer();
    await evaluate(options);
    Deno.writeTextFileSync(file, await (await fetch(`${viewer.url}/api/v1/export`)).text());
  }
  const calls = mock.requests.length;
  assert.deepEqual((await rerun(file, () => evaluate(options))).scores, JUDGED_SCORES);
  const data = [{ input: "Spain?", expected: "Madrid" }];
  await assert.rejects(rerun(file, () => evaluate({ ...options, data })), {
    name: "DivergenceError",
  });
  assert.equal(mock.requests.length, calls);
});
