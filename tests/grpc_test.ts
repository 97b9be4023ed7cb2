import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { constants } from "node:http2";
import { gzipSync } from "node:zlib";
import { context, trace } from "@opentelemetry/api";
import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-grpc";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { frame } from "../server/grpc/message.ts";
import { StoreUnavailableError } from "../server/store/kv/errors.ts";
import { connectGrpc } from "./support/grpc.ts";
import { MAIN, spawnListener, spawnServer } from "./support/process.ts";
import { PROTOBUF, startServer, tempFolder } from "./support/server.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "./support/spans.ts";

/** grpc-js keeps timers of its own, and a connection takes a moment to close. */
const test = (name, run) => Deno.test(name, { sanitizeOps: false, sanitizeResources: false }, run);
const TOKENS = { token: "the-full-token", readToken: "the-read-token", ingestToken: "ingest" };
const oneSpan = (trace, values = {}) => toProtobuf([jsonSpan(trace, 1, { values })]);
const noise = (bytes) => randomBytes(bytes / 2).toString("hex");
const compressed = (bytes) => frame(bytes).fill(1, 0, 1);

/** An official exporter, made while the variables are set that a user would set. */
function exporterWith(Exporter, env) {
  const entries = Object.entries(env).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]);
  for (const [name, value] of entries) Deno.env.set(name, value);
  const exporter = new Exporter();
  for (const [name] of entries) Deno.env.delete(name);
  return exporter;
}

/** Gives the error, if there is one. */
async function exportSpans(env, count = 1, prompt = "Hello") {
  const memory = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(memory)] });
  for (let at = 0; at < count; at++) {
    provider.getTracer("test").startSpan("chat", { attributes: { prompt } }).end();
  }
  const exporter = exporterWith(OTLPTraceExporter, env);
  const { error } = await new Promise((done) => exporter.export(memory.getFinishedSpans(), done));
  await exporter.shutdown();
  return error;
}

test("the official exporter's spans are stored, plain and gzipped, and past gRPC's usual 4 MB", async () => {
  await using server = await startServer({ grpcPort: 0, basePath: "/v1" });
  const prompt = `Größe ${noise(20_000)}`;
  for (const COMPRESSION of ["none", "gzip"]) {
    assert.equal(
      await exportSpans({ ENDPOINT: server.grpcUrl, COMPRESSION }, 300, prompt),
      undefined,
    );
  }
  assert.equal(await server.countSpans(), 600);
  const { traces: [{ traceId }] } = await server.json("/api/v1/traces");
  const exported = await fetch(`${server.url}/api/v1/export?trace=${traceId}`);
  assert.ok((await exported.text()).includes(prompt));
});

test("the official exporter's log records join their span", async () => {
  await using server = await startServer({ grpcPort: 0 });
  const exporter = exporterWith(OTLPLogExporter, { ENDPOINT: server.grpcUrl, COMPRESSION: "gzip" });
  const provider = new LoggerProvider({ processors: [new BatchLogRecordProcessor({ exporter })] });
  const ids = { traceId: traceId(1), spanId: spanId(1), traceFlags: 1 };
  const logger = provider.getLogger("test");
  logger.emit({ body: "the cache was cold", context: trace.setSpanContext(context.active(), ids) });
  logger.emit({ body: "of no span" });
  await provider.shutdown();
  await server.send(oneSpan(1));
  const span = await server.json(`/api/v1/traces/${ids.traceId}/spans/${ids.spanId}`);
  assert.match(JSON.stringify(span), /the cache was cold/);
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  assert.match(metrics, /accepted_log_records_total 1\n[^]*rejected_log_records_total 1\n/);
});

