import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { ChatOpenAI } from "@langchain/openai";
import { instrument, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { AzureOpenAI } from "openai";
import { zodFunction, zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";
import { chain, drain } from "./agents.ts";
import { ANSWER, CLAUDE, EMBEDDER, GPT, LOOKUP, provider } from "./providers.ts";
import { eventNames, json, recorder, until } from "./support.ts";
import { transcript, viewer } from "./viewing.ts";

const QUESTION = "Where is order A-1001?";
const SYSTEM = "Be brief. ".repeat(1000);
const user = { role: "user", content: QUESTION };
const chat = { model: GPT, messages: [{ role: "system", content: SYSTEM }, user] };
const counted = { ...chat, stream: true, stream_options: { include_usage: true } };
const responses = { model: GPT, instructions: SYSTEM, input: QUESTION };
const messages = { model: CLAUDE, max_tokens: 100, system: SYSTEM, messages: [user] };
const streamed = (request) => ({ ...request, stream: true });
const Order = z.object({ id: z.string() });

/** At list prices: 400 fresh tokens in, 600 cached, and 50 out. */
const COST = { [GPT]: 400 * 0.25 + 600 * 0.025 + 50 * 2, [CLAUDE]: 400 * 3 + 600 * 0.3 + 50 * 15 };

const WAYS = {
  "chat": ({ openai }) => openai.chat.completions.create(chat),
  "chat, with its response": async ({ openai }) =>
    (await openai.chat.completions.create(chat).withResponse()).data,
  "chat, raw": async ({ openai }) =>
    (await openai.chat.completions.create(chat).asResponse()).json(),
  "chat, parsed": ({ openai }) => openai.chat.completions.parse(chat),
  "chat, with other options": ({ openai }) =>
    openai.withOptions({ timeout: 9000 }).chat.completions.create(chat),
  "chat stream": ({ openai }) => drain(openai.chat.completions.create(counted)),
  "chat stream, teed": async ({ openai }) =>
    Promise.all((await openai.chat.completions.create(counted)).tee().map(drain)),
  "chat stream, as a body": async ({ openai }) =>
    new Response((await openai.chat.completions.create(counted)).toReadableStream()).text(),
  "chat stream, raw": async ({ openai }) =>
    (await openai.chat.completions.create(counted).asResponse()).text(),
  "chat stream helper": ({ openai }) =>
    openai.chat.completions.stream(counted).finalChatCompletion(),
  "responses": ({ openai }) => openai.responses.create(responses),
  "responses, parsed": ({ openai }) => openai.responses.parse(responses),
  "responses stream": ({ openai }) => drain(openai.responses.create(streamed(responses))),
  "responses stream helper": ({ openai }) => openai.responses.stream(responses).finalResponse(),
  "messages": ({ anthropic }) => anthropic.messages.create(messages),
  "messages, parsed": ({ anthropic }) => anthropic.messages.parse(messages),
  "messages, raw": async ({ anthropic }) =>
    (await anthropic.messages.create(messages).asResponse()).json(),
  "messages stream": ({ anthropic }) => drain(anthropic.messages.create(streamed(messages))),
  "messages stream, raw": async ({ anthropic }) =>
    (await anthropic.messages.create(streamed(messages)).asResponse()).text(),
  "messages stream helper": ({ anthropic }) => anthropic.messages.stream(messages).finalMessage(),
  "beta messages stream helper": ({ anthropic }) =>
    anthropic.beta.messages.stream(messages).finalMessage(),
};

function assertWholeCall(span, model) {
  assert.deepEqual([span.type, span.model, span.status], ["model", model, "completed"]);
  assert.deepEqual(transcript(span.messages.input), [
    `system text: ${SYSTEM}`,
    `user text: ${QUESTION}`,
  ]);
  assert.deepEqual(transcript(span.messages.output), [
    "assistant reasoning: I need the order.",
    "assistant text: One moment.",
    'assistant tool_call: call_1 lookup{"id":"A-1001"}',
  ]);
  assert.deepEqual(span.usage, {
    inputTokens: 1000,
    outputTokens: 50,
    cachedTokens: 600,
    cacheWriteTokens: null,
    reasoningTokens: 30,
  });
  assert.equal(span.finishReason, "tool_calls");
  assert.equal(span.cost.toFixed(9), (COST[model] / 1e6).toFixed(9));
}

Deno.test("each way to call a client is one whole model call, and works as it would untraced", async (t) => {
  await using mock = provider([LOOKUP]);
  await using view = await viewer();
  const plain = { openai: mock.openai(), anthropic: mock.anthropic() };
  const traced = {
    openai: instrument(
      instrument(mock.openai(), { tracerProvider: recorder().tracerProvider }),
      view,
    ),
    anthropic: instrument(mock.anthropic(), view),
  };
  for (const [index, [name, call]] of Object.entries(WAYS).entries()) {
    await t.step(name, async () => {
      assert.deepEqual(await call(traced), await call(plain));
      assert.deepEqual(mock.sent().at(-2), mock.sent().at(-1));
      const { spans: [span, ...others], input, cost } = await until(async () => {
        const trace = (await view.traces())[index];
        return trace?.status === "completed" && trace;
      });
      assertWholeCall(span, name.includes("messages") ? CLAUDE : GPT);
      assert.deepEqual([others, input, cost], [[], QUESTION, span.cost]);
      assert.equal(span.provider, name.includes("messages") ? "anthropic" : "openai");
      const wait = span.attributes["gen_ai.response.time_to_first_chunk"];
      assert.equal(wait > 0 && wait <= span.durationMs / 1000, name.includes("stream"));
    });
  }
});

Deno.test("a stream under withSpan is one whole model call", async (t) => {
  await using mock = provider([LOOKUP]);
  await using view = await viewer();
  const [openai, anthropic] = [mock.openai(), mock.anthropic()];
  const model = new ChatOpenAI({ model: GPT, ...mock.langChain });
  const chunks = await drain(model.stream(chat.messages));
  const ways = {
    "chat": [counted, () => openai.chat.completions.create(counted), drain],
    "chat, from an async function": [
      counted,
      async () => await openai.chat.completions.create(counted),
      drain,
    ],
    "chat helper": [counted, () => openai.chat.completions.stream(counted), (s) => s.done()],
    "responses": [responses, () => openai.responses.create(streamed(responses)), drain],
    "responses helper": [responses, () => openai.responses.stream(responses), drain],
    "messages": [messages, () => anthropic.messages.create(streamed(messages)), drain],
    "messages helper": [messages, () => anthropic.messages.stream(messages), (s) => s.finalText()],
    "a web stream of LangChain's chunks": [chat, () => ReadableStream.from(chunks), drain],
  };
  for (const [index, [name, [input, work, read]]] of Object.entries(ways).entries()) {
    await t.step(name, async () => {
      const { tracerProvider } = view;
      await read(withSpan("ask", { tracerProvider, model: input.model, input }, work));
      assertWholeCall((await view.traces())[index].spans[0], input.model);
    });
  }
});

Deno.test("a client's call inside a withSpan of a model counts once", async () => {
  await using mock = provider();
  await using view = await viewer();
  const { completions } = instrument(mock.openai(), view).chat;
  const options = { tracerProvider: view.tracerProvider, model: GPT };
  await withSpan("ask", options, () => completions.create(chat));
  await drain(withSpan("ask", options, () => completions.create(counted)));
  await withSpan("ask", options, async () => (await completions.create(chat)).choices[0].message);
  assert.deepEqual(
    (await view.traces()).map((trace) => [trace.spanCount, trace.inputTokens, trace.tokensPartial]),
    Array(3).fill([2, 1000, false]),
  );
});

Deno.test("a span holds what it takes to send an OpenAI call again", async () => {
  await using mock = provider([{ text: '{"id":"A-1001"}' }]);
  const { tracerProvider, ...spans } = recorder();
  const openai = instrument(mock.openai(), { tracerProvider });
  const picture = { url: "data:image/png;base64,iVBORw0KGgo=", detail: "low" };
  const call = { name: "lookup", arguments: '{"id":12345678901234567890}' };
  const settings = { temperature: 0, top_p: 0.9, tool_choice: "auto", store: false };
  await openai.chat.completions.parse({
    model: GPT,
    messages: [
      { role: "developer", content: "Be brief" },
      { role: "user", name: "ada", content: [{ type: "image_url", image_url: picture }] },
      {
        role: "assistant",
        content: null,
        tool_calls: [{ id: "c", type: "function", function: call }],
      },
      { role: "tool", tool_call_id: "c", content: "shipped" },
    ],
    ...settings,
    max_completion_tokens: 99,
    frequency_penalty: 0.1,
    presence_penalty: 0.2,
    seed: 7,
    n: 1,
    stop: "END",
    reasoning_effort: "low",
    tools: [zodFunction({ name: "lookup", description: "Finds an order.", parameters: Order })],
    response_format: zodResponseFormat(Order, "order"),
  });
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "c2VhbGVk" };
  await openai.responses.parse({
    model: GPT,
    input: [
      user,
      reasoning,
      { type: "function_call", call_id: "c", name: "lookup", arguments: "{}" },
      { type: "function_call_output", call_id: "c", output: "shipped" },
    ],
    ...settings,
    previous_response_id: "resp_0",
    tools: [{ type: "web_search" }, { type: "function", name: "lookup", parameters: {} }],
    text: { format: zodTextFormat(Order, "order") },
  });

  const [first, second] = spans.all();
  const [{ model: _, messages: __, tools, ...rest }, sent] = mock.sent();
  assert.deepEqual(json(first, "llm.invocation_parameters"), rest);
  assert.deepEqual(json(first, "gen_ai.tool.definitions"), [
    { type: "function", ...tools[0].function },
  ]);
  const named = Object.entries(first.attributes)
    .filter(([key]) => /^(gen_ai\.(request|output\.type|response\.id)|openai|server\.a)/.test(key));
  assert.deepEqual(Object.fromEntries(named), {
    "gen_ai.request.model": GPT,
    "gen_ai.request.temperature": 0,
    "gen_ai.request.top_p": 0.9,
    "gen_ai.request.max_tokens": 99,
    "gen_ai.request.frequency_penalty": 0.1,
    "gen_ai.request.presence_penalty": 0.2,
    "gen_ai.request.seed": 7,
    "gen_ai.request.choice.count": 1,
    "gen_ai.request.stop_sequences": ["END"],
    "gen_ai.request.reasoning.level": "low",
    "gen_ai.output.type": "json",
    "gen_ai.response.id": "chatcmpl-1",
    "openai.api.type": "chat_completions",
    "server.address": "127.0.0.1",
  });
  const blob = { type: "blob", modality: "image", mime_type: "image/png", content: "iVBORw0KGgo=" };
  const result = { type: "tool_call_response", id: "c", response: "shipped" };
  assert.deepEqual(json(first, "gen_ai.input.messages"), [
    { role: "developer", parts: [{ type: "text", content: "Be brief" }] },
    { role: "user", name: "ada", parts: [{ ...blob, detail: "low" }] },
    { role: "assistant", parts: [{ type: "tool_call", id: "c", ...call }] },
    { role: "tool", parts: [result] },
  ]);

  assert.deepEqual(json(second, "llm.invocation_parameters"), {
    ...settings,
    previous_response_id: "resp_0",
    text: sent.text,
  });
  assert.deepEqual(json(second, "gen_ai.tool.definitions"), sent.tools);
  assert.deepEqual(json(second, "gen_ai.input.messages").slice(1), [
    {
      role: "assistant",
      parts: [{ type: "reasoning", content: "", id: "rs_1", encrypted_content: "c2VhbGVk" }],
    },
    { role: "assistant", parts: [{ type: "tool_call", id: "c", name: "lookup", arguments: {} }] },
    { role: "tool", parts: [result] },
  ]);
  assert.equal(second.attributes["openai.api.type"], "responses");
  assert.equal(second.attributes["gen_ai.output.type"], "json");
});

Deno.test("a span holds what it takes to send an Anthropic call again", async () => {
  await using mock = provider([LOOKUP]);
  const { tracerProvider, ...spans } = recorder();
  const anthropic = instrument(mock.anthropic(), { tracerProvider });
  const { content } = await anthropic.messages.stream(messages).finalMessage();
  const cache_control = { type: "ephemeral" };
  const thinking = { type: "enabled", budget_tokens: 2000 };
  const failure = { type: "tool_result", tool_use_id: "call_1", content: "No", is_error: true };
  const pdf = { type: "document", source: { type: "url", url: "https://example.com/a.pdf" } };
  await anthropic.messages.create({
    ...messages,
    system: [{ type: "text", text: "Be brief", cache_control }],
    messages: [{ role: "user", content: [pdf] }, { role: "assistant", content }, {
      role: "user",
      content: [failure],
    }],
    thinking,
    tools: [{ name: "lookup", description: "Finds.", input_schema: { type: "object" } }],
  });
  const [first, second] = spans.all();
  const parts = [
    { type: "reasoning", content: "I need the order.", signature: "c2lnbmVk" },
    { type: "text", content: "One moment." },
    { type: "tool_call", id: "call_1", name: "lookup", arguments: { id: "A-1001" } },
  ];
  for (const span of [first, second]) {
    assert.deepEqual(json(span, "gen_ai.output.messages"), [
      { role: "assistant", parts, finish_reason: "tool_use" },
    ]);
  }
  assert.deepEqual(json(second, "gen_ai.input.messages"), [
    { role: "user", parts: [{ type: "uri", modality: "document", uri: pdf.source.url }] },
    { role: "assistant", parts },
    {
      role: "tool",
      parts: [{ type: "tool_call_response", id: "call_1", response: "No", is_error: true }],
    },
  ]);
  assert.deepEqual(json(second, "gen_ai.system_instructions"), [
    { type: "text", content: "Be brief", cache_control },
  ]);
  assert.deepEqual(json(second, "gen_ai.tool.definitions"), [
    { type: "function", name: "lookup", description: "Finds.", parameters: { type: "object" } },
  ]);
  assert.deepEqual(json(second, "llm.invocation_parameters"), { max_tokens: 100, thinking });
});

Deno.test("embeddings have their tokens and cost, and a lone query keeps its vector", async () => {
  await using mock = provider();
  await using view = await viewer();
  const { embeddings } = instrument(mock.openai(), view);
  const { data } = await embeddings.create({ model: EMBEDDER, input: "A refund" });
  await embeddings.create({ model: EMBEDDER, input: ["a", "b"], encoding_format: "float" });
  const [one, two] = (await view.traces()).map(({ spans }) => spans[0]);
  assert.deepEqual(
    [one, two].map((span) => [span.name, span.inputTokens, span.cost, span.input.text]),
    [
      [`embeddings ${EMBEDDER}`, 500, 0.00001, "A refund"],
      [`embeddings ${EMBEDDER}`, 1000, 0.00002, '["a","b"]'],
    ],
  );
  const vector = ({ attributes }) => attributes["embedding.embeddings.0.embedding.vector"];
  assert.deepEqual([vector(one), vector(two)], [data[0].embedding, undefined]);
  assert.equal(two.attributes["gen_ai.embeddings.dimension.count"], 3);
});

Deno.test("a tool loop is one trace, with its model calls and its tool calls", async (t) => {
  const calls = ["A-1001", "B-2"].map((id) => ({ id: `call_${id}`, name: "lookup", args: { id } }));
  await using mock = provider([{ text: "One moment.", calls }, ANSWER]);
  await using view = await viewer();
  const openai = instrument(mock.openai(), view);
  const anthropic = instrument(mock.anthropic(), view);
  const lookup = ({ id }) => withSpan("sql", () => `${id} shipped`);
  const zod = [zodFunction({ name: "lookup", parameters: Order, function: lookup })];
  const plain = [{ type: "function", function: { function: lookup, parse: JSON.parse } }];
  const tools = [betaZodTool({ name: "lookup", description: "", inputSchema: Order, run: lookup })];
  const loops = {
    "runTools": () => openai.chat.completions.runTools({ ...chat, tools: zod }).done(),
    "runTools, streamed": () =>
      openai.chat.completions.runTools({ ...counted, tools: plain }).done(),
    "toolRunner": () => anthropic.beta.messages.toolRunner({ ...messages, tools }),
    "toolRunner, streamed and by hand": async () => {
      const runner = anthropic.beta.messages.toolRunner({ ...streamed(messages), tools });
      for await (const _ of runner) await runner.generateToolResponse();
    },
  };
  for (const [index, [name, loop]] of Object.entries(loops).entries()) {
    await t.step(name, async () => {
      await loop();
      const { spans, input, inputTokens, status } = (await view.traces())[index];
      assert.deepEqual([input, inputTokens, status], [QUESTION, 2000, "completed"]);
      const children = spans.filter(({ parentSpanId }) => parentSpanId === spans[0].spanId);
      assert.deepEqual(children.map(({ type }) => type), ["model", "tool", "tool", "model"]);
      assert.deepEqual([spans[0].type, spans.length], ["agent", 7]);
      assert.deepEqual(
        children.slice(1, 3).map(({ tool }) => [tool.id, tool.arguments, tool.result]),
        calls.map(({ id, args }) => [id, JSON.stringify(args), `{"result":"${args.id} shipped"}`]),
      );
      const [definition] = JSON.parse(children[0].attributes["gen_ai.tool.definitions"]);
      assert.deepEqual([definition.type, definition.name], ["function", "lookup"]);
      assert.doesNotMatch(JSON.stringify(definition), /Function]/);
    });
  }
});

