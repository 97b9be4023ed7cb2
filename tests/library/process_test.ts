import assert from "node:assert/strict";
import { checkEndings, checkSlowReceivers, checkStoredPromises } from "./endings.ts";
import { checkSignals } from "./signals.ts";
import { deadReceiver, receiver, run, runDeno } from "./support.ts";

const PROGRAMS = "tests/library/programs";
const zeroConfig = (env, ...args) => runDeno(`${PROGRAMS}/zero_config.ts`, { env, args });
const runProgram = (file, ending, env) => runDeno(`${PROGRAMS}/${file}`, { env, args: [ending] });
const SILENT = { code: 0, stdout: "answered", stderr: "" };

Deno.test("a process ends with its spans sent, or with one warning if the receiver is dead", (t) =>
  checkEndings(t, runProgram));

Deno.test("a signal ends a process as it would untraced, after its spans are sent", (t) =>
  checkSignals(t, [
    Deno.execPath(),
    ...["run", "--quiet", "--allow-env", "--allow-net=127.0.0.1", `${PROGRAMS}/signalled.mjs`],
  ]));

Deno.test("a stored promise's rejection is unhandled only if it would be untraced", (t) =>
  checkStoredPromises(t, runProgram));

Deno.test("another package's exporter gets the last spans, if it needs no event loop", async () => {
  const { code, stdout, stderr } = await runDeno(`${PROGRAMS}/standard_exporter.mjs`);
  assert.deepEqual([code, stderr], [3, ""]);
  assert.match(stdout, /the work/);
});

Deno.test("a slow receiver gets every span", (t) => checkSlowReceivers(t, runProgram));

Deno.test("zero config finds the viewer though the program is busy at the start", async () => {
  await using viewer = receiver(undefined, { viewer: true });
  const variants = [{}, { OTLP_ENDPOINT: viewer.url }, { OTLP_PROBE_TIMEOUT: "1" }];
  await Promise.all(variants.map(async (env) => {
    assert.deepEqual(await zeroConfig({ VIEWERS: viewer.url, ...env }, "busy"), SILENT);
  }));
  assert.equal(viewer.spans().length, 2 * variants.length);
});

Deno.test("zero config sends plain OTLP, and knows the address of its first trace", async () => {
  await using stranger = receiver();
  await using viewer = receiver(undefined, { viewer: true });
  const { stdout } = await zeroConfig({ VIEWERS: `${stranger.url} ${viewer.url}` }, "ask");
  const call = viewer.spans().find(({ name }) => name === "ask");
  assert.equal(call.attributes["llm.input_messages.0.message.content"], "Hi");
  assert.equal(stdout, `answered\n${viewer.url}/traces/${call.traceId}`);
  assert.deepEqual(viewer.at("/v1/journal/calls"), []);
  assert.equal((await zeroConfig({ VIEWERS: stranger.url }, "ask")).stdout, "answered\nundefined");
});

Deno.test("a full queue leaves a small heap room to live", async () => {
  await using dead = deadReceiver("close");
  const flags = ["run", "-A", "--quiet", "--v8-flags=--max-old-space-size=256"];
  const { code, stderr } = await run(Deno.execPath(), [...flags, `${PROGRAMS}/outage.mjs`], {
    env: { OTLP_ENDPOINT: dead.url },
  });
  assert.equal(code, 0, stderr);
  assert.match(stderr, /^nodeartifact: lost 1 span .* the queue is full/);
});

Deno.test("zero config finds the viewer once, and sends nothing to a stranger", async () => {
  for (const entry of ["traced", "auto", "throw"]) {
    await using stranger = receiver();
    await using viewer = receiver(undefined, { viewer: true });
    const env = {
      VIEWERS: `${stranger.url} ${viewer.url}`,
      TRACE_EXPERIMENT: "trial",
      NODEARTIFACT_INGEST_TOKEN: "t0ken",
    };
    const result = await zeroConfig(env, entry);
    if (entry !== "throw") {
      assert.deepEqual(result, SILENT);
      assert.equal(viewer.at("/health").length, 1);
    }
    assert.deepEqual(
      viewer.spans().map((
        span,
      ) => [span.name, span.attributes["session.id"], span.resource.experiment]),
      Array(2).fill(["method.answer", "early", "trial"]),
    );
    assert.equal(viewer.at("/v1/traces")[0].headers.get("authorization"), "Bearer t0ken");
    for (const { path, headers } of stranger.requests) {
      assert.deepEqual([path, headers.get("authorization")], ["/health", null]);
    }
  }
});

