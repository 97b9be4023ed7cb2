import assert from "node:assert/strict";
import { context, trace } from "@opentelemetry/api";
import { OTLPLogExporter as JsonExporter } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtoExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { Prose } from "../bench/prose.ts";
import { describeImport } from "../model/files/import_report.ts";
import { ingestLogs } from "../server/ingest/logs.ts";
import { objectToProtobuf } from "../server/otlp/from_json.ts";
import { LOGS_REQUEST } from "../server/otlp/schema.ts";
import { exported, imported, lines } from "./support/files.ts";
import { jsonLog, logsToProtobuf, toLogsRequest } from "./support/logs.ts";
import { callTool } from "./support/mcp.ts";
import { SAMPLES } from "./support/samples.ts";
import { JSON_TYPE, startServer } from "./support/server.ts";
import { decoded, jsonSpan, spanId, toRequest, traceId } from "./support/spans.ts";
import {
  EMPTY_STORE,
  getSummary,
  getTrace,
  keyKinds,
  openStores,
  storedBytes,
  storedText,
} from "./support/store.ts";

const RECORDED = Deno.readTextFileSync(new URL("sdk/logs/otel-openai.json", SAMPLES));
const RECORDED_TRACE = "5c9cce03e0bc7e8b51a8fbe771d8e001";
const CHAT = { "gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o" };

const sendLogs = (server, ...records) => server.send(toLogsRequest(records), "/v1/logs");
const spanOf = (server, trace, span) =>
  server.json(`/api/v1/traces/${traceId(trace)}/spans/${spanId(span)}`);
const found = async (server, q) =>
  (await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`)).traces;
const said = (role, content, span = 1, trace = 1) =>
  jsonLog(trace, span, { content }, { eventName: `gen_ai.${role}.message` });

for (const order of [["logs", "spans"], ["spans", "logs"], ["logs", "spans", "logs", "spans"]]) {
  Deno.test(`recorded logs are their calls' messages when ${order.join(", ")} arrive`, async () => {
    await using server = await startServer();
    for (const signal of order) {
      if (signal === "logs") await server.send(JSON.parse(RECORDED), "/v1/logs");
      else await server.sendSample("sdk/otel-openai.pb");
      // A summary, and an open trace, that were made in between must not stay.
      if ((await found(server, "")).length > 0) {
        await server.json(`/api/v1/traces/${RECORDED_TRACE}`);
      }
    }
    const [summary] = await found(server, "text.answer:shipped text.prompt:warehouse");
    assert.equal(summary.input, "Did order G-7755 leave the warehouse?");
    const span = await server.json(`/api/v1/traces/${RECORDED_TRACE}/spans/d4606caaf4d51a80`);
    assert.deepEqual(span.events.map(({ isLog }) => isLog), Array(5).fill(true));
    const { input, output } = span.messages;
    assert.deepEqual(input.map(({ role }) => role), ["system", "user", "assistant", "tool"]);
    assert.equal(input[2].parts[0].arguments, '{"order_id":"G-7755"}');
    assert.equal(input[3].parts[0].name, "get_order_status");
    assert.deepEqual(output, [{
      role: "assistant",
      parts: [{ type: "text", text: "Order G-7755 has shipped." }],
      finishReason: "stop",
    }]);
  });
}

for (const [name, Exporter] of Object.entries({ JsonExporter, ProtoExporter })) {
  Deno.test(`the official ${name}'s records become events, with body and severity`, async () => {
    await using server = await startServer();
    const exporter = new Exporter({ url: `${server.url}/v1/logs` });
    const provider = new LoggerProvider({
      processors: [new BatchLogRecordProcessor({ exporter })],
    });
    const ids = { traceId: traceId(1), spanId: spanId(1), traceFlags: 1 };
    const inSpan = { context: trace.setSpanContext(context.active(), ids) };
    const logger = provider.getLogger("shop");
    logger.emit({ ...inSpan, body: "stock is low", severityNumber: 13, attributes: { left: 2 } });
    logger.emit({ ...inSpan, eventName: "cart.saved", body: { items: [1, 2] } });
    logger.emit({ body: "outside any span" });
    await provider.shutdown();
    await server.send(toRequest([jsonSpan(1, 1)]));
    assert.deepEqual((await spanOf(server, 1, 1)).events.map((e) => [e.name, e.attributes]), [
      ["log", { left: 2, "log.severity": "WARN", "log.body": "stock is low" }],
      ["cart.saved", { "log.body": { items: [1, 2] } }],
    ]);
  });
}

