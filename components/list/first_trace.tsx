import type { VNode } from "preact";
import CopyButton from "../../islands/copy_button.tsx";

function waysToSend(origin: string): { name: string; hint: string; code: string }[] {
  return [{
    name: "LangGraph.js",
    hint: "Wrap a compiled graph to replay its runs step by step.",
    code: `import { configure, instrument } from "@nodeartifact/tracing";

const tracerProvider = configure({ endpoint: "${origin}", serviceName: "my-app" });
const traced = instrument(graph, { tracerProvider });
await traced.invoke({ messages: [{ role: "user", content: "Hello" }] });`,
  }, {
    name: "Any OpenTelemetry SDK",
    hint: "AI SDK, OpenInference, OpenLLMetry, pydantic-ai, Mastra and others.",
    code: `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${origin}/v1/traces
export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf`,
  }, {
    name: "curl",
    hint: "One span, to check the connection.",
    code: `curl ${origin}/v1/traces -H 'content-type: application/json' -d '{
  "resourceSpans": [{ "scopeSpans": [{ "spans": [{
    "traceId": "00000000000000000000000000000001", "spanId": "0000000000000001", "name": "Hello",
    "startTimeUnixNano": "'$(date +%s)'000000000", "endTimeUnixNano": "'$(date +%s)'250000000"
  }] }] }]
}'`,
  }];
}

/** What an empty store shows in place of the list. */
export function FirstTrace({ origin }: { origin: string }): VNode {
  return (
    <div class="first-trace">
      <h2>Send your first trace</h2>
      <p class="muted">
        This server takes OTLP over HTTP at{" "}
        <code>{origin}/v1/traces</code>. A trace shows up here as soon as its first span arrives.
      </p>
      {waysToSend(origin).map(({ name, hint, code }) => (
        <section key={name} class="panel">
          <div class="panel-header">
            <h3>{name}</h3>
            <span class="faint truncate">{hint}</span>
            <CopyButton text={code} label={`Copy the ${name} example`} />
          </div>
          <pre class="panel-body">{code}</pre>
        </section>
      ))}
    </div>
  );
}
