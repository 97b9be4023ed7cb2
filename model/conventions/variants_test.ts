// The forms that no recording has: older versions, other settings, and Claude Code. The spans are
// model-written from each sender's source or documentation.
import assert from "node:assert/strict";
import { agent, chat, span, summaryOf, traceAnswer } from "../../tests/support/model_spans.ts";
import { messageText } from "../messages/messages.ts";
import { readSpan, spanMessages } from "../reading/mod.ts";

const QUESTION = "When does the ferry leave?";
const ANSWER = "At nine.";

const tokensOf = (call) => {
  const { inputTokens, outputTokens } = readSpan(call).usage;
  return [inputTokens, outputTokens];
};
const said = (messages) => messages.map((message) => `${message.role}: ${messageText(message)}`);
function conversationOf(call, context) {
  const { input, output } = spanMessages(call, context);
  return said([...input, ...output]);
}
const EXCHANGE = [`user: ${QUESTION}`, `assistant: ${ANSWER}`];

Deno.test("parts that are counted apart join their totals, and no others do", () => {
  const usage = (values) =>
    Object.fromEntries(Object.entries(values).map(([key, n]) => [`gen_ai.usage.${key}`, n]));
  const cached = { cache_read_input_tokens: 300, cache_write_input_tokens: 200 };
  const gemini = { "gen_ai.request.model": "gemini-2.5-pro" };
  for (
    const [values, scope, tokens] of [
      [usage({ ...cached, total_tokens: 1600 }), "strands.telemetry.tracer", [1500, 100]],
      [usage({ ...cached, total_tokens: 1100 }), "strands.telemetry.tracer", [1000, 100]],
      [usage({ ...cached, total_tokens: 1100 }), "opentelemetry.instrumentation.bedrock", [
        1500,
        100,
      ]],
      [usage({ reasoning_tokens: 40, total_tokens: 1140 }), "", [1000, 140]],
      [usage({ reasoning_tokens: 40, total_tokens: 1100 }), "", [1000, 100]],
      [usage({ reasoning_tokens: 900 }), "", [1000, 1000]],
      [usage({ "experimental.reasoning_tokens": 40 }), "gcp.vertex.agent", [1000, 140]],
      [{ ...gemini, ...usage({ total_tokens: 1140 }) }, "", [1000, 140]],
    ]
  ) {
    const call = span("call", chat(1000, 100, values), { scope });
    assert.deepEqual(tokensOf(call), tokens, JSON.stringify([values, scope]));
  }
});

Deno.test("Langfuse's buckets add up, and its stated cost and error level count", () => {
  const call = span("call", {
    "langfuse.observation.model.name": "house-model",
    "langfuse.observation.usage_details": {
      input: 7,
      input_cache_read: 3,
      output: 6,
      output_reasoning: 4,
    },
    "langfuse.observation.cost_details": { input: 0.25, output: 0.5 },
    "langfuse.observation.level": "ERROR",
    "langfuse.observation.status_message": "The answer was empty",
    "langfuse.session.id": "th-1",
    "langfuse.user.id": "ana",
  });
  const { inputTokens, outputTokens, cost, status, error, thread, user } = summaryOf(call);
  assert.deepEqual(
    [inputTokens, outputTokens, cost, status, error, thread, user],
    [10, 10, 0.75, "failed", "The answer was empty", "th-1", "ana"],
  );
});

Deno.test("a prompt and a completion are read from attributes and from events", () => {
  const transcript = `system: Be brief.\nuser: ${QUESTION}`;
  const events = (prompt, completion) => ({
    "gen_ai.content.prompt": { "gen_ai.prompt": prompt },
    "gen_ai.content.completion": { "gen_ai.completion": completion },
  });
  const openLit = span("call", chat(1, 1), {
    scope: "openlit",
    events: events(transcript, ANSWER),
  });
  assert.deepEqual(conversationOf(openLit), ["system: Be brief.", ...EXCHANGE]);
  assert.equal(summaryOf(openLit).input, QUESTION);
  const kernel = span("call", {
    "gen_ai.operation.name": "chat.completions",
    "gen_ai.response.prompt_tokens": 5,
    "gen_ai.response.completion_tokens": 2,
  }, {
    scope: "Microsoft.SemanticKernel.Diagnostics",
    events: events([{ role: "user", content: QUESTION }], [{ role: "Assistant", content: ANSWER }]),
  });
  assert.deepEqual([conversationOf(kernel), tokensOf(kernel)], [EXCHANGE, [5, 2]]);
  const lists = chat(1, 1, { "gen_ai.prompt": [QUESTION], "gen_ai.completion": [ANSWER] });
  assert.deepEqual(conversationOf(span("call", lists)), EXCHANGE);
});

Deno.test("an older OpenLIT's tool calls are taken from its lists", () => {
  const values = { "gen_ai.tool.name": "a, b", "gen_ai.tool.args": '{"x": 1, "y": 2}, {}' };
  const [{ parts }] = spanMessages(span("call", chat(1, 1, values), { scope: "openlit" })).output;
  assert.deepEqual(parts.map((part) => [part.name, part.arguments]), [["a", '{"x":1,"y":2}'], [
    "b",
    "{}",
  ]]);
});

