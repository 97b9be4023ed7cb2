// Runs the manual's Python program, with the packages that its page says to install.
import assert from "node:assert/strict";
import { succeed } from "../../tests/support/process.ts";
import { startServer } from "../../tests/support/server.ts";
import { pythonWith } from "../support/python.ts";

const VERSIONS: Record<string, string> = {
  "pydantic-ai-slim": "2.85.0",
  "opentelemetry-sdk": "1.45.2",
  "opentelemetry-exporter-otlp-proto-http": "1.45.2",
};

Deno.test("the first Python program of the manual is traced", async () => {
  const page = Deno.readTextFileSync(new URL("../../docs/start.md", import.meta.url));
  const packages = /^pip install (.*)$/m.exec(page)![1].split(" ");
  const python = await pythonWith("manual", packages.map((name) => `${name}==${VERSIONS[name]}`));
  const program = /^```python\n(.*?)^```/ms.exec(page)![1];

  await using server = await startServer();
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: server.url };
  await succeed([python, "-c", program], { clearEnv: true, env });

  const { traces: [{ input, thread, status, tools }] } = await server.json("/api/v1/traces");
  assert.deepEqual({ input, thread, status, tools }, {
    input: "Where is order A-1001?",
    thread: "order-1",
    status: "completed",
    tools: ["lookup_order"],
  });
});
