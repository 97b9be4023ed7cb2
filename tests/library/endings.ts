import assert from "node:assert/strict";
import { deadReceiver, receiver } from "./support.ts";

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
    // A process that waited for the request's timeout would outlast the test.
    const env = { OTLP_ENDPOINT: dead.url, OTEL_EXPORTER_OTLP_TIMEOUT: "3600000" };
    const { code, stderr } = await runEnding(ending, env);
    assert.equal(code, codes[ending] ?? 0, stderr);
    assert.match(stderr, /^nodeartifact: lost 1 span for http:[^\n]*$/, `${behaviour} ${ending}`);
  }));
}
