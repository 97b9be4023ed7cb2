import assert from "node:assert/strict";
import { readSpan, spanMessages, spanType } from "../model/conventions/mod.ts";
import { threadOf } from "../model/facts.ts";
import { messageText } from "../model/messages.ts";
import { findRun, inferRun } from "../model/run.ts";
import { spanDetail, traceAnswer } from "../model/span_view.ts";
import { statusText, summarize } from "../model/summary.ts";
import { EPOCH_MS, recordOf, summaryOf } from "./support/model_spans.ts";
import { readSample, SAMPLES } from "./support/samples.ts";

function expectations(folder: string) {
  const text = Deno.readTextFileSync(new URL(`${folder}/expected.json`, SAMPLES));
  // deno-lint-ignore no-explicit-any
  return Object.entries<Record<string, any>>(JSON.parse(text));
}

for (const [file, traces] of expectations("nodestep")) {
  Deno.test(`the graph runs in ${file} read as they happened`, () => {
    const spansOf = Map.groupBy(readSample(`nodestep/${file}`), (span) => span.traceId);
    const records = [...spansOf.values()].map(recordOf);
    const borrowedDiagram = findRun(spansOf.get(records[0].traceId)!)?.diagram;
    const actual = records.map((record) => {
      const thread = records.filter(({ facts }) => threadOf(facts) === threadOf(record.facts));
      const summary = summarize(record, { now: EPOCH_MS, thread });
      const run = findRun(spansOf.get(record.traceId)!, { borrowedDiagram })!;
      return [record.traceId, {
        input: summary.input,
        thread: summary.thread,
        status: statusText(summary.status),
        inputTokens: summary.inputTokens,
        outputTokens: summary.outputTokens,
        spanCount: summary.spanCount,
        labels: summary.labels,
        steps: run.steps.map((step) => step.node),
        stepStatuses: run.steps.map((step) => step.status),
        failedTools: run.steps.map((step) => step.failedTools),
        currentNode: run.currentNode,
      }];
    });
    assert.deepEqual(Object.fromEntries(actual), traces);
  });
}

for (const [file, { traces }] of expectations("sdk")) {
  if (file.startsWith("otlp-example")) continue;
  const spans = readSample(`sdk/${file}`);
  const { inFile, ...happened } = traces[spans[0].traceId];
  const expected = { ...happened, ...inFile };

  Deno.test(`the summary of ${file} is what happened`, () => {
    const summary = summaryOf(...spans);
    assert.deepEqual({
      spanCount: summary.spanCount,
      input: summary.input,
      thread: summary.thread,
      failed: summary.status === "failed",
      inputTokens: summary.inputTokens,
      outputTokens: summary.outputTokens,
      modelCalls: summary.modelCalls,
      toolCalls: spans.flatMap((span) => readSpan(span).tool?.name ?? []),
    }, expected);
    for (const span of spans) {
      assert.deepEqual(JSON.parse(JSON.stringify(spanDetail(span))), spanDetail(span));
    }
  });

  if (expected.input === null) continue;

  Deno.test(`the model calls in ${file} show the conversation and have a cost`, () => {
    const calls = spans.filter((span) => spanType(span) === "model").map((span) =>
      spanMessages(span, { parent: spans.find(({ spanId }) => spanId === span.parentSpanId) })
    );
    const [system, question] = calls[0].input;
    assert.deepEqual([system.role, question.role], ["system", "user"]);
    assert.equal(messageText(system), "You are a support agent for an online shop.");
    assert.equal(messageText(question), expected.input);

    const asked = calls.flatMap((call) => call.output).flatMap((message) => message.parts)
      .filter((part) => part.type === "tool_call");
    assert.deepEqual(asked.map((part) => part.name), expected.toolCalls);
    assert.match(JSON.parse(asked[0].arguments).order_id, /^[A-Z]-\d{4}$/);
    assert.equal(calls.at(-1)!.input.at(-1)!.role, "tool");

    const answer = messageText(calls.at(-1)!.output[0]);
    assert.match(answer, /^Order \S+ has shipped/);
    assert.equal(traceAnswer(spans)?.text, answer);
    const { cost, costPartial } = summaryOf(...spans);
    assert.ok(cost! > 0.0001 && cost! < 0.001 && !costPartial, `cost ${cost}`);
  });

  Deno.test(`${file} replays as model calls and tools in turn`, () => {
    assert.equal(findRun(spans), null);
    const { steps, inferred, endEdges } = inferRun(spans)!;
    const isGraph = file.startsWith("langgraph");
    const model = isGraph ? "agent" : "gpt-5-mini";
    const turns = expected.toolCalls.flatMap((name: string) => [model, isGraph ? "tools" : name]);
    assert.deepEqual(steps.map((step) => step.node), [...turns, model]);
    assert.ok(steps.every((step) => step.edges.length === 1 && step.calls.length === 1));
    assert.deepEqual([inferred, endEdges.length], [true, 1]);
  });
}