Deno.test("a call that fails, at any point, fails its span and keeps what had come", async () => {
  const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  await using mock = provider([
    { status: 401, text: "Wrong key: plain-words-as-key" },
    { body: "{ cut" },
    { ...ANSWER, failure: "The model broke" },
    { ...ANSWER, cut: 3, then: overloaded },
  ]);
  const { tracerProvider, ...spans } = recorder();
  const openai = instrument(mock.openai(), { tracerProvider });
  const anthropic = instrument(mock.anthropic(), { tracerProvider });
  await assert.rejects(openai.chat.completions.create(chat), { status: 401 });
  await assert.rejects(openai.chat.completions.parse(chat), SyntaxError);
  await openai.responses.create(responses);
  await assert.rejects(anthropic.messages.stream(messages).done(), /Overloaded/);
  assert.throws(() => anthropic.messages.create({ ...messages, max_tokens: 1e6 }), /Streaming/);

  const expected = [
    /401 Wrong key: \[REDACTED]$/,
    /^Syntax/,
    /model broke/,
    /Overloaded/,
    /Stream/,
  ];
  assert.equal(spans.all().length, expected.length);
  spans.all().forEach(({ status }, index) => assert.match(status.message, expected[index]));
  const cut = spans.all()[3];
  assert.equal(json(cut, "gen_ai.output.messages")[0].parts[0].content, "It ha");
  assert.equal(cut.attributes["gen_ai.usage.input_tokens"], 1000);
  assert.equal(cut.attributes["gen_ai.usage.output_tokens"], undefined);
});

