import assert from "node:assert/strict";
import { configure, currentTrace, flushTraces, score, withContext, withSpan } from "../../mod.ts";
import { runCli } from "../support/process.ts";
import { startServer, tempFolder } from "../support/server.ts";
import { traceId } from "../support/spans.ts";
import { captureWarnings, receiver, runDeno } from "./support.ts";

const scoresAt = (server) => server.at("/v1/scores").flatMap(({ text }) => JSON.parse(text));

function provider(options) {
  const tracerProvider = configure(options);
  return { tracerProvider, [Symbol.asyncDispose]: () => tracerProvider.shutdown() };
}

function runProgram(folder, code, env) {
  const names = "currentTrace, enableTracing, exporters, score, withSpan";
  Deno.writeTextFileSync(
    `${folder.path}/app.ts`,
    `import { ${names} } from "nodeartifact";\n${code}`,
  );
  return runDeno(`${folder.path}/app.ts`, { cwd: folder.path, env });
}

Deno.test("a score goes with the ingest token to its trace's viewer alone, and the last vote stands", async () => {
  const [token, ingestToken] = ["a", "b"].map((letter) => letter.repeat(32));
  await using server = await startServer({ token, ingestToken });
  await using other = receiver();
  await using ours = provider({
    endpoint: server.url,
    headers: { authorization: `Bearer ${ingestToken}` },
  });
  await using _theirs = provider({ endpoint: other.url });
  const id = withContext(
    { user: "ann" },
    () =>
      withSpan("answer", { tracerProvider: ours.tracerProvider }, () => {
        for (const value of [false, true, false]) {
          score(currentTrace().traceId, { name: "thumbs", value });
        }
        return currentTrace().traceId;
      }),
  );
  score(id, { name: "thumbs", value: 1, user: 17, comment: "Thanks" });
  await flushTraces();
  const { notes } = await server.json(`/api/v1/traces/${id}/notes`);
  assert.deepEqual(notes.map(({ author, score }) => [author, score]).sort(), [["17", 1], [
    "ann",
    0,
  ]]);
  assert.deepEqual(other.requests, []);
});

Deno.test("scores are sent again after a failure, in batches, each later than the one that it replaces", async () => {
  let failures = 2;
  await using server = receiver(() =>
    failures-- > 0 ? new Response("", { status: 503 }) : undefined
  );
  await using _ = provider({ endpoint: server.url });
  for (let value = 0; value < 600; value++) score(traceId(1), { name: "n", value });
  await flushTraces();
  const taken = scoresAt(server).slice(-600);
  assert.equal(server.requests.length, 4);
  assert.deepEqual(taken.map(({ value }) => value), [...Array(600).keys()]);
  assert.ok(taken.every(({ createdAt }, at) => at === 0 || createdAt > taken[at - 1].createdAt));
});

Deno.test("a score's texts are masked, and users who are masked alike stay apart", async () => {
  await using server = receiver();
  const redact = (text) => text.replace(/\S+@\S+/g, "[email]");
  await using masked = provider({ endpoint: server.url, redact });
  await using bare = provider({ endpoint: server.url, captureContent: false });
  const comment = `Write to ann@example.com ${"long ".repeat(4000)}`;
  const send = ({ tracerProvider }, user) =>
    score(traceId(1), { name: "n", value: 0, comment, user, tracerProvider });
  for (const user of ["ann@example.com", "bob@example.com"]) send(masked, user);
  await flushTraces();
  send(bare, "ann");
  await flushTraces();
  const [ann, bob, third] = scoresAt(server);
  assert.doesNotMatch(JSON.stringify([ann, bob]), /example\.com/);
  assert.notEqual(ann.user, bob.user);
  assert.deepEqual([ann.comment.length, third.comment], [16_000, undefined]);
});

Deno.test("a receiver without scores is reported, and a score that none would take throws", async () => {
  using warnings = captureWarnings();
  await using collector = receiver(() => new Response("", { status: 404 }));
  await using _ = provider({ endpoint: collector.url });
  score(undefined, { name: "n", value: 1 });
  score(traceId(1), { name: "n", value: 1 });
  await flushTraces();
  assert.match(warnings.lines.join(), /lost 1 score for .* only the viewer has/);
  assert.throws(() => score("4bf92f35", { name: "n", value: 1 }), /32 hex digits/);
  assert.throws(() => score(traceId(1), { name: "n", value: NaN }), /finite number/);
  assert.throws(() => score(traceId(1), { name: "n", score: 1 }), /Use value/);
});

Deno.test("a process that only scores sends before it ends, however it ends", async () => {
  using folder = tempFolder();
  for (
    const [variable, ending] of [["OTLP_ENDPOINT", ""], [
      "OTEL_EXPORTER_OTLP_ENDPOINT",
      "Deno.exit(0);",
    ]]
  ) {
    await using server = receiver(undefined, { viewer: true });
    const code = `score("${traceId(1)}", { name: "thumbs", value: 1 }); ${ending}`;
    assert.deepEqual(await runProgram(folder, code, { [variable]: server.url }), {
      code: 0,
      stdout: "",
      stderr: "",
    });
    assert.equal(scoresAt(server).length, 1, variable);
  }
});

Deno.test("scores that are written to a file are read with its traces", async () => {
  using folder = tempFolder();
  const { stderr } = await runProgram(
    folder,
    `
    enableTracing({ exporters: [exporters.jsonl("traces")] });
    const id = withSpan("answer", () => currentTrace().traceId);
    for (const value of [0, 1, 0]) score(id, { name: "thumbs", value });
    score(id, { name: "fault", value: "rude" });`,
  );
  assert.equal(stderr, "");
  const { stdout } = await runCli(["list", "--json", `${folder.path}/traces`]);
  assert.deepEqual(JSON.parse(stdout).traces[0].scores, { fault: "rude", thumbs: 0 });
});

Deno.test('withSpan("eval") is a verdict, unless the run is inside it', async () => {
  await using server = await startServer();
  await using own = provider({ endpoint: server.url });
  const judge = (input, work, attributes) =>
    withSpan("eval", { tracerProvider: own.tracerProvider, input, attributes }, work);
  judge("attributes", () => 3, { "eval.passed": true, "eval.score": 1 });
  judge("boolean", () => false);
  await judge(
    "judge",
    () => withSpan("chat", { model: "gpt-5" }, () => Promise.resolve({ passed: true, score: 0.5 })),
  );
  judge("run", () => withSpan("agent", { kind: "AGENT" }, () => 0.25));
  await flushTraces();
  const scoresOf = async (q) =>
    Object.fromEntries(
      (await server.json(`/api/v1/traces?q=${q}`)).traces.map((
        { input, scores },
      ) => [input, scores]),
    );
  assert.deepEqual(await scoresOf("is:verdict"), {
    attributes: { eval: 1, passed: 1 },
    boolean: { passed: 0 },
    judge: { eval: 0.5, passed: 1 },
  });
  assert.deepEqual(await scoresOf("is:run"), { run: { eval: 0.25 } });
});
