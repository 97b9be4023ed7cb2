import {
  configure,
  enableTracing,
  exporters,
  flushTraces,
  instrument,
  withContext,
  withSession,
  withSpan,
} from "nodeartifact";
import { trace } from "@opentelemetry/api";
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { startServer, tempFolder } from "../support/server.ts";
import { chain } from "./agents.ts";
import { captureWarnings, deadReceiver, receiver, spansIn, until } from "./support.ts";

const KEY = `sk-proj-${"Ab1".repeat(12)}`;
const ask = (input, reply) => withSpan("ask", { model: "m", input }, () => reply);
const spansOfLines = (text) =>
  text.trimEnd().split("\n").flatMap((line) => spansIn(JSON.parse(line)));
const linesOf = (path) => spansOfLines(Deno.readTextFileSync(path));

Deno.test("configure() sends protobuf with its headers, and sets no global provider", async () => {
  await using server = receiver();
  const provider = configure({ endpoint: `${server.url}/otel/`, headers: { "x-team": "a" } });
  provider.getTracer("app").startSpan("checkout").end();
  assert.equal(trace.getTracer("app").startSpan("other").isRecording(), false);
  await until(() => server.requests.length > 0);
  await provider.shutdown();
  const [{ path, headers, text }] = server.requests;
  assert.deepEqual([path, headers.get("content-type"), headers.get("x-team")], [
    "/otel/v1/traces",
    "application/x-protobuf",
    "a",
  ]);
  assert.match(text, /service\.name.*nodestep.*checkout/s);
  assert.throws(() => configure({ endpoint: "localhost:1" }), /not an http or https URL/);
  assert.throws(() => exporters.otlp(server.url, { authorization: "a" }), /Pass { headers }/);
});

Deno.test("jsonl writes one file a session, and no id leaves the folder", async () => {
  using folder = tempFolder();
  enableTracing({ exporters: [exporters.jsonl(`${folder.path}/traces`)] });
  const ids = [
    "run-1",
    "../up",
    "/etc/x",
    "..",
    "a/b",
    "a_b",
    "a\\b",
    "nul",
    "会话",
    "x".repeat(999),
  ];
  for (const id of [...ids, "run-1"]) withSession(id, () => withSpan("work", () => {}));
  await flushTraces();
  assert.deepEqual([...Deno.readDirSync(folder.path)].map(({ name }) => name), ["traces"]);
  const sessions = [...Deno.readDirSync(`${folder.path}/traces`)].map(({ name }) =>
    linesOf(`${folder.path}/traces/${name}`)[0].attributes["session.id"]
  );
  assert.deepEqual(sessions.sort(), ids.toSorted());
  assert.equal(linesOf(`${folder.path}/traces/run-1.jsonl`).length, 2);
});