Deno.test("a stream that is left or aborted is stopped, and so is the model", async () => {
  await using mock = provider([{ ...ANSWER, cut: 4 }]);
  const { tracerProvider, ...spans } = recorder();
  const openai = instrument(mock.openai(), { tracerProvider });
  const anthropic = instrument(mock.anthropic(), { tracerProvider });
  for await (const { delta } of await openai.responses.create(streamed(responses))) {
    if (delta) break;
  }
  await new Promise((resolve) => {
    const helper = anthropic.messages.stream(messages).on("abort", resolve);
    helper.on("text", (_, text) => text.length > 5 && helper.abort());
  });
  (await openai.chat.completions.create(counted)).controller.abort();
  const { body } = await openai.chat.completions.create(counted).asResponse();
  await body.cancel();

  await until(() => mock.stalled.size === 0 && spans.all().length === 4);
  assert.deepEqual(spans.all().map(eventNames), Array(4).fill(["nodestep.cancelled"]));
  assert.deepEqual(
    spans.all().slice(0, 2).map((span) => json(span, "gen_ai.output.messages")[0].parts[0].content),
    ["It ha", "It has shi"],
  );
});

Deno.test("a call that its node does not wait for is recorded whole, under that node", async () => {
  await using mock = provider();
  const { tracerProvider, ...spans } = recorder();
  const { completions } = instrument(mock.openai(), { tracerProvider }).chat;
  let pending;
  await instrument(chain({ ask: () => void (pending = completions.create(chat)) }), {
    tracerProvider,
  }).invoke({});
  const span = await until(() => spans.named(`chat ${GPT}`)[0]);
  assert.deepEqual([span.status.code, span.attributes["gen_ai.usage.input_tokens"]], [0, 1000]);
  assert.equal(spans.parentOf(span).name, "nodestep.node ask");
  assert.equal((await pending).choices[0].message.content, ANSWER.text);
});

