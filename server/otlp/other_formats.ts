// Tells which tool wrote a JSON document that is not OTLP, so that a refusal can name it.
import { asRecord, isRecord } from "../../model/text/json.ts";

// deno-fmt-ignore
const ZIPKIN_KEYS = new Set([
  "traceId", "id", "parentId", "name", "kind", "timestamp", "duration", "debug", "shared",
  "localEndpoint", "remoteEndpoint", "annotations", "tags",
]);

/**
 * A document is of a format if it has all the keys of one of that format's lists. A dot in a key
 * may stand for a nested object.
 */
const KEYS_BY_FORMAT: Record<string, string[][]> = {
  "a LangSmith export": [["run_type", "inputs"], ["run_type", "dotted_order"]],
  "a Langfuse export": [
    ["observations"],
    ["traceId", "parentObservationId"],
    ["projectId", "bookmarked"],
    ["htmlPath"],
  ],
  "a Phoenix export": [["context.span_id", "span_kind"], ["attributes.openinference.span.kind"]],
  "an MLflow export": [["info", "data.spans"], ["attributes.mlflow.traceRequestId"]],
  "a Weave export": [["op_name", "trace_id"]],
  "a Braintrust export": [["span_attributes", "root_span_id"]],
  "an OpenAI Agents trace": [["span_data", "trace_id"]],
  "a Claude Code transcript": [["parentUuid", "sessionId"]],
  "the output of OpenTelemetry's console exporter": [
    ["context.span_id", "resource"],
    ["traceId", "id", "instrumentationScope"],
  ],
  "a Chrome trace": [["traceEvents"], ["ph", "pid"]],
  "a HAR file": [["log.entries"]],
  "Zipkin's version 1 JSON": [["traceId", "binaryAnnotations"]],
  "a Datadog export": [["span_id", "service", "resource"]],
  "an AWS X-Ray export": [["Segments"], ["trace_id", "subsegments"]],
  "a Grafana data frame": [["schema.fields", "data.values"]],
  "OTLP logs": [["resourceLogs"], ["resource_logs"]],
  "OTLP metrics": [["resourceMetrics"], ["resource_metrics"]],
  "OTLP traces": [["resourceSpans"], ["resource_spans"]],
};

/**
 * Other tools' spans also have `traceId` and `id`, and would lose their attributes if they were
 * read as Zipkin's. So the remaining keys are checked too.
 */
export function isZipkinSpan(value: unknown): boolean {
  if (!isRecord(value) || !("traceId" in value && "id" in value)) return false;
  if ("attributes" in value || "binaryAnnotations" in value) return false;
  return "localEndpoint" in value || Object.keys(value).every((key) => ZIPKIN_KEYS.has(key));
}

export function isJaegerTrace(value: unknown): boolean {
  const { spans, processes, traceID } = asRecord(value);
  return Array.isArray(spans) && (processes !== undefined || traceID !== undefined);
}

/** Returns the error message for a document that lacks the key `expected`. */
export function describeOther(document: unknown, expected: string): string {
  const samples = [document, ...Object.values(isRecord(document) ? document : {}).slice(0, 16)]
    .map(firstItem);
  if (samples.some(isJaegerTrace)) return suggestImport("a Jaeger trace");
  if (samples.some(isZipkinSpan)) return suggestImport("a Zipkin trace");
  if (samples.slice(1).some((sample) => has(sample, expected) || has(sample, "batches"))) {
    return suggestImport("an answer of Tempo's or Jaeger's API");
  }
  for (const sample of samples) {
    const kind = Object.keys(KEYS_BY_FORMAT).find((kind) =>
      KEYS_BY_FORMAT[kind].some((keys) => keys.every((key) => has(sample, key)))
    );
    if (kind?.startsWith("OTLP")) return `expected "${expected}", but this is ${kind}`;
    if (kind) return `not OTLP: this looks like ${kind}, which nodeartifact does not read`;
  }
  const found = isRecord(document)
    ? Object.keys(document).slice(0, 3).map((key) => JSON.stringify(key.slice(0, 40))).join(", ")
    : "an array";
  return `not OTLP: expected "${expected}", but found ${found || "no key"}`;
}

function suggestImport(kind: string): string {
  return `not an OTLP request: this looks like ${kind}. Use "nodeartifact import"`;
}

/** The first item of a list or of a list of lists. Any other value is returned as it is. */
function firstItem(value: unknown): unknown {
  const item = Array.isArray(value) ? value[0] : value;
  return Array.isArray(item) ? item[0] : item;
}

function has(value: unknown, key: string): boolean {
  if (!isRecord(value)) return false;
  const dot = key.indexOf(".");
  return key in value || (dot > 0 && has(value[key.slice(0, dot)], key.slice(dot + 1)));
}
