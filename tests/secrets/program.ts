// Records its argument in several ways, and prints what an exporter is given of each.
import { enableTracing, flushTraces, withSpan } from "@nodeartifact/tracing";
import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter } from "@opentelemetry/sdk-trace-base";

const [text] = Deno.args;
const exporter = new InMemorySpanExporter();
enableTracing({ exporters: [exporter] });

withSpan("output", {}, () => text);
withSpan("json", {}, () => ({ body: JSON.stringify({ text }) }));
await withSpan("error", {}, () => Promise.reject(new Error(text))).catch(() => {});
trace.getTracer("app").startSpan("own", { attributes: { note: text } }).end();
await flushTraces();

const spans = Object.fromEntries(exporter.getFinishedSpans().map((span) => [span.name, span]));
console.log(JSON.stringify({
  output: spans.output.attributes["output.value"],
  json: JSON.parse(JSON.parse(spans.json.attributes["output.value"]).body).text,
  error: spans.error.status.message,
  own: spans.own.attributes.note,
}));
