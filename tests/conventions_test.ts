import assert from "node:assert/strict";
import { readSpan, spanMessages, spanType } from "../model/reading/mod.ts";
import { inferRun } from "../model/run/inferred_run.ts";
import { type Message, messageText, readMessages } from "../model/messages/messages.ts";
import { findRun } from "../model/run/run.ts";
import type { Span } from "../model/span/span.ts";
import { spanDetail } from "../model/reading/span_view.ts";
import { statusText, summarize } from "../model/trace/summary.ts";
import {
  chat,
  EPOCH_MS,
  marked,
  recordOf,
  span,
  summaryOf,
  traceAnswer,
} from "./support/model_spans.ts";
import { readSample, SAMPLES } from "./support/samples.ts";
import { relate } from "../model/trace/labels.ts";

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
      const thread = records.filter(({ thread }) => thread === record.thread)
        .sort((a, b) => a.startUs - b.startUs);
      const summary = summarize(record, EPOCH_MS, relate(thread, EPOCH_MS).get(record.traceId));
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
  assert.equal(traceAnswer(paused)?.text, "Refund?");
  // "Thirty days." is still the last message of the state, but the earlier run said it.
  assert.equal(traceAnswer(resumed), null);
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

const ANSWER = "It has shipped. تم الشحن";
const shape = (name: string) => readSample(`shapes/${name}.pb.gz`);
const nodesOf = (spans: Span[]) => inferRun(marked(spans))!.steps.map((step) => step.node);

/** The conversations of the model calls that recorded one. */
function conversations(spans: Span[]) {
  return spans.filter((span) => spanType(span) === "model").map((span) => spanMessages(span))
    .filter(({ input }) => input.length > 0);
}

function outline(messages: Message[]): string[] {
  return messages.flatMap(({ role, parts }) =>
    parts.map((part) => [role, part.type, "id" in part && part.name].filter(Boolean).join(" "))
  );
}

for (
  const name of [
    "vercel-ai5-anthropic",
    "vercel-ai5-anthropic-stream",
    "openinference-anthropic",
    "openinference-anthropic-stream",
    "openllmetry-anthropic",
    "langgraph-anthropic",
    "anthropic-runner",
  ]
) {
  Deno.test(`${name}: each call counts once, with its cache reads and writes`, () => {
    const spans = [...Map.groupBy(shape(name), (span) => span.traceId).values()]
      .find((trace) => trace.length > 1)!;
    const { modelCalls, inputTokens, outputTokens, cost } = summaryOf(...spans);
    // Twice 700 × $3 + 200 × $0.30 + 100 × $3.75 + 50 × $15, by the million.
    assert.deepEqual([modelCalls, inputTokens, outputTokens, cost], [2, 2000, 100, 0.00657]);
    assert.equal(nodesOf(spans).length, 3);
    assert.equal(traceAnswer(spans)?.text, ANSWER);
    const [{ input, output }] = conversations(spans);
    assert.equal(messageText(input[0]), "Be brief.");
    assert.equal(outline(output).at(-1), "assistant tool_call lookup");
  });
}

Deno.test("Anthropic's own spans count beside calls to other models, or ones without tokens", () => {
  const model = (name: string) => ({ "gen_ai.request.model": name });
  const own = span("own", chat(100, 10, model("claude-sonnet-4-20250514")), {
    scope: "com.anthropic.sdk.typescript",
  });
  const beside = (name: string, tokens?: number) => {
    const summary = summaryOf(own, span("other", chat(tokens, tokens, model(name))));
    return [summary.modelCalls, summary.inputTokens];
  };
  assert.deepEqual(beside("claude-sonnet-4-5", 7), [2, 107]);
  assert.deepEqual(beside("anthropic/claude-sonnet-4-0", 100), [1, 100]);
  assert.deepEqual(beside("claude-sonnet-4-0"), [1, 100]);
});

Deno.test("cached tokens beyond the stated input are added to it", () => {
  const call = span("call", chat(4, 10, { "gen_ai.usage.cache_read.input_tokens": 900 }));
  assert.equal(summaryOf(call).inputTokens, 904);
});