Deno.test("zero config is silent when there is no viewer", async () => {
  await using closed = deadReceiver("close");
  await using hanging = deadReceiver("hang");
  assert.deepEqual(await zeroConfig({ VIEWERS: closed.url }), SILENT);
  assert.deepEqual(await zeroConfig({ VIEWERS: hanging.url, OTLP_PROBE_TIMEOUT: "3600" }), SILENT);
});

Deno.test("OTLP_ENDPOINT gets the spans whatever it is, or one warning if it is dead", async () => {
  await using viewer = receiver(undefined, { viewer: true });
  await using collector = receiver(({ path }) =>
    path === "/health" ? new Response("", { status: 404 }) : undefined
  );
  await using hanging = deadReceiver("hang");
  const env = { VIEWERS: viewer.url, OTLP_ENDPOINT: `${collector.url}/v1/traces` };
  assert.deepEqual(await zeroConfig(env), SILENT);
  assert.equal(collector.spans().length, 2);

  for (
    const [OTLP_ENDPOINT, said] of [[hanging.url, /within 100 ms$/], ["nonsense", /not an http/]]
  ) {
    const { code, stderr } = await zeroConfig({ ...env, OTLP_ENDPOINT, OTLP_PROBE_TIMEOUT: "0.1" });
    assert.equal(code, 0);
    assert.match(stderr, /^nodeartifact: tracing is off, because OTLP_ENDPOINT[^\n]*$/);
    assert.match(stderr, said);
  }
  // With no OTLP_PROBE_TIMEOUT, an endpoint that was named is not given up for a slow answer.
  const health = Promise.withResolvers();
  await using slow = receiver(({ path }) => path === "/health" ? health.promise : undefined);
  const result = await zeroConfig({ ...env, OTLP_ENDPOINT: slow.url });
  health.resolve();
  assert.deepEqual([result, slow.spans().length], [SILENT, 2]);
  assert.deepEqual(viewer.requests, []);
});

Deno.test("configure() takes the address and token that doctor checks", async () => {
  await using named = receiver();
  await using vendor = receiver();
  const env = { OTLP_ENDPOINT: named.url, NODEARTIFACT_INGEST_TOKEN: "ours" };
  const send = (args, more) =>
    runDeno(`${PROGRAMS}/configured.mjs`, { args, env: { ...env, ...more } });
  await send([]);
  await send([], { OTEL_EXPORTER_OTLP_HEADERS: "Authorization=theirs" });
  await send([vendor.url]);
  const tokensOf = ({ requests }) =>
    requests.filter(({ path }) => path === "/v1/traces").map(({ headers }) =>
      new Headers(headers).get("authorization")
    );
  assert.deepEqual([tokensOf(named), tokensOf(vendor)], [["Bearer ours", "theirs"], [null]]);
});

Deno.test("a long run leaves nothing behind in memory", async () => {
  const { stdout, stderr } = await run(Deno.execPath(), [
    ...["run", "-A", "--quiet", "--v8-flags=--expose-gc"],
    `${PROGRAMS}/long_run.mjs`,
  ]);
  // One span that is kept would weigh more than this.
  assert.ok(parseFloat(stdout) < 1000, `${stdout} bytes a run ${stderr}`);
});

Deno.test("flushed tracing leaves nothing that a user's Deno test counts as a leak", async () => {
  const args = ["test", "-A", "--no-check", `${PROGRAMS}/sanitized.mjs`];
  const { code, stdout } = await run(Deno.execPath(), args);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /the work[^]*1 passed/);
});