test("gRPC has the same tokens and host names as HTTP", async () => {
  await using server = await startServer({ ...TOKENS, grpcPort: 0, allowedHosts: ["traces.test"] });
  const codeWith = async (token) =>
    (await exportSpans({ ENDPOINT: server.grpcUrl, HEADERS: `authorization=Bearer%20${token}` }))
      ?.code;
  assert.match(
    (await exportSpans({ ENDPOINT: server.grpcUrl })).message,
    /UNAUTHENTICATED: The token/,
  );
  assert.deepEqual([await codeWith("wrong"), await codeWith(TOKENS.readToken)], [16, 7]);
  assert.equal(await server.countSpans(), 0);
  assert.equal(await codeWith(TOKENS.ingestToken) ?? await codeWith(TOKENS.token), undefined);

  using client = connectGrpc(server.grpcUrl);
  const to = (host) =>
    client.send(oneSpan(1), { ":authority": host, authorization: "Bearer ingest" });
  assert.match((await to("other.test")).message, /--allowed-host/);
  assert.equal(await server.countSpans(), 2);
  assert.equal((await to("traces.test:4317")).code, 0);
});

test("a partial success is the same message as over HTTP", async () => {
  await using server = await startServer({ grpcPort: 0 });
  using client = connectGrpc(server.grpcUrl);
  const request = toProtobuf([jsonSpan(1, 1), jsonSpan(1, 0)]);
  const { code, body } = await client.send(request);
  const overHttp = await fetch(`${server.url}/v1/traces`, {
    method: "POST",
    headers: PROTOBUF,
    body: request,
  });
  assert.deepEqual([code, body], [0, Buffer.from(await overHttp.bytes())]);
  assert.match(body.toString(), /1 span rejected: the span id is all zero/);
  assert.equal((await client.send(new Uint8Array())).code, 0);
  const metrics = { ":path": "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export" };
  assert.equal((await client.send(new Uint8Array([10, 0]), metrics)).code, 0);
});

test("a wrong call gets a status that names the cause, stores nothing and spares the connection", async () => {
  await using server = await startServer({ grpcPort: 0 });
  using client = connectGrpc(server.grpcUrl);
  const good = frame(oneSpan(1));
  const gzip = { "grpc-encoding": "gzip" };
  const cases = [
    [frame(Buffer.from("not protobuf")), {}, 3, /not OTLP protobuf/],
    [good.subarray(0, 3), {}, 3, /no message/],
    [good.subarray(0, -1), {}, 3, /shorter than its prefix/],
    [Buffer.concat([good, good]), {}, 3, /one message/],
    [compressed(oneSpan(1)), gzip, 3, /gzip data is broken/],
    [compressed(oneSpan(1)), { "grpc-encoding": "zstd" }, 12, /gzip or none, and it is zstd/],
    [compressed(oneSpan(1)), {}, 12, /not named/],
    [frame(Buffer.alloc(2 ** 25 + 1)), {}, 8, /32 MiB as sent/],
    [compressed(gzipSync(Buffer.alloc(2 ** 25 + 1))), gzip, 8, /32 MiB once inflated/],
    [good, { ":path": "/grpc.health.v1.Health/Check" }, 12, /only OTLP/],
  ];
  for (const [bytes, headers, code, message] of cases) {
    const answer = await client.sendBytes(bytes, headers);
    assert.match(answer.message, message);
    assert.deepEqual([answer.code, answer.fields["grpc-status-details-bin"]], [code, undefined]);
  }
  const cancelled = client.open();
  cancelled.stream.write(
    good.subarray(0, -1),
    () => cancelled.stream.close(constants.NGHTTP2_CANCEL),
  );
  await cancelled.answer.catch(() => {});
  assert.equal(await server.countSpans(), 0);

  const { stream, answer } = client.open();
  for (const byte of good) await new Promise((sent) => stream.write(new Uint8Array([byte]), sent));
  stream.end();
  assert.deepEqual([(await answer).code, await server.countSpans()], [0, 1]);
});

