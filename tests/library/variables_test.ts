import { configure, withSpan } from "@nodeartifact/tracing";
import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { captureWarnings, receiver } from "./support.ts";

/** The requests that five spans make under some of OpenTelemetry's variables. */
async function requestsUnder(variables) {
  await using server = receiver();
  for (const [name, value] of Object.entries(variables)) Deno.env.set(name, value);
  try {
    const tracerProvider = configure({ endpoint: server.url });
    for (let i = 0; i < 5; i++) withSpan("the work", { tracerProvider }, () => i);
    await tracerProvider.shutdown();
  } finally {
    for (const name of Object.keys(variables)) Deno.env.delete(name);
  }
  return server.at("/v1/traces");
}

const spanCounts = async (variables) =>
  (await requestsUnder(variables)).map(({ text }) => text.match(/the work/g).length);

Deno.test("OpenTelemetry's variables set the headers, the compression and the resource", async () => {
  const [{ headers, body }] = await requestsUnder({
    OTEL_EXPORTER_OTLP_HEADERS: "team=a%20b,tier=1",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "tier=2",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment=staging%20two",
  });
  const sent = ["team", "tier", "content-encoding"].map((name) => headers.get(name));
  assert.deepEqual(sent, ["a b", "2", "gzip"]);
  assert.match(gunzipSync(body).toString(), /deployment\.environment[^]*staging two[^]*the work/);
});

Deno.test("OpenTelemetry's variables size the batches and the queue, and turn tracing off", async () => {
  using warnings = captureWarnings();
  assert.deepEqual(await spanCounts({ OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "2" }), [2, 2, 1]);
  assert.deepEqual(await spanCounts({ OTEL_TRACES_SAMPLER: "always_off" }), []);
  assert.deepEqual(await spanCounts({ OTEL_SDK_DISABLED: "true" }), []);
  assert.deepEqual(warnings.lines, []);
  assert.deepEqual(await spanCounts({ OTEL_BSP_MAX_QUEUE_SIZE: "3" }), [3]);
  assert.match(warnings.lines.join(), /lost 1 span/);
});
