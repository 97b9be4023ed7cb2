import { enableTracing, flushTraces, instrument, traced, withSpan } from "nodeartifact";
import { InMemorySpanExporter } from "@opentelemetry/sdk-trace-base";
import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { drain } from "./agents.ts";
import { captureWarnings, json, recorder, runDeno } from "./support.ts";

Deno.test("a method's span has the first line of its doc comment", () => {
  const { tracerProvider, ...spans } = recorder();
  class Planner {
    /**
     * Plans a trip.
     *
     * And more.
     */
    plan() {}

    /** @deprecated */
    guess() {}
  }
  const planner = instrument(new Planner(), { tracerProvider });
  planner.plan();
  planner.guess();
  assert.deepEqual(spans.all().map(({ attributes }) => attributes["agent.docstring"]), [
    "Plans a trip.",
    undefined,
  ]);
});

Deno.test("a doc comment is found although Deno compiles it away", async () => {
  const { stdout } = await runDeno("tests/library/programs/documented.ts");
  assert.equal(stdout, "Plans a trip.");
});

Deno.test("an unknown option is refused, with what to write in its place", () => {
  assert.throws(
    () => instrument({}, { serviceName: "shop" }),
    /"serviceName" is no option. Use \{ tracerProvider: configure\(\{ serviceName \}\) \}$/,
  );
  assert.throws(() => instrument({}, { capture_content: false }), /Use captureContent$/);
  assert.throws(() => withSpan("work", { user: "ada" }, () => {}), /Use withContext\(\{ user \}/);
  assert.throws(() => withSpan("work", { output: 1 }, () => {}), /Pass \{ kind, input, model/);
  assert.throws(() => traced(class {}, { captureContent: false }), /takes no options/);
});

Deno.test("a listener that a constructor added can still be removed", () => {
  const bus = new EventEmitter();
  class Watcher {
    onOrder = () => {};
    constructor() {
      bus.on("order", this.onOrder);
    }
    close() {
      bus.off("order", this.onOrder);
    }
  }
  instrument(new Watcher(), { tracerProvider: recorder().tracerProvider }).close();
  assert.equal(bus.listenerCount("order"), 0);
});

Deno.test("a promise that a method keeps stays the same one, and stays handled", async () => {
  const { tracerProvider, ...spans } = recorder();
  class Worker {
    #ready;
    tail = Promise.resolve();
    init() {
      return this.#ready ??= Promise.resolve(1);
    }
    enqueue(job) {
      const result = this.tail.then(job);
      this.tail = result.catch(() => {});
      return result;
    }
  }
  const worker = instrument(new Worker(), { tracerProvider });
  assert.equal(worker.init(), worker.init());
  // An unhandled rejection would fail the test.
  worker.enqueue(() => Promise.reject(new Error("no stock")));
  await worker.enqueue(() => {});
  await flushTraces();
  assert.equal(spans.named("method.enqueue")[0].status.message, "Error: no stock");
});

Deno.test("a method bound in the constructor is one span, with its parameters", async () => {
  const exporter = new InMemorySpanExporter();
  enableTracing({ exporters: [exporter] });
  const define = () =>
    class Login {
      constructor() {
        this.check = this.check.bind(this);
      }
      check(_password) {}
    };
  new (traced(define()))().check("hunter2");
  instrument(new (define())()).check("hunter2");
  await flushTraces();
  assert.deepEqual(
    exporter.getFinishedSpans().map((span) => json(span, "input.value").args),
    [["[REDACTED]"], ["[REDACTED]"]],
  );
});

Deno.test("a method's name gives away the secret that it takes or returns", () => {
  const { tracerProvider, ...spans } = recorder();
  const client = instrument({
    getAccessToken: () => "hunter2",
    setApiKey: (_value) => {},
    setHeader: (_name, _value) => {},
    resetPassword: (_user) => "done",
  }, { tracerProvider });
  client.setApiKey(client.getAccessToken());
  client.setHeader("authorization", "hunter2");
  client.resetPassword("ada");
  assert.doesNotMatch(spans.text(), /hunter2/);
  assert.match(spans.text(), /authorization.*ada.*done/);
});

Deno.test("a result, an error or a name that cannot be read costs no span", async () => {
  using _ = captureWarnings();
  const exporter = new InMemorySpanExporter();
  enableTracing({ exporters: [exporter] });
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  withSpan("returns", { model: "m" }, () => proxy);
  try {
    withSpan("throws", undefined, () => {
      throw proxy;
    });
  } catch (error) {
    withSpan(undefined, () => assert.ok(error === proxy));
  }
  await flushTraces();
  assert.deepEqual(exporter.getFinishedSpans().map(({ name, status }) => [name, status.code]), [
    ["returns", 1],
    ["throws", 2],
    ["undefined", 1],
  ]);
});

Deno.test("a model call's tokens include those cached, and those that a stream reports", async () => {
  const { tracerProvider, ...spans } = recorder();
  const options = { tracerProvider, model: "m" };
  const usage = { input_tokens: 3, cache_read_input_tokens: 100, output_tokens: 1 };
  withSpan("anthropic", options, () => ({ content: "Hi", usage }));
  await drain(withSpan("openai", options, async function* () {
    yield { choices: [{ delta: { content: "Hi" } }], usage: null };
    const prompt_tokens_details = { cached_tokens: 4 };
    yield { choices: [], usage: { prompt_tokens: 5, completion_tokens: 2, prompt_tokens_details } };
  }));
  const counts = ({ attributes }) =>
    ["prompt", "completion", "prompt_details.cache_read"]
      .map((name) => attributes[`llm.token_count.${name}`]);
  assert.deepEqual(spans.all().map(counts), [[103, 1, 100], [5, 2, 4]]);
});

Deno.test("a deep recursion keeps its result, and loses its innermost spans with one warning", () => {
  using warnings = captureWarnings();
  const { tracerProvider, ...spans } = recorder();
  const walker = instrument({ depth: (n) => n && walker.depth(n - 1) + 1 }, { tracerProvider });
  assert.equal(walker.depth(2000), 2000);
  assert.deepEqual([spans.all().length, warnings.lines.length], [200, 1]);
});

Deno.test("a redactor sees names that are keys, and may itself call traced code", () => {
  const { tracerProvider, ...spans } = recorder();
  const names = instrument({ hide: (text) => text.replace("Ada", "[name]") }, { tracerProvider });
  const options = { tracerProvider, redact: (text) => names.hide(text), input: "Ada" };
  withSpan("lookup", options, () => ({ Ada: 1 }));
  const [{ attributes }, ...others] = spans.all();
  assert.deepEqual([attributes["input.value"], attributes["output.value"], others], [
    "[name]",
    '{"[name]":1}',
    [],
  ]);
});

Deno.test("traced() refuses a plain function, and takes a class that was compiled to one", () => {
  for (const plain of [() => {}, async function () {}, function () {}, function* () {}]) {
    assert.throws(() => traced(plain), /plain function: call withSpan/);
  }
  const { tracerProvider, ...spans } = recorder();
  enableTracing({ exporters: [] });
  function Compiled() {}
  Compiled.prototype.answer = () => 42;
  withSpan("work", { tracerProvider }, () => new (traced(Compiled))().answer());
  assert.deepEqual(spans.tree(), ["work", "  method.answer"]);
});