Deno.test("the journal sends each message of a session once", async () => {
  await using server = receiver();
  enableTracing({ exporters: [exporters.journal(`${server.url}/v1/traces`)] });
  const call = { id: "c1", function: { name: "lookup", arguments: '{"id":1}' } };
  const history = [{ role: "user", content: "first question" }];
  for (const reply of [{ content: null, tool_calls: [call] }, { content: "the answer" }]) {
    withSession("s1", () => ask(history, reply));
    history.push({ role: "assistant", ...reply }, {
      role: "tool",
      tool_call_id: "c1",
      content: "42",
    });
    await flushTraces();
  }
  const blocks = server.at("/v1/journal/blocks").flatMap(({ text }) => JSON.parse(text));
  const hash = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;
  assert.deepEqual(
    blocks,
    ["first question", '{"id":1}', "42", "the answer"].map((content) => ({
      hash: hash(content),
      content,
    })),
  );
  const { call_id, ts_start, ts_end, ...record } = JSON.parse(
    server.at("/v1/journal/calls")[1].text,
  );
  const span = server.spans()[1];
  assert.match(call_id, /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
  assert.ok(ts_start > 1.7e9 && ts_end >= ts_start);
  assert.deepEqual(record, {
    session_id: "s1",
    span_id: span.spanId,
    model: "m",
    tokens: null,
    input_skeleton: [
      { role: "user", parts: [{ block_hash: hash("first question") }] },
      {
        role: "assistant",
        tool_calls: [{
          id: "c1",
          type: "function",
          function: { name: "lookup", arguments_hash: hash('{"id":1}') },
        }],
      },
      { role: "tool", tool_call_id: "c1", parts: [{ block_hash: hash("42") }] },
    ],
    output_messages: [{ role: "assistant", parts: [{ block_hash: hash("the answer") }] }],
  });
  assert.equal(server.at("/v1/journal/blocks")[0].headers.get("x-session-id"), "s1");
  assert.equal(span.resource["session.id"], "s1");
  assert.deepEqual(Object.keys(span.attributes).filter((key) => key.includes("messages")), []);
});

Deno.test("the journal sends again the blocks that the server says it lacks", async () => {
  const stored = new Set();
  await using server = receiver(({ path, text }) => {
    if (path === "/v1/journal/blocks") {
      for (const { hash } of JSON.parse(text)) stored.add(hash);
    }
    if (path !== "/v1/journal/calls") return;
    const missing = text.match(/sha256:\w+/g).filter((hash) => !stored.has(hash));
    return Response.json({ ok: true, missing });
  });
  enableTracing({ exporters: [exporters.journal(server.url)], maxValueBytes: 4 << 20 });
  const history = Array.from({ length: 1200 }, (_, i) => ({
    role: "user",
    content: `${i}`.padEnd(1500, " word"),
  }));
  const blocksSent = async () => {
    server.requests.length = 0;
    withSession("s", () => ask(history, "Fine"));
    await flushTraces();
    assert.deepEqual(server.requests.filter(({ body }) => body.length > 1e6), []);
    return server.at("/v1/journal/blocks").flatMap(({ text }) => JSON.parse(text)).length;
  };
  assert.deepEqual([await blocksSent(), await blocksSent()], [1201, 0]);
  stored.clear();
  assert.deepEqual([await blocksSent(), stored.size], [1201, 1201]);
});

Deno.test("messages stay in their span when the journal cannot take them", async () => {
  await using without = receiver(({ path }) =>
    path.includes("journal") ? new Response("", { status: 404 }) : undefined
  );
  await using server = receiver();
  for (const [{ url, spans }, session] of [[without, "s"], [server, "会话"]]) {
    enableTracing({ exporters: [exporters.journal(url)] });
    withSession(session, () => ask("Hi", "Hello"));
    await flushTraces();
    assert.equal(spans()[0].attributes["llm.input_messages.0.message.content"], "Hi");
  }
});

Deno.test("langfuse gets its route, its headers, and each observation's input and output", async () => {
  await using server = receiver();
  const langfuse = exporters.langfuse({ host: server.url, publicKey: "pk", secretKey: "sk" });
  enableTracing({ exporters: [langfuse] });
  await instrument(chain({ a: () => ({ log: ["answer"] }) })).invoke({ log: ["question"] });
  const labels = { tags: ["beta"], metadata: { plan: "pro", seats: 3 } };
  withContext(labels, () => withSpan("work", { input: "2 + 2" }, () => "4"));
  await flushTraces();
  const [{ headers, body }] = server.at("/api/public/otel/v1/traces");
  assert.equal(headers.get("authorization"), `Basic ${btoa("pk:sk")}`);
  assert.equal(headers.get("x-langfuse-ingestion-version"), "4");
  await using decoder = await startServer();
  await decoder.send(body);
  const exported = await (await fetch(`${decoder.url}/api/v1/export`)).text();
  const observations = spansOfLines(exported).map(({ name, attributes }) => [
    name,
    [attributes["langfuse.observation.input"], attributes["langfuse.observation.output"]],
  ]);
  assert.deepEqual(Object.fromEntries(observations), {
    "nodestep.graph chain": ['{"log":["question"]}', '{"log":["question","answer"]}'],
    "nodestep.node a": ['{"log":["question"]}', '{"log":["answer"]}'],
    "work": ["2 + 2", "4"],
  });
  const { attributes } = spansOfLines(exported).find(({ name }) => name === "work");
  assert.deepEqual(
    ["tags", "metadata.plan", "metadata.seats"].map((key) => attributes[`langfuse.trace.${key}`]),
    [{ values: [{ stringValue: "beta" }] }, "pro", "3"],
  );
  assert.throws(() => exporters.langfuse({ publicKey: "", secretKey: "" }), /LANGFUSE_PUBLIC_KEY/);
});

Deno.test("no secret leaves the process by any exporter", async () => {
  using folder = tempFolder();
  await using server = receiver(undefined, { viewer: true });
  const printed = [];
  const { log } = console;
  console.log = (text) => printed.push(text);
  enableTracing({
    exporters: [
      exporters.jsonl(folder.path),
      exporters.journal(server.url),
      exporters.otlp(server.url),
      exporters.console(),
    ],
    resourceAttributes: { "deploy.api_key": "hunter2" },
    scheduleDelayMillis: 1,
  });
  const agent = instrument({
    async login(user, password) {
      const span = trace.getTracer("app").startSpan(`GET /?key=${KEY}`, {
        attributes: {
          "http.request.header.authorization": ["hunter2"],
          body: `{"password":"hunter2"}`,
        },
      });
      span.addEvent("sent", { key: KEY }).setStatus({ code: 2, message: KEY }).end();
      trace.getActiveSpan().setAttribute("note", KEY);
      ask([{ role: "user", content: `My key is ${KEY}` }], `Do not share ${KEY}`);
      await until(() => server.at("/v1/traces/open").length >= 2);
      await instrument(chain({ a: () => Promise.reject(new Error(`bad key ${KEY}`)) }))
        .invoke({ log: [{ user, password }] });
    },
  });
  await assert.rejects(withSession("s", () => agent.login("ada", "hunter2")), new RegExp(KEY));
  await flushTraces();
  console.log = log;
  enableTracing({ exporters: [], resourceAttributes: {}, scheduleDelayMillis: 500 });
  const sent = server.requests.map(({ text }) => text).join();
  for (const text of [sent, Deno.readTextFileSync(`${folder.path}/s.jsonl`), printed.join()]) {
    assert.doesNotMatch(text, /hunter2|Ab1Ab1/);
    assert.match(text, /ada.*REDACTED/);
  }
  assert.match(server.at("/v1/journal/blocks")[0].text, /My key is \[REDACTED\]/);
});

Deno.test("a redactor sees every value, and one that throws hides it", async () => {
  using warnings = captureWarnings();
  await using server = receiver();
  const redact = (text) => text === "boom" ? assert.fail() : text.replace(/\S+@\S+/g, "[email]");
  const tracerProvider = configure({ endpoint: server.url, redact });
  await instrument(chain({ a: () => ({ log: ["to ada@example.com", "boom"] }) }), {
    tracerProvider,
  })
    .invoke({});
  tracerProvider.getTracer("app").startSpan("own", { attributes: { to: "ada@example.com" } }).end();
  await tracerProvider.shutdown();
  const { text } = server.at("/v1/traces")[0];
  assert.doesNotMatch(text, /ada@|boom/);
  assert.match(text, /"to \[email\]","\[REDACTED\]".*START-a@-->/s);
  assert.equal(warnings.lines.length, 1);
});

Deno.test("a graph's redactor adds to its provider's, and each sees a text once", async () => {
  await using server = receiver();
  const redact = (text) => text.replace(/Ada/g, "Ada!");
  const tracerProvider = configure({ endpoint: server.url, redact });
  // As the global provider is handed out.
  const proxy = { getTracer: (...args) => tracerProvider.getTracer(...args) };
  const graph = instrument(chain({ a: () => Promise.reject(new Error("Ada and Bob")) }), {
    tracerProvider: proxy,
    redact: (text) => text.replace(/Bob/g, "Bob?"),
  });
  await assert.rejects(graph.invoke({ log: ["Ada and Bob"] }));
  await tracerProvider.shutdown();
  const mentions = server.at("/v1/traces")[0].text.match(/Ada!* and Bob\?*/g);
  assert.deepEqual(new Set(mentions), new Set(["Ada! and Bob?"]));
});

Deno.test("with content capture off, only names, counts and outcomes are sent", async () => {
  await using server = receiver();
  const tracerProvider = configure({ endpoint: server.url, captureContent: false });
  const graph = chain({
    a() {
      const attributes = { "gen_ai.input.messages": "private", "gen_ai.usage.input_tokens": 3 };
      tracerProvider.getTracer("app").startSpan("chat", { attributes }).end();
      return { log: [ask("private", "private")] };
    },
    b: () => Promise.reject(new RangeError("private")),
  });
  await assert.rejects(instrument(graph, { tracerProvider }).invoke({ log: ["private"] }));
  await tracerProvider.shutdown();
  const { text } = server.at("/v1/traces")[0];
  assert.doesNotMatch(text, /private/);
  for (const kept of ["input_tokens", "RangeError", "START-a", "failed"]) {
    assert.ok(text.includes(kept));
  }
});

Deno.test("open spans are announced once, and only to the viewer", async () => {
  await using viewer = receiver(undefined, { viewer: true });
  await using other = receiver();
  enableTracing({
    exporters: [exporters.localOtlp(viewer.url), exporters.localOtlp(other.url)],
    scheduleDelayMillis: 10,
  });
  const announced = () => viewer.spans("/v1/traces/open");
  const waitFor = (name) => async () =>
    void await until(() => announced().some((span) => span.name === name) && other.requests.length);
  await instrument(chain({ a: waitFor("nodestep.node a"), b: waitFor("nodestep.node b") }))
    .invoke({ log: ["question"] });
  await flushTraces();
  const names = ["nodestep.graph chain", "nodestep.node a", "nodestep.node b"];
  assert.deepEqual(announced().map(({ name }) => name), names);
  assert.equal(announced()[0].attributes["nodestep.input"], '{"log":["question"]}');
  assert.match(announced()[0].attributes["nodestep.graph.mermaid"], /^graph TD/);
  assert.deepEqual(other.at("/v1/traces/open"), []);
  assert.deepEqual(other.spans().map(({ name }) => name).sort(), names);
});

Deno.test("a burst of 10,000 spans loses none, though the receiver is busy and another dead", async () => {
  using warnings = captureWarnings();
  let calls = 0;
  const taken = new Set();
  await using dead = deadReceiver("close");
  await using server = receiver(({ text }) => {
    if (++calls % 8 === 2) return new Response("", { status: 503 });
    for (const { spanId } of spansIn(JSON.parse(text))) taken.add(spanId);
  });
  enableTracing({ exporters: [exporters.otlp(dead.url), exporters.localOtlp(server.url)] });
  for (let i = 0; i < 10_000; i++) withSpan("work", () => i);
  await flushTraces();
  assert.equal(taken.size, 10_000);
  enableTracing({ exporters: [] });
  await flushTraces();
  assert.equal(warnings.lines.length, 1);
  assert.match(warnings.lines[0], new RegExp(`not yet deliver 10000 spans to ${dead.url}`));
});

Deno.test("refused spans are reported once, with the receiver's reason", async () => {
  for (
    const [answer, said] of [
      [
        () => Response.json({ message: "wrong token" }, { status: 401 }),
        /2 spans.*401.*wrong token/,
      ],
      [
        () => Response.json({ partialSuccess: { rejectedSpans: "1", errorMessage: "bad id" } }),
        /1 span .*bad id/,
      ],
    ]
  ) {
    using warnings = captureWarnings();
    await using server = receiver(answer);
    enableTracing({ exporters: [exporters.localOtlp(server.url)] });
    for (let i = 0; i < 2; i++) {
      withSpan("outer", () => withSpan("inner", () => {}));
      await flushTraces();
    }
    assert.equal(server.at("/v1/traces").length, 2);
    assert.equal(warnings.lines.length, 1);
    assert.match(warnings.lines[0], said);
  }
});
