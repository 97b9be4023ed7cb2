import {
  enableTracing,
  flushTraces,
  getSession,
  instrument,
  noTrace,
  setSession,
  traced,
  withSession,
  withSpan,
} from "nodeartifact";
import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter } from "@opentelemetry/sdk-trace-base";
import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { chain, drain, lookupTool, orderModel } from "./agents.ts";
import { captureWarnings, json, recorder, spanViews, until } from "./support.ts";

/** The spans of `work`, under process-wide tracing. */
async function tracing(work, options = {}) {
  const exporter = new InMemorySpanExporter();
  enableTracing({ exporters: [exporter], ...options });
  await work();
  await flushTraces();
  const spans = exporter.getFinishedSpans();
  return spanViews({ getFinishedSpans: () => spans });
}

@traced
class Agent {
  #count = 0;
  static kind = "support";
  greet = (name) => `Hello, ${name}`;
  @noTrace
  quiet = () => this._count();

  async answer(question, { polite } = { polite: true }) {
    await Promise.resolve();
    return { text: this.greet(question), polite, count: this.helper() + this.#secret() };
  }

  _count() {
    return ++this.#count;
  }

  @noTrace
  helper() {
    return this.quiet();
  }

  @traced
  #secret() {
    return 0;
  }

  async *words() {
    yield this._count();
    yield this._count();
  }

  fail() {
    throw new TypeError("no such order");
  }
}

Deno.test("a traced class records each call, inner and private ones too", async () => {
  const spans = await tracing(async () => {
    const agent = new Agent();
    assert.deepEqual(await agent.answer("Ada"), { text: "Hello, Ada", polite: true, count: 1 });
    assert.equal(agent._count(), 2);
    assert.ok(agent instanceof Agent);
    assert.deepEqual(Object.keys(agent), ["greet", "quiet"]);
    assert.deepEqual([Agent.name, Agent.kind, agent.answer.length], ["Agent", "support", 1]);
  });
  assert.deepEqual(spans.tree(), [
    "method.answer",
    "  method.greet",
    "  method._count",
    "  method.#secret",
    "method._count",
  ]);
  const [answer, greet] = spans.all();
  const { "agent.call_id": callId, ...attributes } = answer.attributes;
  assert.deepEqual(attributes, {
    "session.id": getSession(),
    "openinference.span.kind": "AGENT",
    "nooa.viewer.plugin": "method",
    "agent.name": "Agent",
    "agent.method": "answer",
    "agent.method_signature": "answer(question, {…})",
    "input.mime_type": "application/json",
    "input.value": '{"args":["Ada"],"kwargs":{}}',
    "output.mime_type": "application/json",
    "output.value": '{"text":"Hello, Ada","polite":true,"count":1}',
  });
  assert.match(getSession(), /^\d{8}_\d{6}_[\da-f]{8}$/);
  assert.equal(greet.attributes["agent.parent_call_id"], callId);
  assert.equal(greet.attributes["output.value"], "Hello, Ada");
  assert.equal(answer.status.code, 1);
});

Deno.test("a generator is one span that ends with it, also on a break", async () => {
  const spans = await tracing(async () => {
    assert.deepEqual(await drain(new Agent().words()), [1, 2]);
    for await (const _ of new Agent().words()) break;
  });
  assert.deepEqual(spans.tree(), [
    "method.words",
    "  method._count",
    "  method._count",
    "method.words",
    "  method._count",
  ]);
  assert.deepEqual(spans.named("method.words").map((s) => json(s, "output.value")), [[1, 2], [1]]);
});

Deno.test("an error reaches the caller unchanged, and fails the span", async () => {
  const spans = await tracing(() => assert.throws(() => new Agent().fail(), TypeError));
  const span = spans.one("method.fail");
  assert.deepEqual(span.status, { code: 2, message: "TypeError: no such order" });
  assert.match(span.events[0].attributes["exception.stacktrace"], /classes_test/);
  assert.equal(span.attributes["output.value"], undefined);
});

Deno.test("a subclass of a traced class is traced, and instrumenting it adds nothing", async () => {
  class Child extends Agent {
    override _count() {
      return 10 * super._count();
    }
  }
  const spans = await tracing(() => {
    assert.equal(new Child()._count(), 10);
    instrument(new Child())._count();
  });
  const withSuper = ["method._count", "  method._count"];
  assert.deepEqual(spans.tree(), [...withSuper, ...withSuper]);
  assert.ok(spans.all().every((span) => span.attributes["agent.name"] === "Child"));
});

Deno.test("a traced class keeps its statics, private ones and factories included", async () => {
  @traced
  class Open {
    static greeting = "Hello";
    static create() {
      return new Open();
    }
    greet() {
      return Open.greeting;
    }
  }
  @traced
  class Closed {
    static #count = 0;
    count() {
      return ++Closed.#count;
    }
  }
  const spans = await tracing(() => {
    Open.greeting = "Hi";
    assert.equal(Open.create().greet(), "Hi");
    assert.ok(Open.create() instanceof Open);
    assert.equal(new Open().constructor, Open);
    assert.equal(new Closed().count(), 1);
  });
  assert.deepEqual(spans.tree(), ["method.greet", "method.count"]);
});

