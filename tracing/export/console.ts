import { SpanStatusCode } from "@opentelemetry/api";
import { hrTimeToMilliseconds } from "@opentelemetry/core";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { ATTR } from "../attributes.ts";
import { printable } from "../warn.ts";
import type { Exporter } from "./exporter.ts";

const PREVIEW_LENGTH = 160;
const PREVIEWED =
  /^(?:(?:in|out)put\.value|nodestep\.(?:input|update|status)|gen_ai\.(?:output|tool\.call\.[ar])|llm\.output_)/;

/** Prints each span as it ends: a line that names it, then the start of its input and output. */
export function consoleExporter(): Exporter {
  const sendNow = (spans: ReadableSpan[]): void => console.log(spans.map(describe).join("\n"));
  return { name: "the console", sendNow, send: (spans) => Promise.resolve(sendNow(spans)) };
}

function describe(span: ReadableSpan): string {
  const { name, status, attributes, duration } = span;
  const heading = [
    name,
    `${hrTimeToMilliseconds(duration).toFixed(1)} ms`,
    `trace ${span.spanContext().traceId}`,
    `session ${attributes[ATTR.session]}`,
    ...status.code === SpanStatusCode.ERROR ? [`FAILED ${status.message ?? ""}`] : [],
  ].join("  ");
  const previews = Object.entries(attributes).filter(([key]) => PREVIEWED.test(key))
    .map(([key, value]) => `  ${key}: ${String(value).slice(0, PREVIEW_LENGTH)}`);
  return [heading, ...previews].map(printable).join("\n");
}
