import assert from "node:assert/strict";
import { runCli } from "./support/process.ts";
import { SAMPLES } from "./support/samples.ts";
import { startServer } from "./support/server.ts";

const TOKENS = { token: "all-secret", readToken: "read-secret", ingestToken: "ingest-secret" };
const ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT";
const GRPC = { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" };
const bearer = (token) => ({ OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${token}` });

/** Runs the command with these settings, and none that the machine may have. */
async function doctor(settings, ...args) {
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) => !/^(OTEL_|OTLP_|NOOA_|NODEARTIFACT_)|_PROXY$/i.test(name));
  const env = { ...Object.fromEntries(inherited), ...settings };
  const { code, stdout, stderr } = await runCli(["doctor", ...args], { clearEnv: true, env });
  assert.equal(stderr, "");
  assert.doesNotMatch(stdout, /secret/);
  assert.equal(code, /^problem/m.test(stdout) ? 1 : 0);
  return stdout;
}

/** Another program's server, which notes each request that it gets. */
function stranger(respond: () => Response | Promise<Response>) {
  const requests: string[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (req) => {
    requests.push(`${req.method} ${new URL(req.url).pathname} ${req.headers.get("authorization")}`);
    return respond();
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  return { url, requests, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("doctor stores nothing, and names the newest trace once there is one", async () => {
  await using server = await startServer();
  const empty = await doctor({}, "--server", server.url);
  assert.match(empty, /^ok .* takes spans over HTTP\.\nnote .* no traces yet.*No problem/s);
  assert.deepEqual((await server.json("/api/v1/traces")).traces, []);

  await server.sendSample(new URL("nodestep/order.jsonl", SAMPLES));
  const [{ traceId, startTime }] = (await server.json("/api/v1/traces")).traces;
  const filled = await doctor({ OTLP_ENDPOINT: `${server.url}/v1/traces` });
  assert.match(filled, new RegExp(`ok +The newest trace, ${traceId.slice(0, 8)}.*${startTime}`));
});

Deno.test("doctor finds the variables that turn tracing off", async () => {
  await using server = await startServer();
  const at = { NODEARTIFACT_SERVER: server.url };
  const sampler = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio" };
  const off = { OTEL_SDK_DISABLED: "TRUE", OTEL_TRACES_EXPORTER: "console" };
  assert.match(
    await doctor({ ...at, ...off, ...sampler, OTEL_TRACES_SAMPLER_ARG: "0" }),
    /turns tracing off.*"console".*drops every new trace.*Found 3 problems/s,
  );
  assert.match(
    await doctor({ ...at, ...sampler, OTEL_TRACES_SAMPLER_ARG: "0.1" }),
    /^note .* keeps only 0.1 .*No problem/s,
  );
});

Deno.test("doctor corrects an address", async () => {
  await using server = await startServer();
  const { url } = server;
  for (
    const [settings, expected] of [
      [{ [ENDPOINT]: `${url}/v1/traces` }, `Set it to ${url}.\n`],
      [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url }, `Set it to ${url}/v1/traces.\n`],
      [{ [ENDPOINT]: `${url}/otlp` }, "has no path /otlp."],
      [{ [ENDPOINT]: url.replace("http://", "") }, "is not an http or https URL"],
    ]
  ) {
    const printed = await doctor(settings);
    assert.ok(printed.includes(expected) && printed.includes("Found 1 problem."), printed);
  }
});

Deno.test("doctor tells gRPC's port from HTTP's", async () => {
  await using server = await startServer({ grpcPort: 0 });
  assert.match(await doctor({ ...GRPC, [ENDPOINT]: server.grpcUrl }), /ok .* over gRPC/);
  assert.match(await doctor({ [ENDPOINT]: server.grpcUrl }), /problem .* is a gRPC port/);
  assert.match(await doctor({ ...GRPC, [ENDPOINT]: server.url }), /problem.*\n.*HTTP port/);
});

Deno.test("doctor tries each sender's own token, and prints none", async () => {
  await using server = await startServer({ ...TOKENS, grpcPort: 0 });
  const both = { [ENDPOINT]: server.url, OTLP_ENDPOINT: server.url };
  assert.match(
    await doctor({ ...both, ...bearer(TOKENS.readToken) }),
    /refuses this token.*OTLP_HEADERS.*needs a token.*NODEARTIFACT_INGEST_TOKEN.*Found 2/s,
  );
  const right = {
    ...both,
    ...bearer(TOKENS.ingestToken),
    NODEARTIFACT_INGEST_TOKEN: TOKENS.ingestToken,
    NODEARTIFACT_READ_TOKEN: TOKENS.readToken,
  };
  assert.match(await doctor(right), /^ok.*\nok.*\nnote +Reading .* needs a token/);
  assert.match(await doctor(right, "--server", server.url), /no traces yet/);
  assert.match(await doctor({ ...GRPC, [ENDPOINT]: server.grpcUrl }), /problem .* needs a token/);
  assert.match(await doctor({ ...both, ...bearer("secret%0Ax") }), /no header can hold/);
});

Deno.test("doctor notices that spans go to one server while another is read", async () => {
  await using first = await startServer();
  await using second = await startServer();
  const printed = await doctor({ OTLP_ENDPOINT: first.url }, "--server", second.url);
  assert.ok(printed.includes(`go to ${first.url}, and you are reading ${second.url}.`), printed);
});

Deno.test("doctor gives another program no token, and follows no redirect", async () => {
  await using other = stranger(() => new Response("Not found", { status: 404 }));
  await using redirecting = stranger(() => Response.redirect(other.url));
  const tokens = { ...bearer("secret"), NODEARTIFACT_TOKEN: "secret" };
  assert.match(await doctor({ ...tokens, [ENDPOINT]: redirecting.url }), /problem .* redirects/);
  assert.deepEqual(other.requests, []);
  assert.match(await doctor({ ...tokens, [ENDPOINT]: other.url }), /not a nodeartifact server/);
  assert.deepEqual(other.requests, ["GET /health null"]);
});

Deno.test("doctor gives up on a server that does not answer", async () => {
  using silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const OTLP_ENDPOINT = `http://user:secret@127.0.0.1:${silent.addr.port}`;
  assert.match(
    await doctor({ OTLP_ENDPOINT, OTLP_PROBE_TIMEOUT: "0.1" }),
    /Cannot reach .*: no answer in 0.1 s\.\n.*nodeartifact serve/,
  );
});
