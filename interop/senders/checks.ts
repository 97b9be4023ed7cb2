// Runs each real sender against the mock model, and checks what the server made of it.
// With RECORD=1 it also renews the recordings that `tests/senders_test.ts` reads.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { SAMPLES } from "../../tests/support/samples.ts";
import { assertMatchesMockCalls } from "../../tests/support/senders.ts";
import { startServer } from "../../tests/support/server.ts";
import { type MockCall, startMockModel } from "../support/mock_model/mod.ts";
import { ANSWER } from "../support/mock_model/script.ts";
import { type Recorder, startRecorder } from "./recorder.ts";
import { runSender } from "./run_sender.ts";
import { SENDERS } from "./senders.ts";

for (const [senderName, sender] of Object.entries(SENDERS)) {
  for (const options of Object.keys(sender.runs)) {
    const name = `${senderName} ${options}`.trim().replaceAll(" ", "-");
    Deno.test(name, async () => {
      await using server = await startServer();
      await using recorder = startRecorder(server.url);
      await using model = startMockModel();
      const env = { ...model.env, OTEL_EXPORTER_OTLP_ENDPOINT: recorder.url };
      const printed = await runSender(sender, options, env);
      assert.equal(printed.includes(ANSWER), !name.endsWith("fail"), printed);
      if (Deno.env.get("RECORD")) save(name, recorder, model.calls);

      const { traces } = await server.json("/api/v1/traces");
      const traceIds = traces.map(({ traceId }: { traceId: string }) => traceId);
      await assertMatchesMockCalls(server, name, model.calls, traceIds);
    });
  }
}

function save(name: string, recorder: Recorder, calls: MockCall[]): void {
  const fileOf = (name: string): URL => new URL(`senders/${name}`, SAMPLES);
  for (const [path, ending] of [["/v1/traces", "pb.gz"], ["/v1/logs", "logs.pb.gz"]]) {
    const bytes = recorder.recorded(path);
    if (bytes.length > 0) Deno.writeFileSync(fileOf(`${name}.${ending}`), gzipSync(bytes));
  }
  const all = { ...JSON.parse(Deno.readTextFileSync(fileOf("calls.json"))), [name]: calls };
  const lines = Object.keys(all).sort().map((key) => `"${key}": ${JSON.stringify(all[key])}`);
  Deno.writeTextFileSync(fileOf("calls.json"), `{\n${lines.join(",\n")}\n}\n`);
}