Deno.test("OpenAI itself is asked for a stream's tokens, and the caller sees no difference", async () => {
  await using mock = provider();
  const { tracerProvider, ...spans } = recorder();
  const toMock = (url, init) => fetch(mock.options.baseURL + new URL(url).pathname, init);
  const official = () => mock.openai({ baseURL: "https://api.openai.com/v1", fetch: toMock });
  const traced = instrument(official(), { tracerProvider });
  const format = { response_format: { type: "text" } };
  for (
    const read of [
      ({ chat: { completions } }) => drain(completions.create(streamed(chat))),
      ({ chat: { completions } }) =>
        completions.stream({ ...chat, ...format }).finalChatCompletion(),
      async ({ chat: { completions } }) =>
        (await completions.create(streamed(chat)).asResponse()).text(),
    ]
  ) assert.deepEqual(await read(traced), await read(official()));
  await drain(
    instrument(mock.openai(), { tracerProvider }).chat.completions.create(streamed(chat)),
  );

  await until(() => spans.all().length === 4);
  assert.deepEqual(
    spans.all().map(({ attributes }) => attributes["gen_ai.usage.output_tokens"]),
    [50, 50, undefined, undefined],
  );
  assert.equal(mock.sent().at(-1).stream_options, undefined);
});

Deno.test("the provider is read from the client", async () => {
  await using mock = provider();
  const { tracerProvider, ...spans } = recorder();
  const toMock = (url, init) => fetch(mock.options.baseURL + new URL(url).pathname, init);
  for (
    const [client, providerName] of [
      [mock.openai({ baseURL: "https://api.groq.com/openai/v1", fetch: toMock })],
      [new AzureOpenAI({ ...mock.options, apiVersion: "2025-04-01" })],
      [mock.openai(), "acme"],
    ]
  ) await instrument(client, { tracerProvider, providerName }).chat.completions.create(chat);
  assert.deepEqual(
    spans.all().map(({ attributes }) => attributes["gen_ai.provider.name"]),
    ["groq", "azure.ai.openai", "acme"],
  );
});

