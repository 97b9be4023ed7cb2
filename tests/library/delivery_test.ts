import { configure, enableTracing, exporters, flushTraces, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { DeliveryError } from "../../tracing/export/exporter.ts";
import { request } from "../../tracing/export/http/request.ts";
import { Backoff } from "../../tracing/export/queue/backoff.ts";
import { captureWarnings, receiver, spansIn, until } from "./support.ts";

const MIB = 1 << 20;
const sendTo = (url) =>
  enableTracing({ exporters: [exporters.localOtlp(url)], maxValueBytes: 4 * MIB });
const record = (name, output?) => withSpan(name, () => output);
const status = (status, headers = {}) => new Response("", { status, headers });

/** A receiver that keeps the spans of the requests for which `refuse` gives no answer. */
function store(refuse) {
  const stored = [];
  const server = receiver(async (request) => {
    if (request.path !== "/v1/traces") return;
    const refusal = await refuse(request);
    if (!refusal) stored.push(...spansIn(JSON.parse(request.text)));
    return refusal;
  });
  return { ...server, stored };
}

/** Lets a test move the clock by which the library times an outage. */
function movableClock() {
  const { now } = performance;
  const clock = { offsetMs: 0, [Symbol.dispose]: () => void (performance.now = now) };
  performance.now = () => now.call(performance) + clock.offsetMs;
  return clock;
}

Deno.test("a flush waits until a slow receiver has stored every span", async () => {
  using warnings = captureWarnings();
  // The first answer takes longer than an exit would wait.
  await using server = store(() => server.stored.length === 0 ? delay(2000) : undefined);
  sendTo(server.url);
  for (let i = 0; i < 1000; i++) record("work", i);
  await flushTraces();
  assert.deepEqual([server.stored.length, warnings.lines], [1000, []]);
});

Deno.test("a flush that has to leave spans says so, and they are sent later", async () => {
  using warnings = captureWarnings();
  let isUp = false;
  await using server = store(() => isUp ? undefined : status(503, { "retry-after": "3000" }));
  using clock = movableClock();
  sendTo(server.url);
  record("work");
  await flushTraces();
  await flushTraces();
  assert.equal(server.at("/v1/traces").length, 1, "a flush does not override Retry-After");
  assert.match(warnings.lines.join("\n"), /^[^\n]*could not yet deliver 1 span .*503[^\n]*$/);
  isUp = true;
  clock.offsetMs = 3_400_000;
  await flushTraces();
  assert.equal(server.stored.length, 1);
});

Deno.test("spans outlast an outage of a day, which is reported once", async () => {
  using warnings = captureWarnings();
  let isUp = false;
  await using server = store(() => isUp ? undefined : status(502));
  using clock = movableClock();
  enableTracing({ exporters: [exporters.localOtlp(server.url)], scheduleDelayMillis: 1 });
  record("before");
  await until(() => server.at("/v1/traces").length > 1);
  clock.offsetMs = 86_400_000;
  record("during");
  await until(() => warnings.lines.length > 0);
  isUp = true;
  await until(() => server.stored.length === 2);
  assert.deepEqual(server.stored.map(({ name }) => name), ["before", "during"]);
  assert.match(warnings.lines.join("\n"), /^[^\n]*could not yet deliver 2 spans .*502[^\n]*$/);
  await flushTraces();
  enableTracing({ scheduleDelayMillis: 500 });
});

Deno.test("Retry-After is read as seconds, or as a date by the receiver's clock", async () => {
  const date = "Sun, 06 Nov 1994 08:49:37 GMT";
  const cases = { "120": 120_000, "Sun, 06 Nov 1994 08:50:07 GMT": 30_000, "-1": 0, "soon": 0 };
  for (const [value, ms] of Object.entries(cases)) {
    await using server = receiver(() => status(429, { "retry-after": value, date }));
    assert.equal((await request({ url: new URL(server.url) })).retryAfterMs, ms, value);
  }
});

Deno.test("retries are spread out, and never come before Retry-After", () => {
  using _clock = movableClock();
  performance.now = () => 0;
  const waitsAfter = (failures, details) =>
    Array.from({ length: 50 }, () => {
      const backoff = new Backoff();
      for (let i = 0; i < failures; i++) backoff.failed(new DeliveryError("busy", "", details));
      return backoff.waitMs;
    });
  const cases = [
    [waitsAfter(1, {}), 50, 100],
    [waitsAfter(100, {}), 2500, 5000],
    [waitsAfter(1, { retryAfterMs: 60_000 }), 60_000, 66_250],
  ];
  for (const [waits, least, most] of cases) {
    assert.deepEqual(waits.filter((ms) => !(ms >= least && ms <= most)), []);
    assert.ok(new Set(waits).size > 40);
  }
});

Deno.test("requests stay under 1 MB, however many bytes a character takes", async () => {
  await using server = store(() => {});
  sendTo(server.url);
  for (const text of ["word ", "会话", '"\\', "\x01"]) {
    for (let i = 0; i < 40; i++) record("work", "".padEnd(30_000, text));
  }
  await flushTraces();
  assert.equal(new Set(server.stored.map(({ spanId }) => spanId)).size, 160);
  assert.equal(server.stored.length, 160);
  assert.deepEqual(server.requests.filter(({ body }) => body.length > 1e6), []);
});

Deno.test("a span of 4 MiB goes whole, in a request of its own", async () => {
  await using server = store(() => {});
  sendTo(server.url);
  const text = "".padEnd(4 * MIB, "word ");
  for (const output of ["small", text, "small"]) record("work", output);
  await flushTraces();
  assert.equal(server.at("/v1/traces").length, 3);
  assert.ok(server.stored[1].attributes["output.value"] === text);
});

Deno.test("after a 413 requests get smaller, and a span that is too large alone is shortened", async () => {
  using warnings = captureWarnings();
  await using server = store(({ body }) => body.length > 100_000 ? status(413) : undefined);
  sendTo(server.url);
  for (let i = 0; i < 100; i++) record("small", "".padEnd(10_000, "word "));
  record("large", { first: "question", text: "".padEnd(MIB, "word "), last: "answer" });
  await flushTraces();
  assert.equal(server.stored.length, 101);
  const cut = server.stored.filter(({ attributes }) => attributes["nodestep.truncated"]);
  assert.deepEqual(cut.map(({ name }) => name), ["large"]);
  const { first, text, last } = JSON.parse(cut[0].attributes["output.value"]);
  assert.deepEqual([first, text.length > 10_000, last], ["question", true, "answer"]);
  assert.match(warnings.lines.join("\n"), /^[^\n]*shortened a span of \d+ bytes[^\n]*$/);
});

Deno.test("a receiver that answers 413 to everything is not tried for ever", async () => {
  using warnings = captureWarnings();
  await using server = store(() => status(413));
  sendTo(server.url);
  for (const size of [10, 100_000]) record("work", "".padEnd(size, "word "));
  await flushTraces();
  assert.match(warnings.lines.join("\n"), /^[^\n]*lost 1 span .*413[^\n]*$/);
});

Deno.test("a request on which the receiver always hangs up does not hold up the others", async () => {
  using _warnings = captureWarnings();
  const stored = [];
  const server = createServer(async (incoming, response) => {
    if (Number(incoming.headers["content-length"]) > 600_000) return incoming.socket.destroy();
    const body = await new Response(incoming).text();
    if (body) stored.push(...spansIn(JSON.parse(body)).map(({ name }) => name));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  sendTo(`http://127.0.0.1:${server.address().port}`);
  record("large", "".padEnd(MIB, "word "));
  record("small");
  await until(async () => (await flushTraces(), stored.length === 2));
  assert.deepEqual(stored, ["small", "large"]);
  server.closeAllConnections();
  await once(server.close(), "close");
});

Deno.test("an unknown option is refused, with the one to use", () => {
  const cases = [
    [
      () => enableTracing({ extraResourceAttrs: {} }),
      /"extraResourceAttrs".*Use resourceAttributes$/,
    ],
    [() => configure({ extra_resource_attrs: {} }), /Use resourceAttributes$/],
    [() => enableTracing({ traceDir: "." }), /"traceDir".*exporters\.jsonl\(directory\)/],
    [() => configure({ service_name: "a" }), /"service_name".*Use serviceName$/],
    [() => configure({ exporters: [] }), /Use enableTracing/],
    [() => enableTracing({ endpoint: "http://127.0.0.1:1" }), /exporters\.otlp\(endpoint\)/],
    [() => configure({ endpont: "a" }), /"endpont".*Pass { endpoint, headers, /],
    [() => configure("http://127.0.0.1:1"), /pass one object, as in { endpoint }/],
    [() => enableTracing([exporters.console()]), /pass one object, as in { exporters }/],
    [() => enableTracing({ exporters: exporters.console() }), /must be a list/],
    [() => exporters.jsonl({ traceDir: "." }), /pass a path/],
    [() => exporters.journal({ endpoint: "a" }), /pass the URL first/],
    [() => exporters.langfuse({ baseUrl: "a" }), /Use host$/],
  ];
  for (const [call, message] of cases) assert.throws(call, { name: "TypeError", message });
});