Deno.test("records that are not kept are counted, each with its cause", async () => {
  await using server = await startServer();
  const records = [
    jsonLog(1, 1, "kept"),
    jsonLog(1, 1, "no span", { spanId: "" }),
    jsonLog(0, 0, "zeros"),
    jsonLog(1, 1, "short", { spanId: "abcd" }),
  ];
  const response = await fetch(`${server.url}/v1/logs`, {
    method: "POST",
    headers: JSON_TYPE,
    body: JSON.stringify(toLogsRequest(records)),
  });
  assert.deepEqual((await response.json()).partialSuccess, {
    rejectedLogRecords: "3",
    errorMessage: "2 log records rejected: it names no span; " +
      "1 log record rejected: the span id has 2 bytes, not 8",
  });
  assert.deepEqual(await found(server, ""), []);
});

Deno.test("a message that is said twice stays twice, and batches stand in order of time", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1, { values: CHAT })]));
  await sendLogs(server, { ...said("user", "last"), ...jsonLog(1, 1, undefined, { at: 9 }) });
  await sendLogs(server, said("user", "yes"), said("user", "yes"));
  const { input } = (await spanOf(server, 1, 1)).messages;
  assert.deepEqual(input.map(({ parts }) => parts[0].text), ["yes", "yes", "last"]);
});

Deno.test("records stand in order of time however they are batched, also for the question", async () => {
  await using server = await startServer();
  const history = [["system", "rules"], ["user", "old"], ["assistant", "reply"], ["user", "new"]];
  const batchings = [[[0, 1, 2, 3]], [[0, 3], [1, 2]], [[1, 3], [0, 2]], [[3, 2, 1, 0]]];
  for (const [index, batches] of batchings.entries()) {
    const trace = index + 1;
    const records = history.map(([role, content], at) =>
      jsonLog(trace, 1, { content }, { eventName: `gen_ai.${role}.message`, at: at + 1 })
    );
    await server.send(toRequest([jsonSpan(trace, 1, { values: CHAT })]));
    for (const batch of batches) await sendLogs(server, ...batch.map((at) => records[at]));
    const { input } = (await spanOf(server, trace, 1)).messages;
    assert.deepEqual(input.map(({ role, parts }) => [role, parts[0].text]), history);
    assert.equal((await getSummary(server.store, traceId(trace))).input, "new");
  }
});

Deno.test("records count once however a retry batches them, and a loop's equal lines all count", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1), jsonSpan(1, 2)]));
  const bodies = async (span) =>
    (await spanOf(server, 1, span)).events.map(({ attributes }) => attributes["log.body"]);
  const texts = ["a", "b".repeat(5000), "c", "c", "d", "e"];
  const records = texts.map((text, at) => jsonLog(1, 1, text, { at: text === "c" ? 2 : at }));
  for (const [from, to] of [[0, 5], [1, 2], [2, 6], [5, 6]]) {
    await sendLogs(server, ...records.slice(from, to));
  }
  assert.deepEqual(await bodies(1), texts);

  for (const count of [3, 2]) await sendLogs(server, ...Array(count).fill(jsonLog(1, 2, "tick")));
  assert.equal((await bodies(2)).length, 5);
});

Deno.test("equal lines of two loggers at one time are both kept", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1)]));
  const request = toLogsRequest([jsonLog(1, 1, "retrying", { at: 1 })]);
  request.resourceLogs[0].scopeLogs.push({
    scope: { name: "http" },
    logRecords: [jsonLog(1, 1, "retrying", { at: 1 }), jsonLog(1, 1, "done", { at: 2 })],
  });
  await ingestLogs(server.store, objectToProtobuf(request, { schema: LOGS_REQUEST }));
  const { events } = await spanOf(server, 1, 1);
  assert.deepEqual(
    events.map(({ attributes }) => attributes["log.body"]),
    ["retrying", "retrying", "done"],
  );
});