test("a store that is away gives UNAVAILABLE, with a delay of one second", async () => {
  await using server = await startServer({ grpcPort: 0 });
  using client = connectGrpc(server.grpcUrl);
  server.store.appendSpans = () => Promise.reject(new StoreUnavailableError("100% weg, schön"));
  const { code, message, fields } = await client.send(oneSpan(1));
  assert.equal(code, 14);
  assert.match(message, /100% weg, schön/);
  const oneSecond = "\x0a\x02\x08\x01";
  assert.equal(atob(fields["google.rpc.retryinfo-bin"]), oneSecond);
  assert.ok(atob(fields["grpc-status-details-bin"]).endsWith(`rpc.RetryInfo\x12\x04${oneSecond}`));
});

test("calls that pass the memory budget together all get through, beside HTTP", async () => {
  await using server = await startServer({ grpcPort: 0 });
  using client = connectGrpc(server.grpcUrl, { maxSessionMemory: 200 });
  const text = noise(3e6);
  const answers = Array.from({ length: 12 }, (_, at) => client.send(oneSpan(at + 1, { text })));
  await server.send(oneSpan(99, { text }));
  assert.deepEqual((await Promise.all(answers)).map(({ code }) => code), Array(12).fill(0));
  assert.equal(await server.countSpans(), 13);
});

test("stopping lets a call under way finish, and OK means committed", async () => {
  using folder = tempFolder();
  const database = `${folder.path}/a.db`;
  const server = await startServer({ grpcPort: 0, database });
  using client = connectGrpc(server.grpcUrl);
  const bytes = frame(oneSpan(1));
  const { stream, answer } = client.open();
  stream.write(bytes.subarray(0, 20));
  // Its answer proves that the server has seen the earlier call.
  await client.send(oneSpan(2));
  const stopped = server[Symbol.asyncDispose]();
  await once(client.session, "goaway");
  stream.end(bytes.subarray(20));
  assert.equal((await answer).code, 0);
  await stopped;
  await using restarted = await startServer({ database });
  assert.equal(await restarted.countSpans(), 2);
});

function serveWatched(folder, env) {
  const args = ["run", "-A", "-q", MAIN, "serve", "--port=0", `--database=${folder.path}/a.db`];
  return spawnListener(Deno.execPath(), { args, env, stderr: "piped" });
}

test("a sender at the wrong port is told where to go, and the server says so once", async () => {
  using folder = tempFolder();
  await using server = await serveWatched(folder, { NODEARTIFACT_GRPC_PORT: "0" });
  const errors = server.readErrors();
  const { code, details } = await exportSpans({ ENDPOINT: server.url }, 100, noise(20_000));
  assert.match(details, /Send gRPC to port \d+, or set OTEL_EXPORTER_OTLP_PROTOCOL/);
  assert.equal(code, 12);
  await exportSpans({ ENDPOINT: server.url });
  const address = `127.0.0.1:${/port (\d+)/.exec(details)[1]}`;
  for (const scheme of ["http", "https"]) {
    await assert.rejects(fetch(`${scheme}://${address}/v1/traces`));
  }
  assert.equal(await exportSpans({ ENDPOINT: `http://${address}` }), undefined);
  assert.equal((await server.kill("SIGINT")).code, 0);
  assert.match(
    await errors,
    /^A sender's gRPC call was refused.*\nA sender spoke TLS or HTTP\/1.*\n$/,
  );
});

test("a busy gRPC port costs one line, and gRPC is off beside another HTTP port", async () => {
  using folder = tempFolder();
  using busy = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const env = { NODEARTIFACT_GRPC_PORT: `${busy.addr.port}` };
  await using server = await serveWatched(folder, env);
  await server.send(oneSpan(1));
  const errors = server.readErrors();
  await server.kill("SIGINT");
  assert.match(await errors, /^OTLP\/gRPC is off.*the port is in use.*--grpc-port.\n$/);

  await using plain = await spawnServer(`${folder.path}/a.db`);
  assert.match(
    (await exportSpans({ ENDPOINT: plain.url })).details,
    /Start the server with --grpc-port/,
  );
});
