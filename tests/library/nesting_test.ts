import { ChatOpenAI } from "@langchain/openai";
import { instrument } from "nodeartifact";
import assert from "node:assert/strict";
import { createAgent } from "langchain";
import { chain, drain, lookupTool } from "./agents.ts";
import { json, receiver, recorder } from "./support.ts";

const USAGE = { prompt_tokens: 11, completion_tokens: 5, total_tokens: 16 };

/** Answers as OpenAI does: three parallel tool calls for a question, and then a text. */
function openAi({ text }) {
  const { messages, stream } = JSON.parse(text);
  const asks = messages.at(-1).role === "user";
  const tool_calls = [0, 1, 2].map((index) => ({
    index,
    id: `${messages[0].content}/${index}`,
    type: "function",
    function: { name: "lookup", arguments: `{"id":"${messages[0].content}/${index}"}` },
  }));
  const message = {
    role: "assistant",
    ...asks ? { content: null, tool_calls } : { content: "Do" },
  };
  const finish_reason = asks ? "tool_calls" : "stop";
  const reply = (choices, usage?) => ({ id: crypto.randomUUID(), model: "luna-1", choices, usage });
  if (!stream) return Response.json(reply([{ index: 0, message, finish_reason }], USAGE));
  const chunks = [
    reply([{ index: 0, delta: message }]),
    reply([{ index: 0, delta: { content: asks ? "" : "ne" }, finish_reason }]),
    reply([], USAGE),
  ];
  const events = [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"];
  return new Response(events.map((data) => `data: ${data}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });
}

function chatOpenAi(url, tracer, fields = {}) {
  return new ChatOpenAI({
    model: "luna",
    apiKey: "test",
    useResponsesApi: false,
    configuration: {
      baseURL: url,
      fetch(address, init) {
        const asked = JSON.parse(init.body).messages[0].content;
        tracer.startSpan("http", { attributes: { asked } }).end();
        return fetch(address, init);
      },
    },
    ...fields,
  });
}

Deno.test("users' spans nest under the right call in 50 concurrent runs", async () => {
  await using server = receiver(openAi);
  const { tracerProvider, ...spans } = recorder();
  const tracer = tracerProvider.getTracer("app");
  const lookup = lookupTool(async ({ id }) => {
    // The calls end in another order than they began.
    for (let turn = 0; turn <= id.length % 3; turn++) await new Promise(setImmediate);
    tracer.startSpan("sql", { attributes: { id } }).end();
    return "found";
  });
  const model = chatOpenAi(server.url, tracer, { maxConcurrency: 4 });
  const agent = instrument(createAgent({ model, tools: [lookup] }), { tracerProvider });
  const ways = [
    (input) => agent.invoke(input),
    (input) => drain(agent.stream(input, { streamMode: "messages" })),
    (input) => drain(agent.streamEvents(input, { version: "v2" })),
    (input) => drain(agent.streamEvents(input, { version: "v3" })),
  ];
  await Promise.all(Array.from({ length: 50 }, (_, i) => ways[i % 4]({ messages: [`q${i}`] })));

  assert.equal(spans.named("sql").length, 150);
  for (const span of spans.named("sql")) {
    assert.equal(spans.parentOf(span).attributes["gen_ai.tool.call.id"], span.attributes.id);
  }
  assert.equal(spans.named("http").length, 100);
  for (const span of spans.named("http")) {
    const chat = spans.parentOf(span);
    const run = spans.parentOf(spans.parentOf(chat));
    const { asked } = span.attributes;
    assert.equal(json(chat, "gen_ai.input.messages")[0].parts[0].content, asked);
    assert.equal(json(run, "nodestep.input").messages[0].content, asked);
    assert.equal(chat.attributes["gen_ai.request.model"], "luna");
    assert.equal(chat.attributes["gen_ai.provider.name"], "openai");
    assert.equal(chat.attributes["gen_ai.usage.input_tokens"], 11);
    assert.equal(chat.attributes["gen_ai.response.finish_reasons"].length, 1);
  }
  assert.equal(spans.all().filter(({ name }) => name.startsWith("chat")).length, 100);
  assert.equal(new Set(spans.all().map((span) => span.spanContext().traceId)).size, 50);
});

Deno.test("a streamed OpenAI call is current while it runs, and is named by its response", async () => {
  await using server = receiver(openAi);
  const { tracerProvider, ...spans } = recorder();
  const tracer = tracerProvider.getTracer("app");
  const model = chatOpenAi(server.url, tracer);
  const ask = async () => {
    for await (const _ of await model.stream([["user", "Hi"], ["assistant", "Yes?"]])) {
      tracer.startSpan("chunk").end();
    }
  };
  await tracer.startActiveSpan("request", async (span) => {
    await instrument(chain({ ask }), { tracerProvider }).invoke({});
    span.end();
  });
  const chat = spans.one("chat luna-1");
  assert.equal(spans.parentOf(spans.one("http")), chat);
  assert.equal(spans.parentOf(spans.one("nodestep.graph chain")).name, "request");
  for (const span of spans.named("chunk")) {
    assert.equal(spans.parentOf(span).name, "nodestep.node ask");
  }
  assert.deepEqual(json(chat, "gen_ai.output.messages"), [
    { role: "assistant", parts: [{ type: "text", content: "Done" }], finish_reason: "stop" },
  ]);
  assert.equal(chat.attributes["gen_ai.usage.output_tokens"], 5);
});

Deno.test("a model's own streamEvents() is one call, from its first use", async () => {
  await using server = receiver(openAi);
  const { tracerProvider, ...spans } = recorder();
  const model = chatOpenAi(server.url, tracerProvider.getTracer("app"));
  const ask = async () => ({ log: (await model.streamEvents("Hi")).tool_calls });
  const { log } = await instrument(chain({ ask }), { tracerProvider }).invoke({});
  assert.deepEqual(spans.tree().slice(2), ["    chat luna-1", "      http"]);
  const span = spans.one("chat luna-1");
  assert.equal(span.attributes["gen_ai.usage.input_tokens"], 11);
  const [{ parts, finish_reason }] = json(span, "gen_ai.output.messages");
  assert.equal(finish_reason, "tool_calls");
  assert.equal(log.length, 3);
  assert.deepEqual(
    parts,
    log.map(({ id, name, args }) => ({ type: "tool_call", id, name, arguments: args })),
  );
});