Deno.test("Anthropic's client adds no span of its own", async () => {
  await using mock = provider();
  const { tracerProvider, ...spans } = recorder();
  const client = instrument(mock.anthropic({ openTelemetry: { tracerProvider } }), {
    tracerProvider,
  });
  await client.withOptions({ timeout: 9000 }).messages.stream(messages).done();
  assert.deepEqual(spans.tree(), [`chat ${CLAUDE}`]);
});

Deno.test("with capture off, a client's span has its counts and settings and no content", async () => {
  await using mock = provider([LOOKUP]);
  const { tracerProvider, ...spans } = recorder();
  const openai = instrument(mock.openai(), { tracerProvider, captureContent: false });
  const tools = [{ type: "function", name: "lookup", parameters: {} }];
  await drain(openai.responses.create({ ...streamed(responses), tools, temperature: 1 }));
  await openai.embeddings.create({ model: EMBEDDER, input: QUESTION });
  assert.doesNotMatch(spans.text(), /brief|A-1001|moment|lookup|vector/);
  assert.match(spans.text(), /temperature":1.*input_tokens":1000.*input_tokens":500/);
});

Deno.test("many streams at once do not mix", async () => {
  await using mock = provider(Array.from({ length: 40 }, (_, i) => ({ text: `${i} `.repeat(50) })));
  const { tracerProvider, ...spans } = recorder();
  const { completions } = instrument(mock.openai(), { tracerProvider }).chat;
  await Promise.all(
    Array.from(
      { length: 40 },
      () => withSpan("user", { tracerProvider }, () => completions.stream(counted).finalContent()),
    ),
  );
  assert.equal(spans.named(`chat ${GPT}`).length, 40);
  for (const span of spans.named(`chat ${GPT}`)) {
    assert.equal(
      json(span, "gen_ai.output.messages")[0].parts[0].content,
      spans.parentOf(span).attributes["output.value"],
    );
  }
});

Deno.test("instructions show beside a developer's message, and the same text only once", async () => {
  await using mock = provider();
  await using view = await viewer();
  const { responses } = instrument(mock.openai(), view);
  for (const content of ["Use French", "Be brief"]) {
    const input = [{ role: "developer", content }];
    await responses.create({ model: GPT, instructions: "Be brief", input });
  }
  assert.deepEqual((await view.traces()).map(({ spans }) => transcript(spans[0].messages.input)), [
    ["system text: Be brief", "system text: Use French"],
    ["system text: Be brief"],
  ]);
});

Deno.test("a conversation of 60 turns under a 20 KB prompt is whole in its last call", async () => {
  await using mock = provider([LOOKUP]);
  await using view = await viewer();
  const anthropic = instrument(mock.anthropic(), view);
  const request = { ...messages, system: SYSTEM.repeat(2), messages: [user] };
  await withSpan("agent", { tracerProvider: view.tracerProvider }, async () => {
    for (let turn = 0; turn < 60; turn++) {
      const { content } = await anthropic.messages.stream(request).finalMessage();
      const result = {
        type: "tool_result",
        tool_use_id: "call_1",
        content: `${turn} `.repeat(200),
      };
      request.messages.push({ role: "assistant", content }, { role: "user", content: [result] });
    }
  });
  const [{ spans, inputTokens }] = await view.traces();
  const { input } = spans.at(-1).messages;
  assert.deepEqual([inputTokens, input.length, spans.at(-1).shortened], [60_000, 2 + 2 * 59, []]);
  assert.equal(input[0].parts[0].text, request.system);
  assert.equal(input.at(-1).parts[0].result, "58 ".repeat(200));
});