Deno.test("the decorators also take the arguments of experimentalDecorators", async () => {
  class Legacy {
    shown() {}
    hidden() {}
  }
  const hidden = Object.getOwnPropertyDescriptor(Legacy.prototype, "hidden");
  noTrace(Legacy.prototype, "hidden", hidden);
  const spans = await tracing(() => {
    const legacy = new (traced(Legacy))();
    legacy.shown();
    legacy.hidden();
  });
  assert.deepEqual(spans.tree(), ["method.shown"]);
});

Deno.test("instrument() leaves alone what is not the object's own behaviour", async () => {
  const { tracerProvider, ...spans } = recorder();
  let asked = 0;
  const lazy = { then: () => asked++ };
  const cancellable = Object.assign(Promise.resolve(), { cancel() {} });
  class Service extends EventEmitter {
    Failure = class extends Error {};
    client = Object.assign(() => "called", { baseUrl: "here" });
    get size() {
      return this.measure();
    }
    measure() {
      return 1;
    }
    query = () => lazy;
    start = () => cancellable;
    self() {
      return this;
    }
    toJSON() {
      return { size: this.size };
    }
  }
  const service = new Service();
  const { Failure } = service;
  assert.equal(instrument(service, { tracerProvider }), service);
  service.emit("nothing");
  assert.equal(service.Failure, Failure);
  assert.equal(service.client.baseUrl, "here");
  assert.equal(service.query(), lazy);
  await until(() => spans.all().length > 0);
  assert.equal(asked, 0);
  assert.equal(service.self(), service);
  assert.deepEqual(spans.tree(), ["method.query", "method.self"]);
  assert.deepEqual(json(spans.one("method.self"), "output.value"), { size: 1 });
  assert.equal(service.start(), cancellable);
});

Deno.test("a frozen object works untraced, with one warning", () => {
  using warnings = captureWarnings();
  assert.equal(
    instrument(Object.freeze({ a: () => 1, b: () => 2 }), {
      tracerProvider: recorder().tracerProvider,
    }).a(),
    1,
  );
  assert.equal(warnings.lines.length, 1);
  assert.match(warnings.lines[0], /Object\.a: the object is frozen/);
});

Deno.test("withSpan gives each of NOOA's names its kind", async () => {
  const spans = await tracing(() =>
    instrument({
      solve: () =>
        withSpan("generation", () => {
          withSpan("code_execution", { input: "1 + 1" }, () => ({ stdout: "2" }));
          withSpan("tool_execution.search", { input: { q: "x" } }, () => "found");
          withSpan("method_call.plan", () => {});
          withSpan(
            "fetch docs",
            { kind: "RETRIEVER" },
            (span) => span.setAttribute("hits", 3) && 0,
          );
          return withSpan("anything", () => Promise.resolve(7));
        }),
    }).solve()
  );
  assert.deepEqual(
    spans.all().slice(1).map(({ name, attributes: a }) => [
      name,
      ...["openinference.span.kind", "tool.name", "input.value", "output.value"].map((k) => a[k]),
    ]),
    [
      ["generation", "CHAIN", undefined, undefined, "7"],
      ["code_execution", "TOOL", "code_executor", '{"code":"1 + 1"}', '{"stdout":"2"}'],
      ["tool_execution.search", "TOOL", "search", '{"q":"x"}', "found"],
      ["method_call.plan", "TOOL", "generated_method:plan", undefined, undefined],
      ["fetch docs", "RETRIEVER", undefined, undefined, "0"],
      ["anything", "CHAIN", undefined, undefined, "7"],
    ],
  );
  const id = spans.one("generation").attributes["generation.id"];
  assert.match(id, /^[\da-f-]{36}$/);
  assert.equal(spans.one("code_execution").attributes["generation.id"], id);
  assert.equal(spans.one("fetch docs").attributes.hits, 3);
});

