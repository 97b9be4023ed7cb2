import { ChatOpenAI } from "@langchain/openai";
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { instrument, withSpan } from "../../mod.ts";
import { REPLAYED } from "../../model/conventions/rerun.ts";
import { bareSpan } from "../../model/share/bare_span.ts";
import { overlay } from "../../model/span/span.ts";
import { spansInFiles } from "../../server/files/spans_in_files.ts";
import { rerun } from "../../testing.ts";
import { GPT, provider, TOKENS } from "../library/providers.ts";
import { ROOT, runDeno } from "../library/support.ts";
import { chat, span, summaryOf } from "../support/model_spans.ts";
import { startServer } from "../support/server.ts";
import { collect, recordingFolder } from "./support.ts";

/** The list price of one answer of the mock provider. */
const PRICE = 0.000215;
const QUESTIONS = ["One?", "Two?"];
const bodyOf = (content) => ({ model: GPT, messages: [{ role: "user", content }] });
const figures = ({ inputTokens, cost, costUpperBound }) => [inputTokens, cost, costUpperBound];
const spansIn = (file) => spansInFiles([() => Readable.from([Deno.readFileSync(file)])]);
const shared = (spans) =>
  spans.map((one) => overlay(one, { attributes: new Map(bareSpan(one).attributes) }));

Deno.test("a rerun costs only what its live calls cost, in a shared file too", async () => {
  using recordings = recordingFolder();
  await using api = provider();
  const { options } = recordings;
  const [traced, bare] = [instrument(api.openai(), options), api.openai()];
  const { apiKey, baseURL } = api.options;
  const model = instrument(
    new ChatOpenAI({ model: GPT, apiKey, configuration: { baseURL } }),
    options,
  );
  const client = (text) => traced.chat.completions.create(bodyOf(text));
  const invoke = (text) => model.invoke(text);
  const work = (text) =>
    withSpan(
      "ask",
      { kind: "LLM", model: GPT, input: text, ...options },
      () => bare.chat.completions.create(bodyOf(text)),
    );
  const agent = (ask) => () =>
    withSpan("agent", { kind: "AGENT", ...options }, async () => {
      for (const text of QUESTIONS) await ask(text);
    });
  for (
    const [name, recorded, again = recorded] of [
      ["client", client],
      ["fetch", client, (text) => api.openai().chat.completions.create(bodyOf(text))],
      ["invoke", invoke],
      ["stream", (text) => collect(model.stream(text))],
      ["withSpan", work],
    ]
  ) {
    const { file } = await recordings.record(agent(recorded));
    for (const [liveFrom, cost] of [[undefined, 0], [2, PRICE]]) {
      const run = await recordings.record(() => rerun(file, agent(again), { liveFrom }));
      assert.ifError(run.value);
      const spans = await spansIn(run.file);
      for (const form of [spans, shared(spans)]) {
        assert.deepEqual(figures(summaryOf(...form)), [2 * TOKENS.input, cost, false], name);
      }
    }
  }
});

Deno.test("under the command, the program's own trace costs only its live calls", async () => {
  using recordings = recordingFolder();
  await using api = provider();
  await using server = await startServer();
  const traced = instrument(api.openai(), recordings.options);
  const { file } = await recordings.record(() =>
    withSpan("agent", { kind: "AGENT", ...recordings.options }, async () => {
      for (const text of QUESTIONS) await traced.chat.completions.create(bodyOf(text));
    })
  );
  const program = [Deno.execPath(), "run", "-A", "--quiet", "tests/rerun/programs/traced.ts"];
  const env = {
    OPENAI_BASE_URL: api.options.baseURL,
    OPENAI_API_KEY: "real",
    NODEARTIFACT_SERVER: server.url,
  };
  for (const [flags, cost] of [[[], 0], [["--live-from", "2"], PRICE]]) {
    const folder = `${recordings.path}/traces${flags.length}`;
    const args = ["rerun", file, ...flags, "--", ...program, folder, ...QUESTIONS];
    const { code, stderr } = await runDeno(`${ROOT}main.ts`, { args, env });
    assert.equal(code, 0, stderr);
    const spans = await spansIn(`${folder}/run.jsonl`);
    for (const form of [spans, shared(spans)]) {
      assert.deepEqual(figures(summaryOf(...form)), [2 * TOKENS.input, cost, false]);
    }
  }
  // The command's own trace of the live run was uploaded, since the program sent none.
  const { traces } = await server.json("/api/v1/traces?q=rerun:*");
  assert.deepEqual(traces.map(figures), [[2 * TOKENS.input, PRICE, false]]);
});

Deno.test("a call that may have been replayed has an upper bound for its cost", () => {
  const { cost } = summaryOf(span("a", chat(100, 10)));
  for (const id of [undefined, "run-made-by-the-sdk"]) {
    const call = span("a", chat(100, 10, { "gen_ai.response.id": id }), {
      resource: { [REPLAYED]: "maybe" },
    });
    for (const form of [[call], shared([call])]) {
      assert.deepEqual(figures(summaryOf(...form)), [100, cost, true]);
    }
  }
});

Deno.test("a replayed call is free when another instrumentation records it too", () => {
  const marks = [{ [REPLAYED]: "yes" }, {}];
  for (const [outer, inner] of [marks, marks.toReversed()]) {
    const summary = summaryOf(
      span("a", chat(100, 10, outer), { scope: "one" }),
      span("b", chat(100, 10, inner), { scope: "other", parent: "a" }),
    );
    assert.deepEqual(figures(summary), [100, 0, false]);
  }
});
