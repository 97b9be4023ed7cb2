import { configure, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { startServer } from "../support/server.ts";
import { captureWarnings, receiver, spansIn } from "./support.ts";

function fiveSpans(tracerProvider) {
  for (let i = 0; i < 5; i++) withSpan("the work", { tracerProvider }, () => i);
}

/** The requests that `work` causes under some of OpenTelemetry's variables. */
async function requestsUnder(variables, work = fiveSpans, options = {}) {
  await using server = receiver();
  for (const [name, value] of Object.entries(variables)) Deno.env.set(name, value);
  try {
    const tracerProvider = configure({ endpoint: server.url, ...options });
    work(tracerProvider);
    await tracerProvider.shutdown();
  } finally {
    for (const name of Object.keys(variables)) Deno.env.delete(name);
  }
  return server.at("/v1/traces");
}

const spanCounts = async (variables) =>
  (await requestsUnder(variables)).map(({ text }) => text.match(/the work/g).length);

Deno.test("OpenTelemetry's variables set the headers, the compression and the resource", async () => {
  const [{ headers, body }] = await requestsUnder({
    OTEL_EXPORTER_OTLP_HEADERS: "team=a%20b,tier=1",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "tier=2",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment=staging%20two",
  });
  const sent = ["team", "tier", "content-encoding"].map((name) => headers.get(name));
  assert.deepEqual(sent, ["a b", "2", "gzip"]);
  assert.match(gunzipSync(body).toString(), /deployment\.environment[^]*staging two[^]*the work/);
});

Deno.test("the headers in the variables go only to the receiver that the variables name", async () => {
  await using server = receiver();
  const { port } = new URL(server.url);
  const cases = [
    ["ENDPOINT", "https://otel.example.com", null],
    ["TRACES_ENDPOINT", "https://otel.example.com/v1/traces", null],
    ["ENDPOINT", "http://localhost:6006", null],
    ["ENDPOINT", `http://localhost:${port}`, "k3y"],
    ["TRACES_ENDPOINT", `${server.url}/v1/traces`, "k3y"],
  ];
  for (const [name, address, key] of cases) {
    const variables = {
      OTEL_EXPORTER_OTLP_HEADERS: "api-key=k3y",
      [`OTEL_EXPORTER_OTLP_${name}`]: address,
    };
    await requestsUnder(variables, fiveSpans, { endpoint: server.url });
    assert.equal(server.requests.pop().headers.get("api-key"), key, address);
  }
});

Deno.test("OpenTelemetry's variables size the batches and the queue, and turn tracing off", async () => {
  using warnings = captureWarnings();
  assert.deepEqual(await spanCounts({ OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "2" }), [2, 2, 1]);
  assert.deepEqual(await spanCounts({ OTEL_TRACES_SAMPLER: "always_off" }), []);
  assert.deepEqual(await spanCounts({ OTEL_SDK_DISABLED: "true" }), []);
  assert.deepEqual(warnings.lines, []);
  assert.deepEqual(await spanCounts({ OTEL_BSP_MAX_QUEUE_SIZE: "3" }), [3]);
  assert.match(warnings.lines.join(), /lost 1 span/);
});

/** The first span that `work` makes, as the viewer stores and exports it. */
async function spanUnder(variables, work?, options?) {
  const [{ body }] = await requestsUnder(variables, work, options);
  await using server = await startServer();
  await server.send(body);
  const { traces: [{ traceId }] } = await server.json("/api/v1/traces");
  return spansIn(await server.json(`/api/v1/export?trace=${traceId}`))[0];
}

Deno.test("the service is named by the option, else OTEL_SERVICE_NAME, else the resource", async () => {
  const resource = { OTEL_RESOURCE_ATTRIBUTES: "service.name=third" };
  const both = { ...resource, OTEL_SERVICE_NAME: "second" };
  const cases = [[both, { serviceName: "first" }, "first"], [both, {}, "second"], [
    resource,
    {},
    "third",
  ]];
  for (const [variables, options, name] of cases) {
    assert.equal((await spanUnder(variables, fiveSpans, options)).resource["service.name"], name);
  }
});

Deno.test("the span limits bound attributes, events and links", async () => {
  const work = (provider) => {
    const span = provider.getTracer("app").startSpan("work", { attributes: { a: 1, b: 2, c: 3 } });
    for (const name of "xyz") span.addEvent(name).addLink({ context: span.spanContext() });
    span.end();
  };
  for (const name of ["OTEL_ATTRIBUTE_COUNT_LIMIT", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"]) {
    const { attributes, droppedAttributesCount, events = [], links } = await spanUnder({
      [name]: "2",
      OTEL_SPAN_EVENT_COUNT_LIMIT: "0",
      OTEL_SPAN_LINK_COUNT_LIMIT: "1",
    }, work);
    assert.deepEqual(
      [Object.keys(attributes), droppedAttributesCount, events.length, links.length],
      [["a", "b"], 1, 0, 1],
    );
  }
});

Deno.test("a limit on attributes costs a conversation its middle, not its reply or tokens", async () => {
  const input = Array.from({ length: 120 }, (_, i) => ({ role: "user", content: `turn ${i}` }));
  const reply = {
    choices: [{ message: { role: "assistant", content: "the reply" } }],
    usage: { prompt_tokens: 14, completion_tokens: 3 },
  };
  const { attributes } = await spanUnder(
    { OTEL_ATTRIBUTE_COUNT_LIMIT: "64" },
    (tracerProvider) => withSpan("chat", { model: "m", input, tracerProvider }, () => reply),
  );
  const values = Object.values(attributes);
  assert.equal(values.length, 64);
  const texts = ["turn 0", "turn 50", "turn 119", "the reply"];
  assert.deepEqual(texts.filter((text) => !values.includes(text)), ["turn 50"]);
  assert.equal(Number(attributes["llm.token_count.prompt"]), 14);
  assert.match(JSON.stringify(attributes["nodestep.truncated"]), /llm\.input_messages/);
});

Deno.test("a limit on length leaves valid JSON, marked as shortened", async () => {
  const { attributes } = await spanUnder(
    { OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "1000" },
    (tracerProvider) => withSpan("work", { tracerProvider }, () => ({ text: "word ".repeat(999) })),
  );
  assert.ok(attributes["output.value"].length <= 1000);
  assert.match(JSON.parse(attributes["output.value"]).text, /^word /);
  assert.match(JSON.stringify(attributes["nodestep.truncated"]), /output\.value/);
});