Deno.test("a logged exception explains a failure, unless the span gives another cause", async () => {
  await using server = await startServer();
  const thrown = (trace) =>
    jsonLog(trace, 1, undefined, {
      values: { "exception.type": "KeyError", "exception.message": "sku" },
    });
  await server.send(toRequest([
    jsonSpan(1, 1, { status: { code: 2 } }),
    jsonSpan(2, 1, { status: { code: 2, message: "timed out" } }),
    jsonSpan(3, 1),
  ]));
  assert.equal((await getSummary(server.store, traceId(1))).error, "Failed with no message");
  await sendLogs(server, thrown(1), thrown(2), thrown(3));
  const errors = (await found(server, "")).map(({ error }) => error);
  assert.deepEqual(errors, ["KeyError: sku", "timed out", null]);
});

Deno.test("text: finds what was logged, wherever the span is, and not a log's bookkeeping", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1), jsonSpan(2, 1)]));
  const fields = { severityText: "WARNING", values: { "event.name": "disk.check" } };
  await sendLogs(server, jsonLog(1, 1, "the pangolin left", fields));
  await sendLogs(server, jsonLog(2, 1, `${"filler words ".repeat(900)} an aardvark came`));
  await sendLogs(server, jsonLog(2, 7, "a wombat, for a span that has not come"));
  const hits = async (q) => (await found(server, q)).map(({ traceId, hit }) => [traceId, hit?.key]);
  assert.deepEqual(await hits("text:pangolin"), [[traceId(1), "log.body"]]);
  assert.deepEqual(await hits('text:"aardvark came"'), [[traceId(2), "log.body"]]);
  assert.deepEqual(await hits("-text:pangolin"), [[traceId(2), undefined]]);
  for (const word of ["wombat", "warning", "disk"]) {
    assert.deepEqual(await hits(`text:${word}`), []);
  }
});

Deno.test("a history that is logged again for every call is stored once, and can be deleted", async () => {
  await using stores = await openStores(2);
  const [store, other] = stores;
  const prose = new Prose(1);
  const history = [["system", prose.text(3300)]];
  const records = [];
  for (let call = 1; call <= 60; call++) {
    history.push(["user", `${prose.text(50)} quokka`]);
    for (const [role, content] of history) records.push(said(role, content, call));
    history.push(["assistant", prose.text(100)]);
    const message = { content: history.at(-1)[1] };
    records.push(jsonLog(1, call, { message }, { eventName: "gen_ai.choice" }));
  }
  // As the SDKs' batch processors cut them.
  const requests = Array.from(
    { length: Math.ceil(records.length / 512) },
    (_, at) => logsToProtobuf(records.slice(at * 512, (at + 1) * 512)),
  );
  for (const request of requests) await ingestLogs(store, request);
  const calls = Array.from({ length: 60 }, (_, at) => jsonSpan(1, at + 1, { values: CHAT }));
  await store.appendSpans(decoded(calls));
  const sent = requests.reduce((sum, { length }) => sum + length, 0);
  const stored = await storedBytes(store);
  assert.ok(sent > 3_000_000 && stored < sent / 30, `${stored} of ${sent}`);

  for (const request of requests) await ingestLogs(other, request);
  assert.equal(await storedBytes(store), stored);
  const { spans, summary } = await getTrace(other, traceId(1));
  assert.deepEqual([summary.spanCount, spans[59].events.length], [60, 121]);
  assert.deepEqual(spans[59].events[119].attributes.get("log.body"), { content: history[119][1] });

  assert.match(await storedText(store), /quokka/);
  await store.flush();
  await other.deleteTraces([traceId(1)]);
  assert.deepEqual(await keyKinds(other), EMPTY_STORE);
});

Deno.test("more records than are held at once are all kept, and a retry adds none", async () => {
  await using stores = await openStores();
  const [store] = stores;
  const request = logsToProtobuf(Array.from({ length: 9000 }, (_, at) => jsonLog(1, 1, `${at}`)));
  for (const _ of [1, 2]) assert.equal((await ingestLogs(store, request)).accepted, 9000);
  await store.appendSpans(decoded([jsonSpan(1, 1)]));
  const [{ events }] = (await getTrace(store, traceId(1))).spans;
  assert.deepEqual([events.length, events[8999].attributes.get("log.body")], [9000, "8999"]);
});