Deno.test("a model that completes text shows its prompt, or the template filled in", () => {
  const model = { "openinference.span.kind": "LLM", "output.value": ANSWER };
  for (
    const values of [
      { "llm.prompts": [QUESTION] },
      { "llm.prompts.0.prompt.text": QUESTION },
      {
        "llm.prompt_template.template": "When does the {thing} leave?",
        "llm.prompt_template.variables": { thing: "ferry" },
      },
    ]
  ) assert.deepEqual(conversationOf(span("call", { ...model, ...values })), EXCHANGE);
});

Deno.test("pydantic-ai's first format has its messages in a list of events", () => {
  const events = [
    { "event.name": "gen_ai.user.message", role: "user", content: QUESTION },
    { "event.name": "gen_ai.choice", message: { role: "assistant", content: ANSWER } },
  ];
  const call = span("call", chat(1, 1, { events }), { scope: "pydantic-ai" });
  assert.deepEqual(conversationOf(call), EXCHANGE);
});

Deno.test("content that was withheld or cut off is not taken for the question", () => {
  for (
    const values of [
      { "openinference.span.kind": "AGENT", "input.value": "__REDACTED__" },
      chat(1, 1, { "gen_ai.input.messages": '[{"role":"system","parts":[{"type":"te' }),
      chat(1, 1, { "gcp.vertex.agent.llm_request": "{}" }),
      agent({ user_prompt: "<REDACTED>" }),
    ]
  ) assert.equal(summaryOf(span("claude_code.interaction", values)).input, null);
});

function claudeCode(id, name, values, sketch = {}) {
  return span(id, values, { name: `claude_code.${name}`, parent: "turn", ...sketch });
}

Deno.test("Claude Code's answer comes from its log, and its tools show what is known of them", () => {
  const response = { response: ANSWER, request_id: "req_1", query_source: "repl_main_thread" };
  const turn = claudeCode("turn", "interaction", { user_prompt: QUESTION, "user.email": "ana@x" }, {
    parent: undefined,
    at: [0, 9],
    events: {
      assistant_response: response,
      "claude_code.assistant_response": { response: "A title", query_source: "generate_title" },
    },
  });
  const call = claudeCode("call", "llm_request", {
    model: "claude-sonnet-4-5",
    input_tokens: 1000,
    cache_read_tokens: 300,
    output_tokens: 10,
    request_id: "req_1",
    new_context: `[USER]\n${QUESTION}`,
  }, { at: [5, 8] });
  const tool = claudeCode("tool", "tool", { tool_name: "Bash", full_command: "cat times" }, {
    events: { "tool.output": { output: "09:00" } },
  });
  const run = claudeCode("run", "tool.execution", { success: false, error: "ShellError" }, {
    parent: "tool",
  });
  const { status, error, user, inputTokens } = summaryOf(turn, call, tool, run);
  assert.deepEqual([status, error, user, inputTokens], ["completed", "ShellError", "ana@x", 1300]);
  assert.equal(traceAnswer([turn, call, tool, run]).text, ANSWER);
  assert.deepEqual(conversationOf(call, { parent: turn }), EXCHANGE);
  const { arguments: given, result } = readSpan(tool).tool;
  assert.deepEqual([given, result], ['{"command":"cat times"}', "09:00"]);
});

Deno.test("a turn of Claude Code fails when its last request does, and not when that was retried", () => {
  const turn = claudeCode("turn", "interaction", {}, { parent: undefined, at: [0, 9] });
  const refused = claudeCode("a", "llm_request", { success: false, error: "529 Overloaded" });
  const retried = claudeCode("b", "llm_request", { success: true }, { at: [2, 3] });
  assert.deepEqual(
    [summaryOf(turn, refused).status, traceAnswer([turn, refused]).text],
    ["failed", "529 Overloaded"],
  );
  assert.equal(summaryOf(turn, refused, retried).status, "completed");
});

Deno.test("Gemini CLI's counts are whole when its log names the span, and else partial", () => {
  const values = chat(1000, 60, { "gen_ai.operation.name": "llm_call" });
  const counts = { input_token_count: 1000, output_token_count: 60, thoughts_token_count: 30 };
  const read = (events) => {
    const { outputTokens, tokensPartial } = summaryOf(
      span("call", values, { scope: "gemini-cli", events }),
    );
    return [outputTokens, tokensPartial];
  };
  assert.deepEqual([read({ "gemini_cli.api_response": counts }), read({})], [[90, false], [
    60,
    true,
  ]]);
});

Deno.test("a cancelled LangGraph run in Python is stopped, also if its root never arrives", () => {
  const chain = (metadata) => ({ "openinference.span.kind": "CHAIN", metadata });
  const stack = "Traceback (most recent call last):\n  File 'main.py', line 1";
  const statusOf = (thrown, hasRoot) => {
    const error = `${thrown}${stack}`;
    const node = span("act", chain({ langgraph_node: "act" }), { parent: "graph", error });
    const root = span("graph", chain({ ls_integration: "langgraph" }), { error });
    return summaryOf(node, ...hasRoot ? [root] : []).status;
  };
  for (const hasRoot of [true, false]) {
    assert.equal(statusOf("CancelledError()", hasRoot), "stopped");
    assert.equal(statusOf("GeneratorExit()", hasRoot), "stopped");
    assert.equal(statusOf("TimeoutError()", hasRoot), "failed");
  }
});
