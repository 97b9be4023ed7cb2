// Checks a server's reading of a real sender's run against the calls that the mock model received.
import { calcPrice } from "@pydantic/genai-prices";
import assert from "node:assert/strict";
import type { MockCall } from "../../interop/support/mock_model/mod.ts";
import * as script from "../../interop/support/mock_model/script.ts";
import type { Message } from "../../model/messages/messages.ts";
import type { SpanDetail } from "../../model/reading/span_view.ts";
import { inferRun } from "../../model/run/inferred_run.ts";
import { readValues } from "../../model/span/value_reader.ts";
import { openTrace } from "../../server/viewer/open_run.ts";
import type { Summary } from "../../model/trace/summary.ts";
import type { TestServer } from "./server.ts";

/** For each fact, the runs that lack it, because their sender or program does not provide it. */
const GAPS: Record<string, RegExp> = {
  thread: /^(agent-framework|semantic-kernel|litellm(-anthropic-stream)?$)/,
  user: /^(adk(?!-logs)|agent-framework|semantic-kernel|nooa|spring-ai|litellm.*v2|gemini)/,
  tags:
    /^(?!strands|langgraph-(langsmith|anthropic)|openai-agents|crewai|llamaindex|smolagents|langfuse)/,
  metadata:
    /^(adk|strands|litellm|agent-f|semantic|otel|openlit|nooa|spring|gemini|livekit|pipecat)/,
  toolSpans: /^(litellm|otel-openai|openlit|pipecat)/,
  toolContent: /^adk-logs/,
  toolError: /^(spring-ai|genkit|nooa)/,
  toolReason: /^(adk-(js|logs)|openai-agents)/,
  documents: /^(?!langgraph|llamaindex|langfuse|genkit|mlflow(?!-genai))/,
  instructions: /^(openlit-(bedrock|responses)|llamaindex-query)/,
  askedCalls: /^(openlit-(bedrock|responses)|adk-js-stream|pipecat)/,
  answerMessage: /^openlit-bedrock/,
  resultMessages: /^openlit-responses/,
  cachedTokens:
    /^(openai-agents-chat|smolagents|semantic-kernel|otel-openai|spring-ai-stream|gemini)/,
  reasoningTokens: /^gemini-cli/,
  oneTrace: /^gemini-cli|pause$/,
  embeddingTokens: /^llamaindex/,
  question: /^openai-agents-fail/,
};

/** Asserts that the server's reading of a run's traces agrees with the mock model's `calls`. */
export async function assertMatchesMockCalls(
  server: TestServer,
  name: string,
  calls: readonly MockCall[],
  traceIds: readonly string[],
): Promise<void> {
  const has = (what: string): boolean => !GAPS[what].test(name);
  const all = await Promise.all(traceIds.map((traceId) => readTrace(server, traceId)));
  // An HTTP client's span may have lost its parent and become a trace, which is left out here.
  const traces = all.filter(({ summary }) => summary.modelCalls + summary.tools.length > 0)
    .sort((a, b) => a.summary.startTime.localeCompare(b.summary.startTime));
  const { summary, outcome, replayed } = traces.at(-1)!;
  const spans = traces.flatMap(({ spans }) => spans);

  assert.equal(traces.length === 1, has("oneTrace"), "the number of traces");
  assert.equal(new Set(traces.map(({ summary }) => summary.thread)).size, 1);
  if (name.endsWith("pause")) {
    assert.deepEqual(
      [traces[0].summary.status, traces[0].outcome?.text, summary.labels],
      ["paused", 'Approve check_refund(order_id: "A-1042")', ["resumed: approve"]],
    );
  }
  assert.deepEqual({
    input: summary.input,
    // Some senders generate a UUID as the thread id.
    thread: summary.thread?.replace(/^[\da-f-]{36}$/, "th-1") ?? null,
    user: summary.user,
    tags: summary.tags.toSorted(),
    plan: summary.metadata.plan,
    strayMetadata: Object.keys(summary.metadata).filter((key) => !/^plan$|[_a-z]id$/i.test(key)),
  }, {
    input: has("question") ? script.QUESTION : null,
    thread: has("thread") ? "th-1" : null,
    user: has("user") ? "customer-7" : null,
    tags: has("tags") ? ["beta", "web"] : [],
    plan: has("metadata") ? "pro" : undefined,
    strayMetadata: [],
  });
  assertSpend(traces.map(({ summary }) => summary), calls, has);

  assert.equal(replayed, summary.status, "how the graph ends");
  if (name.endsWith("fail")) {
    assert.deepEqual([summary.status, outcome?.kind], ["failed", "failure"]);
    assert.ok(outcome!.text.includes(script.REFUSAL), outcome!.text);
    return;
  }
  assert.deepEqual([summary.status, outcome?.text.trim()], ["completed", script.ANSWER]);
  assertMessages(spans, calls, has);
  if (has("toolSpans")) assertTools(spans, calls, has);
  if (has("documents")) {
    const { query, documents } = spans.find(({ retrieval }) => retrieval)!.retrieval!;
    assert.ok([script.QUESTION, script.EXPERT_QUESTION].includes(query!), `query ${query}`);
    assert.deepEqual(documents!.map(({ source, content }) => [source, content]), [
      ["shipping.md", "Parcels leave the warehouse within a day."],
    ]);
  }
}

type Has = (what: string) => boolean;