Deno.test("an export has the logs as they were sent, and importing it adds them once", async () => {
  await using source = await startServer();
  await using target = await startServer();
  const records = [
    jsonLog(1, 1, { a: [1.5, "b"] }, {
      values: { "log.body": "its own", "event.name": "named" },
      observedTimeUnixNano: "7",
      severityNumber: 17,
      severityText: "Error",
      flags: 1,
      droppedAttributesCount: 2,
    }),
    jsonLog(1, 1, undefined, { values: { "log.severity": "its own" }, eventName: "bare" }),
  ];
  const orphan = jsonLog(1, 2, "its span has not come");
  await source.send(logsToProtobuf([...records, orphan]), "/v1/logs");
  await source.send(toRequest([jsonSpan(1, 1)]));
  const text = await exported(source.url);
  const [spans, ...logs] = text.trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(spans.resourceSpans[0].scopeSpans[0].spans[0].events, undefined);
  delete orphan.attributes;
  assert.deepEqual(logs, [toLogsRequest(records), toLogsRequest([orphan])]);

  for (const server of [source, target, target]) {
    const report = await imported(server.url, text);
    assert.deepEqual([report.spans, report.logs, report.problems], [1, 3, []]);
    assert.equal(await exported(server.url), text);
  }
});

Deno.test("a file of logs is imported as protobuf too, and records without a span are counted", async () => {
  await using server = await startServer();
  const outside = jsonLog(0, 0, "starting");
  const report = await imported(server.url, logsToProtobuf([outside, jsonLog(1, 1, "kept")]));
  assert.equal(
    describeImport([report]),
    "Imported 0 spans and 1 log record from 1 file. Passed over 1 log record without a span.",
  );
  await server.send(toRequest([jsonSpan(1, 1)]));
  assert.equal((await spanOf(server, 1, 1)).events[0].attributes["log.body"], "kept");
  const { problems } = await imported(server.url, lines(toLogsRequest([outside])));
  assert.match(problems[0].message, /logs that name no span/);
});

const DETAILS = "gen_ai.client.inference.operation.details";
const text = (role, content) => ({ role, parts: [{ type: "text", content }] });
const asEvent = ({ eventName: name, timeUnixNano, attributes }) => ({
  name,
  timeUnixNano,
  attributes,
});

Deno.test("details and evaluation results read the same from logs, span events and both", async () => {
  await using server = await startServer();
  const recordsOf = (trace) => [
    jsonLog(trace, 1, undefined, {
      eventName: DETAILS,
      values: {
        "gen_ai.system_instructions": [{ type: "text", content: "Be brief." }],
        "gen_ai.input.messages": [text("user", "Where is it?")],
        "gen_ai.output.messages": [text("assistant", "On its way.")],
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 4,
      },
    }),
    jsonLog(trace, 1, undefined, {
      eventName: "gen_ai.evaluation.result",
      values: {
        "gen_ai.evaluation.name": "relevance",
        "gen_ai.evaluation.score.value": 0,
        "gen_ai.evaluation.score.label": "fail",
        "gen_ai.evaluation.explanation": "It names no order.",
      },
    }),
  ];
  await server.send(
    toRequest(
      [1, 2, 3].map((trace) =>
        jsonSpan(trace, 1, { values: CHAT, events: trace > 1 ? recordsOf(trace).map(asEvent) : [] })
      ),
    ),
  );
  await sendLogs(server, ...recordsOf(1), ...recordsOf(3));
  for (const trace of [1, 2, 3]) {
    const { input, inputTokens, outputTokens } = await getSummary(server.store, traceId(trace));
    assert.deepEqual([input, inputTokens, outputTokens], ["Where is it?", 10, 4]);
    const shown = await callTool(server.url, "show", { trace: traceId(trace), span: spanId(1) });
    assert.match(shown, /:\n {2}system: Be brief.\n {2}user: Where is it\?\n\n/);
    assert.match(shown, /assistant: On its way./);
    assert.match(shown, /evaluations:\n {2}relevance: 0 · fail · It names no order.\n\n/);
  }
});