Deno.test("withSpan reads a model's messages and tokens off a provider's response", async () => {
  const call = { id: "c1", type: "function", function: { name: "lookup", arguments: '{"id":1}' } };
  const responses = [
    {
      choices: [{ message: { role: "assistant", content: "One moment", tool_calls: [call] } }],
      usage: { prompt_tokens: 9, completion_tokens: 4 },
    },
    {
      content: [
        { type: "text", text: "One moment" },
        { type: "tool_use", id: "c1", name: "lookup", input: { id: 1 } },
      ],
      usage: { input_tokens: 9, output_tokens: 4 },
    },
  ];
  const spans = await tracing(() => {
    for (const response of responses) withSpan("ask", { model: "m", input: "Hi" }, () => response);
  });
  assert.equal(spans.all().length, 2);
  for (const [at, { attributes }] of spans.all().entries()) {
    const output = "llm.output_messages.0.message";
    assert.deepEqual(attributes, {
      "nodeartifact.result_form": [["chat", "other"][at]],
      "session.id": getSession(),
      "openinference.span.kind": "LLM",
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": "m",
      "gen_ai.usage.input_tokens": 9,
      "gen_ai.usage.output_tokens": 4,
      "llm.model_name": "m",
      "llm.token_count.prompt": 9,
      "llm.token_count.completion": 4,
      "llm.input_messages.0.message.role": "user",
      "llm.input_messages.0.message.content": "Hi",
      [`${output}.role`]: "assistant",
      [`${output}.content`]: "One moment",
      [`${output}.tool_calls.0.tool_call.id`]: "c1",
      [`${output}.tool_calls.0.tool_call.function.name`]: "lookup",
      [`${output}.tool_calls.0.tool_call.function.arguments`]: '{"id":1}',
    });
  }
});

Deno.test("a long prompt and its reply are both whole under another provider's attribute limit", () => {
  const { tracerProvider, one } = recorder();
  const input = Array.from({ length: 200 }, (_, i) => ({ role: "user", content: `${i}` }));
  withSpan("ask", { tracerProvider, model: "m", input }, () => "Yes");
  const { attributes, droppedAttributesCount } = one("ask");
  assert.equal(droppedAttributesCount, 0);
  assert.deepEqual(
    json(one("ask"), "gen_ai.input.messages").map(({ parts }) => parts[0].content),
    input.map(({ content }) => content),
  );
  assert.equal(attributes["llm.output_messages.0.message.content"], "Yes");
  assert.equal(attributes["nodestep.truncated"], undefined);
});

Deno.test("models, tools, graphs and the user's own spans nest under a method", async () => {
  const model = orderModel();
  const graph = instrument(chain({ a: () => {} }));
  const spans = await tracing(() =>
    instrument({
      async work() {
        await model.invoke("Hi");
        await lookupTool().invoke({ id: "1" });
        await graph.invoke({});
        await trace.getTracer("app").startActiveSpan("own", async (span) => {
          await Promise.resolve();
          span.end();
        });
      },
    }).work()
  );
  assert.deepEqual(spans.tree().sort(), [
    "    nodestep.node a",
    "  chat gpt-6-luna",
    "  nodestep.graph chain",
    "  own",
    "  tool_execution.lookup",
    "method.work",
  ]);
  const { attributes } = spans.one("chat gpt-6-luna");
  assert.equal(attributes["openinference.span.kind"], "LLM");
  assert.equal(attributes["llm.input_messages.0.message.content"], "Hi");
  assert.equal(attributes["llm.token_count.prompt"], 120);
});

Deno.test("concurrent sessions do not mix, and a thread is the session unless one is set", async () => {
  const graph = instrument(chain({ a: () => void trace.getTracer("app").startSpan("own").end() }));
  const inThread = () => graph.invoke({}, { configurable: { thread_id: "thread" } });
  const sessions = async (work) =>
    (await tracing(work)).all().map((span) => span.attributes["session.id"]);

  const concurrent = await tracing(() =>
    Promise.all(["a", "b", "c"].map((id) => withSession(id, () => new Agent().answer(id))))
  );
  for (const span of concurrent.named("method.greet")) {
    assert.equal(span.attributes["session.id"], json(span, "input.value").args[0]);
  }
  assert.deepEqual(await sessions(inThread), ["thread", "thread", "thread"]);
  setSession("set");
  assert.deepEqual(await sessions(inThread), ["set", "set", "set"]);
  assert.deepEqual(await sessions(() => withSession("in", inThread)), ["in", "in", "in"]);
  assert.equal(withSession("in", getSession), "in");
  setSession(undefined);
  assert.throws(() => setSession(""), /non-empty string/);
});

Deno.test("enableTracing keeps its exporters without arguments, and replaces them with some", async () => {
  const received = [];
  const exporter = (label) => ({
    export(spans, done) {
      for (const { name, resource } of spans) {
        received.push([label, name, resource.attributes.experiment, resource.attributes.team]);
      }
      done({ code: 0 });
    },
    shutdown: () => Promise.resolve(),
  });
  enableTracing({
    exporters: [exporter("old")],
    experiment: "A",
    resourceAttributes: { team: "x" },
  });
  enableTracing();
  withSpan("one", () => {});
  enableTracing({ exporters: [exporter("new"), exporter("also")], experiment: "B" });
  withSpan("two", () => {});
  await flushTraces();
  assert.deepEqual(received, [
    ["old", "one", "A", "x"],
    ["new", "two", "B", "x"],
    ["also", "two", "B", "x"],
  ]);
  assert.throws(() => enableTracing({ exporters: ["jsonl"] }), /pass an exporter/);
});
