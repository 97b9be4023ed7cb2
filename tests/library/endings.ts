import assert from "node:assert/strict";
import { deadReceiver, receiver } from "./support.ts";

/** Checks each way in which a process can end. `runEnding` runs programs/ending.mjs. */
export async function checkEndings(t, runEnding) {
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
