import assert from "node:assert/strict";
import { HAS_OPENSSL, slowTlsProxy } from "./slow_tls.ts";
import { deadReceiver, receiver, until } from "./support.ts";

/** Checks each way in which a process can end. `runProgram` runs a file of programs/. */
export async function checkEndings(t, runProgram) {
  const runEnding = (ending, env) => runProgram("ending.mjs", ending, env);
  const cutShort = { forgotten: [0, ""], exit: [3, ""], term: [143, ""], handled: [0, "handled"] };
  for (const [ending, [code, stdout]] of Object.entries(cutShort)) {
    await t.step(`a span that is open when the process ends is sent: ${ending}`, async () => {
      await using server = receiver();
      const result = await runProgram("cut_short.mjs", ending, { OTLP_ENDPOINT: server.url });
      assert.deepEqual(result, { code, stdout, stderr: "" });
      const [{ text }, ...others] = server.at("/v1/traces");
      assert.match(text, /the work/);
      assert.deepEqual([text.includes("the process ended before"), others], [code !== 0, []]);
    });
  }
  const codes = { normal: 0, shutdown: 0, exit: 3, throw: 1 };
  for (const [ending, code] of Object.entries(codes)) {
    await t.step(`spans are delivered once, and the exit code kept: ${ending}`, async () => {
      await using server = receiver();
      const result = await runEnding(ending, { OTLP_ENDPOINT: server.url });
      assert.equal(result.code, code, result.stderr);
      assert.doesNotMatch(result.stderr, /nodeartifact:/);
      assert.equal(server.at("/v1/traces").length, 1);
      assert.match(server.at("/v1/traces")[0].text, /the work/);
    });
  }
  const cases = [["close", "normal"], ["hang", "late"], ["hang", "shutdown"], ["hang", "exit"]];
  await Promise.all(cases.map(async ([behaviour, ending]) => {
    await using dead = deadReceiver(behaviour);
    // Only shutdown() waits for the timeout. An exit that did would outlast the test.
    const timeout = ending === "shutdown" ? "200" : "3600000";
    const env = { OTLP_ENDPOINT: dead.url, OTEL_EXPORTER_OTLP_TIMEOUT: timeout };
    const { code, stderr } = await runEnding(ending, env);
    assert.equal(code, codes[ending] ?? 0, stderr);
    assert.match(
      stderr,
      /^nodeartifact: (may have )?lost 1 span for http:[^\n]*$/,
      `${behaviour} ${ending}`,
    );
  }));
}

/** Checks that slow receivers get every span, whichever way the process ends. */
export async function checkSlowReceivers(t, runProgram) {
  const runAll = (endings, check) => Promise.all(endings.map(check));
  const countSpans = (server) =>
    server.at("/v1/traces").flatMap(({ text }) => text.match(/the work/g)).length;

  await t.step({
    name: "a TLS handshake may take longer than an exit waits",
    ignore: !HAS_OPENSSL,
    fn: () =>
      runAll(["normal", "late", "shutdown", "exit"], async (ending) => {
        await using server = receiver();
        await using proxy = await slowTlsProxy(server.url, 2200);
        const env = { OTLP_ENDPOINT: proxy.url, OTEL_EXPORTER_OTLP_CERTIFICATE: proxy.certificate };
        const { stderr } = await runProgram("ending.mjs", ending, env);
        assert.deepEqual([stderr, countSpans(server)], ["", 1], ending);
      }),
  });

  for (const ending of ["normal", "exit"]) {
    await t.step(`every batch is written, though no answer comes: ${ending}`, async () => {
      const answer = Promise.withResolvers();
      await using server = receiver(() => answer.promise);
      const env = { OTLP_ENDPOINT: server.url, SPANS: "2000" };
      const { stderr } = await runProgram("ending.mjs", ending, env);
      answer.resolve();
      // The process has written them, but the receiver may not have read them yet.
      await until(() => countSpans(server) >= 2000);
      assert.equal(countSpans(server), 2000);
      assert.match(stderr, /^nodeartifact: may have lost 2000 spans [^\n]*$/);
    });
  }

  await t.step("an exit waits for a Retry-After that is longer than its own limit", async () => {
    const busy = new Response("", { status: 503, headers: { "retry-after": "2" } });
    await using server = receiver(() => server.requests.length === 1 ? busy : undefined);
    const { stderr } = await runProgram("ending.mjs", "normal", { OTLP_ENDPOINT: server.url });
    assert.deepEqual([stderr, server.at("/v1/traces").length], ["", 2]);
  });
}

/** Checks what becomes of the rejection of a promise that a traced method keeps and returns. */
export async function checkStoredPromises(t, runProgram) {
  const outcomes = {
    ignored: [1, ""],
    listener: [0, "unhandled"],
    awaited: [0, "caught"],
    "awaited later": [0, "caught"],
    "handled inside": [0, ""],
  };
  for (const [use, [code, stdout]] of Object.entries(outcomes)) {
    await t.step(`a stored promise rejects: ${use}`, async () => {
      await using server = receiver();
      const result = await runProgram("stored_promise.mjs", use, { OTLP_ENDPOINT: server.url });
      assert.deepEqual([result.code, result.stdout], [code, stdout], result.stderr);
      assert.match(result.stderr, code === 0 ? /^$/ : /no connection/);
      assert.deepEqual(
        server.spans().map(({ name, status }) => [name, status.message]),
        [["method.connect", "Error: no connection"], ["method.start", "Error: no connection"]],
      );
    });
  }
}