async function readTrace(server: TestServer, traceId: string) {
  const path = `/api/v1/traces/${traceId}`;
  const { trace: summary, spans: briefs } = await server.json(path);
  const { trace } = await openTrace(server.store, traceId);
  const outcome = await readValues(() => trace.reading.outcome());
  const spans: SpanDetail[] = [];
  for (const { spanId } of briefs) spans.push(await server.json(`${path}/spans/${spanId}`));
  for (const page of ["", "/timeline"]) {
    const response = await fetch(`${server.url}/traces/${traceId}${page}`);
    assert.equal(response.status, 200, await response.text());
  }
  return {
    summary: summary as Summary,
    outcome,
    replayed: await readValues(() => inferRun(trace.spans)?.status),
    spans: spans.filter(({ repeats }) => !repeats),
  };
}

function assertSpend(summaries: Summary[], calls: readonly MockCall[], has: Has): void {
  const billed = calls.filter(({ model, usage }) =>
    usage && (has("embeddingTokens") || !model.includes("embedding"))
  );
  const outputOf = ({ usage }: MockCall): number =>
    usage!.output - (has("reasoningTokens") ? 0 : usage!.reasoning);
  const costs = billed.map((call) =>
    calcPrice(
      {
        input_tokens: call.usage!.input,
        cache_read_tokens: has("cachedTokens") ? call.usage!.cached : 0,
        cache_write_tokens: call.usage!.written,
        output_tokens: outputOf(call),
      },
      call.model,
      { providerId: call.provider, timestamp: new Date(summaries[0].startTime) },
    )!.total_price
  );
  const sum = (amounts: (number | null)[]) => amounts.reduce<number>((a, b) => a + (b ?? 0), 0);
  const stated = (field: "modelCalls" | "inputTokens" | "outputTokens" | "cost") =>
    sum(summaries.map((summary) => summary[field]));
  assert.deepEqual({
    modelCalls: stated("modelCalls"),
    inputTokens: stated("inputTokens"),
    outputTokens: stated("outputTokens"),
    cost: stated("cost").toFixed(8),
    isUpperBound: summaries.some(({ costUpperBound }) => costUpperBound),
    isPartial: summaries.some(({ tokensPartial, costPartial }) => tokensPartial || costPartial),
  }, {
    modelCalls: calls.length,
    inputTokens: sum(billed.map(({ usage }) => usage!.input)),
    outputTokens: sum(billed.map(outputOf)),
    cost: sum(costs).toFixed(8),
    isUpperBound: !has("cachedTokens"),
    isPartial: !has("embeddingTokens") || !has("reasoningTokens"),
  });
}

const partsOf = (messages: Message[]) => messages.flatMap(({ parts }) => parts);
const textOf = (messages: Message[], role: string): string =>
  partsOf(messages.filter((message) => message.role === role))
    .map((part) => "text" in part ? part.text : "result" in part ? part.result : "").join("\n");

function assertMessages(spans: SpanDetail[], calls: readonly MockCall[], has: Has): void {
  const chats = spans.filter(({ type, model }) => type === "model" && !model?.includes("embedding"))
    .map(({ messages }) => messages);
  const [first, last] = [chats[0], chats.at(-1)!];
  assert.ok(textOf(first.input, "user").includes(script.QUESTION), "the question's message");
  if (has("instructions")) {
    assert.ok(textOf(first.input, "system").includes(script.INSTRUCTIONS), "the instructions");
  }
  const asked = partsOf(chats.flatMap(({ output }) => output))
    .filter((part) => part.type === "tool_call");
  if (has("askedCalls")) {
    assert.deepEqual(asked.map(({ name }) => name), calls.flatMap(({ tools }) => tools));
  }
  for (const call of asked) assert.equal(Object.keys(JSON.parse(call.arguments)).length, 1);
  if (!has("answerMessage")) return;
  assert.ok(JSON.stringify(last.output).includes(script.ANSWER), "the answer's message");
  if (chats.length > 1 && has("resultMessages")) {
    assert.match(textOf(last.input, "tool"), /warehouse|is down|complete/);
  }
}

function assertTools(spans: SpanDetail[], calls: readonly MockCall[], has: Has): void {
  const tools = spans.filter(({ tool }) => tool);
  const withoutPrefix = (name: string): string => name.replace(/^(Shop-|discovered_tool_)/, "");
  const called = calls.flatMap(({ tools }) => tools).map(withoutPrefix);
  if (called.includes("execute_python")) {
    const printed = tools.map(({ tool }) => tool!.execution?.stdout);
    return assert.ok(printed.includes("A-1042 left the warehouse\n"), "what the code printed");
  }
  // Some senders record a sub-agent only as an agent, with no tool span around it.
  const agents = spans.flatMap(({ agent }) => agent ?? []);
  const ran = tools.map(({ tool }) => withoutPrefix(tool!.name));
  if (agents.includes("ask_expert") && !ran.includes("ask_expert")) ran.push("ask_expert");
  assert.deepEqual(ran.toSorted(), called.toSorted());
  if (called.length === 0) return;

  const named = (name: string) => tools.find(({ tool }) => withoutPrefix(tool!.name) === name)!;
  if (has("toolContent")) {
    const { arguments: given, result } = named("lookup_order").tool!;
    assert.match(given!, /^(\{"order_id": ?"A-1042"\}|A-1042)$/);
    assert.match(result!, /^(\{"result": ?)?"?A-1042 left the warehouse"?\}?$/);
  }
  assert.deepEqual(
    tools.filter(({ status }) => status === "failed").map(({ tool }) => withoutPrefix(tool!.name)),
    has("toolError") ? ["check_refund"] : [],
  );
  if (has("toolError") && has("toolReason")) {
    assert.match(named("check_refund").errorMessage!, RegExp(script.TOOL_ERROR));
  }
}