Deno.test("a message may be JSON text or Gemini's content, and empty ones are no conversation", async () => {
  await using server = await startServer();
  await server.send(toRequest([1, 2, 3].map((span) => jsonSpan(1, span, { values: CHAT }))));
  const named = (span, name, body) =>
    jsonLog(1, span, body, { values: { "event.name": `gen_ai.${name}` } });
  await sendLogs(
    server,
    named(1, "user.message", '{"role":"user","content":"Hi"}'),
    named(1, "choice", '{"index":0,"message":{"role":"assistant","content":"Hello"}}'),
    named(2, "user.message", { content: { role: "user", parts: [{ text: "Hi" }] } }),
    named(2, "choice", { index: 0, content: { role: "model", parts: [{ text: "Hello" }] } }),
    named(3, "user.message", {}),
    named(3, "tool.message", { id: "call_1" }),
    named(3, "choice", { index: 0, finish_reason: "stop", message: {} }),
  );
  const conversation = async (span) => {
    const { input, output } = (await spanOf(server, 1, span)).messages;
    return [...input, ...output].map(({ role, parts }) => `${role}: ${parts[0].text}`);
  };
  for (const span of [1, 2]) {
    assert.deepEqual(await conversation(span), ["user: Hi", "assistant: Hello"]);
  }
  assert.deepEqual(await conversation(3), []);
});

Deno.test("show gives a span's other logs as lines, and of many the latest", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1), jsonSpan(1, 2, { parent: 1 })]));
  await sendLogs(
    server,
    jsonLog(1, 1, "stock is low", { at: 13, severityNumber: 13, values: { left: 2 } }),
    jsonLog(1, 1, { items: 2 }, { at: 3, eventName: "cart.saved" }),
    ...Array.from({ length: 5002 }, (_, at) => jsonLog(1, 2, `line ${at}`)),
  );
  const show = (span, more) =>
    callTool(server.url, "show", { trace: traceId(1), span: spanId(span), ...more });
  assert.match(
    await show(1),
    /logs:\n {2}\+2.*ms cart.saved: \{"items": 2\}\n {2}\+12.*ms WARN stock is low \{"left": 2\}\n/,
  );
  assert.match(await show(2), /logs \(abridged.*\n.* line 4992\n[^]* line 5001\n/);
  assert.match(await show(2, { part: "logs" }), /logs.*:\n.* 2 earlier records.*\n.* line 2\n/);
});

Deno.test("spans without logs are stored, summarised and opened with no read for logs", async () => {
  await using stores = await openStores();
  const [store] = stores;
  await store.appendSpans(decoded([jsonSpan(9, 1)]));
  const kinds = new Set();
  const { database } = store;
  for (const method of ["get", "getMany", "batches"]) {
    const read = database[method].bind(database);
    database[method] = (what, ...rest) => {
      const keys = method === "getMany" ? what : [what.prefix ?? what.start ?? what];
      for (const [kind] of keys) kinds.add(kind);
      return read(what, ...rest);
    };
  }
  await store.appendSpans(decoded([jsonSpan(1, 1, { values: CHAT })]));
  await getSummary(store, traceId(1));
  assert.ok(kinds.has("commits") && !kinds.has("spans"), [...kinds].join());
  kinds.clear();
  const { record } = await getTrace(store, traceId(1));
  await store.spansOf(store.blocks).read(record);
  assert.deepEqual([...kinds].sort(), ["catalog", "commits", "spans"]);
});

Deno.test("the address of a large value never gives another value once more logs have come", async () => {
  await using server = await startServer();
  await server.send(toRequest([jsonSpan(1, 1, { values: { ...CHAT, own: "a ".repeat(40_000) } })]));
  const addresses = async () => {
    const details = await server.json(`/traces/${traceId(1)}/spans/${spanId(1)}/details`);
    return JSON.stringify(details).match(/(?<="src":")[^"]+/g);
  };
  const answer = async (path) => {
    const response = await fetch(server.url + path);
    return [response.status, await response.text()];
  };
  const [before] = await addresses();
  await sendLogs(server, said("user", "b ".repeat(40_000)));
  assert.equal((await answer(before))[0], 409);
  assert.match((await answer((await addresses())[0]))[1], /"user".*b b b/);
});
