// What the environment tells an agent to do, read without a request.
import { readEnv, readOtlpEnv } from "../../tracing/env.ts";
import { otlpHeaders, viewerHeaders } from "../../tracing/export/http/endpoint.ts";
import { type Finding, note, problem } from "./finding.ts";

/** An address that spans are sent to. */
export interface Destination {
  /** The variable or option that names it. */
  setting: string;
  address: string;
  protocol: "http" | "grpc";
  /** How its sender gets the path: by adding /v1/traces, by adding it if absent, or as given. */
  path: "appended" | "completed" | "given";
  authorization: string | undefined;
  /** How to give its sender a token. */
  tokenAdvice: string;
}

const OTEL_TOKEN_ADVICE = 'Set OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20TOKEN"';
const LIBRARY_TOKEN_ADVICE = "Set NODEARTIFACT_INGEST_TOKEN=TOKEN";
const TRACES_ENDPOINT = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT";

/** The addresses that the variables name. Each has the token that its own sender would use. */
export function namedDestinations(): Destination[] {
  const setting = readEnv(TRACES_ENDPOINT) ? TRACES_ENDPOINT : "OTEL_EXPORTER_OTLP_ENDPOINT";
  const [otel, library] = [readEnv(setting), readEnv("OTLP_ENDPOINT")];
  const destinations: Destination[] = [];
  if (otel) {
    destinations.push({
      setting,
      address: otel,
      protocol: readOtlpEnv("PROTOCOL") === "grpc" ? "grpc" : "http",
      path: setting === TRACES_ENDPOINT ? "given" : "appended",
      authorization: otelAuthorization(),
      tokenAdvice: OTEL_TOKEN_ADVICE,
    });
  }
  if (library) {
    destinations.push({
      setting: "OTLP_ENDPOINT",
      address: library,
      protocol: "http",
      path: "completed",
      authorization: viewerHeaders().authorization,
      tokenAdvice: LIBRARY_TOKEN_ADVICE,
    });
  }
  return destinations;
}

/** The destination to check when no variable names one. The agent may set its address in code. */
export function serverAsDestination(address: string): Destination {
  return {
    setting: "--server",
    address,
    protocol: "http",
    path: "appended",
    authorization: otelAuthorization() ?? viewerHeaders().authorization,
    tokenAdvice: OTEL_TOKEN_ADVICE,
  };
}

function otelAuthorization(): string | undefined {
  return Object.entries(otlpHeaders()).findLast(([name]) => /^authorization$/i.test(name))?.[1];
}

/** Finds the variables that keep spans from being recorded or exported. */
export function* checkSettings(): Generator<Finding> {
  if (readEnv("OTEL_SDK_DISABLED")?.toLowerCase() === "true") {
    yield problem("OTEL_SDK_DISABLED turns tracing off.", "Unset it.");
  }
  const exporters = readEnv("OTEL_TRACES_EXPORTER");
  if (exporters !== undefined && !/otlp/i.test(exporters)) {
    yield problem(
      `OTEL_TRACES_EXPORTER is "${exporters}", so an SDK that reads it sends no OTLP.`,
      'Set it to "otlp".',
    );
  }
  const sampler = readEnv("OTEL_TRACES_SAMPLER")?.toLowerCase() ?? "";
  const ratio = sampler.endsWith("traceidratio") ? Number(readEnv("OTEL_TRACES_SAMPLER_ARG")) : 1;
  if (sampler.endsWith("always_off") || ratio === 0) {
    yield problem("OTEL_TRACES_SAMPLER drops every new trace.", "Unset it.");
  } else if (ratio > 0 && ratio < 1) {
    yield note(`OTEL_TRACES_SAMPLER keeps only ${ratio} of the traces.`, "Unset it to keep all.");
  }
  if (readOtlpEnv("ENDPOINT") && !readEnv("OTLP_ENDPOINT")) {
    yield note(
      "OpenTelemetry's endpoint variable is read by other SDKs, and not by this project's library.",
      "If you use the library, pass the address as configure({ endpoint }), or set OTLP_ENDPOINT.",
    );
  }
}
