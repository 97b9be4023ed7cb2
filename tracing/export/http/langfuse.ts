import type { Attributes } from "@opentelemetry/api";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import { ATTR } from "../../attributes.ts";
import type { Exporter } from "../exporter.ts";
import { copySpan } from "../scrub.ts";
import { Endpoint } from "./endpoint.ts";
import { OtlpExporter } from "./otlp.ts";

/**
 * The attributes that become a Langfuse observation's input and output. A graph's are renamed,
 * because Langfuse does not know them. The standard ones are copied only on a root span, where
 * Langfuse requires its own names.
 */
const OBSERVATION_FIELDS = {
  "langfuse.observation.input": {
    graph: ["nodestep.input", "nodestep.resume", ATTR.stateBefore],
    standard: [ATTR.input, "gen_ai.input.messages"],
  },
  "langfuse.observation.output": {
    graph: ["nodestep.update", "nodestep.state.after"],
    standard: [ATTR.output, "gen_ai.output.messages"],
  },
};

/** Sends spans to a Langfuse project, in the form that its version 4 asks for. */
export function langfuseExporter(host: string, publicKey: string, secretKey: string): Exporter {
  const endpoint = new Endpoint(`${host.replace(/\/+$/, "")}/api/public/otel`, {
    authorization: `Basic ${Buffer.from(`${publicKey}:${secretKey}`).toString("base64")}`,
    "x-langfuse-ingestion-version": "4",
  });
  const otlp = new OtlpExporter(endpoint, "protobuf", false);
  return {
    name: otlp.name,
    allowsParallel: true,
    send: (spans, delivery) => otlp.send(spans.map(asObservation), delivery),
    sendNow: (spans, defer) => otlp.sendNow(spans.map(asObservation), defer),
  };
}

function asObservation(span: ReadableSpan): ReadableSpan {
  const attributes = { ...labelsOf(span), ...span.attributes };
  const isRoot = !span.parentSpanContext || span.parentSpanContext.isRemote;
  for (const [field, { graph, standard }] of Object.entries(OBSERVATION_FIELDS)) {
    const source = (isRoot ? [...graph, ...standard] : graph).find((key) => key in attributes);
    if (!source || field in attributes) continue;
    attributes[field] = attributes[source];
    if (graph.includes(source)) delete attributes[source];
  }
  return copySpan(span, { attributes });
}

/** Langfuse filters by tags and metadata only under its own names, and by one attribute a key. */
function labelsOf({ attributes: { "tag.tags": tags, metadata } }: ReadableSpan): Attributes {
  const labels: Attributes = tags ? { "langfuse.trace.tags": tags } : {};
  try {
    for (const [key, value] of Object.entries(JSON.parse(metadata as string))) {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      labels[`langfuse.trace.metadata.${key}`] = text;
    }
  } catch {
    // The span has no metadata, or another instrumentation's in some other form.
  }
  return labels;
}