const QUESTION = "Où est ma commande 注文 A-1?";
const scenario = (name: string) => readSample(`scenario/${name}.pb.gz`);

for (
  const name of [
    "vercel-ai5-stream",
    "vercel-ai6-stream",
    "vercel-ai7-stream",
    "langgraph-stream",
    "langgraph-long",
    "openinference-stream",
    "mastra-stream",
  ]
) {
  Deno.test(`${name}: parallel tools, one that throws and a nested agent add up`, () => {
    const spans = scenario(name);
    const { status, input, thread, modelCalls, inputTokens, outputTokens, errorCount } = summaryOf(
      ...spans,
    );
    assert.deepEqual(
      [status, input, thread, modelCalls, inputTokens, outputTokens, errorCount],
      ["completed", QUESTION, "th-support", 3, 300, 30, 1],
    );
    assert.equal(traceAnswer(spans)?.text, "It has shipped.");
    const { steps } = inferRun(spans)!;
    assert.deepEqual(steps.map((step) => step.group), [0, 1, 1, 1, 2]);
    assert.deepEqual(steps.flatMap((step) => step.failedTools), ["explode"]);
    const parts = spans.flatMap((span) => spanMessages(span).input).flatMap((item) => item.parts);
    assert.ok(
      parts.some((part) => "url" in part && part.url?.startsWith("data:image/png;base64,")),
    );
  });
}

Deno.test("a failed model call is named as the cause of its run's failure", () => {
  for (const name of ["vercel-ai7-fail", "langgraph-fail"]) {
    const spans = scenario(name);
    const { kind, text, spanId } = traceAnswer(spans)!;
    assert.deepEqual([summaryOf(...spans).status, kind], ["failed", "failure"]);
    assert.match(text, /The model does not exist$/);
    assert.equal(spanType(spans.find((span) => span.spanId === spanId)!), "model");
  }
});

Deno.test("an interrupt under OpenInference is a pause, and its resume says so", () => {
  const [paused, resumed] = Map.groupBy(scenario("langgraph-pause"), (span) => span.traceId)
    .values();
  assert.deepEqual([summaryOf(...paused).status, summaryOf(...paused).error], ["paused", null]);
  assert.equal(traceAnswer(paused)?.text, '{"question":"Refund?"}');
  const { steps } = inferRun(paused)!;
  assert.deepEqual(steps.map((step) => [step.node, step.status]), [
    ["expert", "completed"],
    ["approve", "paused"],
  ]);
  const child = inferRun(paused, { runSpanId: steps[0].childRuns[0] })!;
  assert.deepEqual(child.steps.map((step) => step.node), ["model_request"]);
  const { status, labels, input } = summaryOf(...resumed);
  assert.deepEqual([status, labels, input], ["completed", ["resumed: true"], QUESTION]);
});

Deno.test("streamed calls for which OpenLLMetry has no tokens make the totals partial", () => {
  const { inputTokens, tokensPartial, costPartial } = summaryOf(...scenario("openllmetry-stream"));
  assert.deepEqual([inputTokens, tokensPartial, costPartial], [100, true, true]);
});

Deno.test("a conversation past the attribute limit is read from the raw request", () => {
  const [call] = scenario("openinference-long");
  const { input } = spanMessages(call);
  assert.deepEqual([input.length, messageText(input.at(-1)!)], [74, QUESTION]);
  assert.deepEqual([summaryOf(call).input, summaryOf(call).inputTokens], [QUESTION, null]);
  assert.equal(readSpan(call).lostAttributes, 51);
});
