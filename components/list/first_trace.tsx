import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import CopyButton from "../../islands/copy_button.tsx";
import { site } from "../../model/views/site.ts";

export interface Receiver {
  origin: string;
  needsToken: boolean;
}

const TOKEN = "NODEARTIFACT_TOKEN";

function waysToSend(
  address: string,
  needsToken: boolean,
): { name: string; hint: string; code: string }[] {
  const withToken = (code: string): string => needsToken ? code : "";
  return [{
    name: "LangGraph.js",
    hint: "Wrap a compiled graph to replay its runs step by step.",
    code:
      `// Run "npm pack" in a clone of nodeartifact, and "npm install" that tarball in your project.
import { configure, instrument } from "nodeartifact";

const tracerProvider = configure({
  endpoint: "${address}",
  serviceName: "my-app",${
        withToken(`\n  headers: { authorization: "Bearer " + process.env.${TOKEN} },`)
      }
});
const traced = instrument(graph, { tracerProvider });
await traced.invoke({ messages: [{ role: "user", content: "Hello" }] });`,
  }, {
    name: "Any OpenTelemetry SDK",
    hint: "AI SDK, OpenInference, OpenLLMetry, pydantic-ai, Mastra and others.",
    code: `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${address}/v1/traces
export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf` +
      withToken(`\nexport OTEL_EXPORTER_OTLP_TRACES_HEADERS="authorization=Bearer%20$${TOKEN}"`),
  }, {
    name: "curl",
    hint: "One span, to check the connection.",
    code: `curl ${address}/v1/traces ${
      withToken(`-H "authorization: Bearer $${TOKEN}" \\\n  `)
    }-H 'content-type: application/json' -d '{
  "resourceSpans": [{ "scopeSpans": [{ "spans": [{
    "traceId": "00000000000000000000000000000001", "spanId": "0000000000000001", "name": "Hello",
    "startTimeUnixNano": "'$(date +%s)'000000000", "endTimeUnixNano": "'$(date +%s)'250000000"
  }] }] }]
}'`,
  }];
}

/** What an empty store shows in place of the list. */
export function FirstTrace({ origin: served, needsToken }: Receiver): VNode {
  // Behind a proxy, only the browser knows the address in use.
  const [seen, setSeen] = useState(served);
  useLayoutEffect(() => setSeen(location.origin), []);
  const address = seen + site.basePath;
  return (
    <div class="first-trace">
      <h2>Send your first trace</h2>
      <p class="muted">
        This server takes OTLP over HTTP at{" "}
        <code>{address}/v1/traces</code>. A trace shows up here as soon as its first span arrives.
        {site.canWrite && " You can also drop trace files on this page."}
      </p>
      {needsToken && (
        <p class="muted">
          Senders need a token, which these examples read from{" "}
          <code>{TOKEN}</code>. If the server has a{" "}
          <code>NODEARTIFACT_INGEST_TOKEN</code>, give them that one: it can only send spans.
        </p>
      )}
      {waysToSend(address, needsToken).map(({ name, hint, code }) => (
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