Deno.test("OpenInference's Anthropic calls keep their image, reasoning and finish reason", () => {
  const [first, last] = conversations(shape("openinference-anthropic-stream"));
  assert.match(JSON.stringify(first.input[1].parts[1]), /"url":"data:image\/png;base64,iVBOR/);
  assert.deepEqual(outline(first.output), ["assistant reasoning", "assistant tool_call lookup"]);
  assert.equal(last.output[0].finishReason, "stop");
});

Deno.test("LangChain's tool calls show beside the reasoning of the Responses API", () => {
  const [{ output }] = conversations(shape("langgraph-responses"));
  assert.deepEqual(outline(output), ["assistant reasoning", "assistant tool_call lookup"]);
});

Deno.test("a search that Anthropic ran is a call and a result, and no part of the answer", () => {
  for (const name of ["openinference-anthropic-web", "openllmetry-anthropic-web"]) {
    const [{ output }] = conversations(shape(name));
    assert.deepEqual(outline(output).slice(1, 3), [
      "assistant tool_call web_search",
      "assistant tool_result web_search",
    ]);
    assert.match(JSON.stringify(output[0].parts[1]), /parcel A-1/);
    assert.equal(traceAnswer(shape(name))?.text, ANSWER);
  }
});

Deno.test("a search that OpenAI ran shows with its query in the next call's input", () => {
  for (const name of ["openinference-responses", "openllmetry-responses"]) {
    const { input } = conversations(shape(name))[1];
    assert.deepEqual(outline(input).slice(-4), [
      "assistant reasoning",
      "assistant tool_call web_search",
      "assistant tool_call lookup",
      "tool tool_result lookup",
    ]);
    assert.match(JSON.stringify(input.at(-3)), /parcel A-1/);
  }
});

Deno.test("hosted tools give their results, and the Agents SDK's items are messages", () => {
  const messages = readMessages([
    { type: "file_search_call", id: "1", status: "completed", queries: ["A-1"], results: [] },
    { type: "image_generation_call", id: "2", status: "completed", result: "iVBORw0KGgo" },
    { type: "function_call", callId: "3", name: "lookup", arguments: "{}" },
    { type: "function_call_result", callId: "3", output: { type: "text", text: "shipped" } },
  ])!;
  assert.deepEqual(outline(messages), [
    "assistant tool_call file_search",
    "assistant tool_result file_search",
    "assistant tool_call image_generation",
    "assistant image",
    "assistant tool_call lookup",
    "tool tool_result lookup",
  ]);
  assert.match(JSON.stringify(messages[3]), /"result":"shipped"/);
});

Deno.test("a handoff replays agent by agent, and reasoning is not taken for the user's", () => {
  const spans = shape("openai-agents-handoff");
  assert.deepEqual(nodesOf(spans), ["Triage", "Orders"]);
  assert.deepEqual(outline(conversations(spans)[1].input), [
    "system text",
    "user text",
    "assistant reasoning",
    "assistant tool_call transfer_to_Orders",
    "tool tool_result transfer_to_Orders",
  ]);
});

Deno.test("embeddings count once, and one made after the answer does not hide it", () => {
  const { modelCalls, inputTokens, tokensPartial } = summaryOf(...shape("vercel-ai7-rag"));
  assert.deepEqual([modelCalls, inputTokens, tokensPartial], [3, 1016, false]);
  assert.equal(traceAnswer(shape("openinference-rag"))?.text, '{"status":"shipped"}');
});

Deno.test("an aborted stream is stopped and has no answer", () => {
  for (const name of ["vercel-ai6-abort", "vercel-ai7-abort", "mastra-abort"]) {
    const spans = shape(name);
    assert.deepEqual(
      [summaryOf(...spans).status, inferRun(spans)!.status, traceAnswer(spans)],
      ["stopped", "stopped", null],
    );
  }
});

Deno.test("a run that waits for approval is paused on its tool call", () => {
  for (const spans of [shape("vercel-ai7-approval"), shape("mastra-approval")]) {
    const { kind, text } = traceAnswer(spans)!;
    assert.deepEqual([summaryOf(...spans).status, kind, text], [
      "paused",
      "pause",
      'Approve lookup(order: "A-1")',
    ]);
  }
  assert.equal(traceAnswer(shape("mastra-suspend"))?.text, "Suspended in approve.");
});

Deno.test("a Mastra workflow replays by its steps, and pauses at a suspended one", () => {
  const spans = shape("mastra-suspend");
  assert.equal(summaryOf(...spans).status, "paused");
  assert.deepEqual(inferRun(spans)!.steps.map((step) => [step.node, step.status]), [
    ["prepare", "completed"],
    ["ask", "completed"],
    ["approve", "paused"],
  ]);
  const { steps } = inferRun(shape("mastra-parallel"))!;
  assert.deepEqual(steps.map((step) => step.group), [0, 0, 1, 2, 3]);
});

for (const name of ["strands", "strands-latest"]) {
  Deno.test(`${name}: messages are read from span events`, () => {
    const spans = shape(name);
    const { input, thread, cost } = summaryOf(...spans);
    assert.deepEqual([input, thread, cost], ["Where is A-1?", "th-1", 0.00061]);
    assert.equal(traceAnswer(spans)?.text, ANSWER);
    const [first, last] = conversations(spans);
    assert.equal(first.output[0].finishReason, "tool_calls");
    assert.deepEqual(outline(last.input), [
      "system text",
      "user text",
      "assistant tool_call lookup",
      "tool tool_result lookup",
    ]);
    const [tool] = spans.flatMap((span) => readSpan(span).tool ?? []);
    assert.equal(tool.arguments, '{"order":"A-1"}');
    assert.match(tool.result!, /shipped/);
  });
}
