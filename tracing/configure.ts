import type { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { readEnv } from "./env.ts";
import { otlp } from "./export/exporters.ts";
import { DEFAULT_ENDPOINT, otlpHeadersFor, viewerHeaders } from "./export/http/endpoint.ts";
import { ExportProcessor } from "./export/processor.ts";
import {
  checkProviderOptions,
  createProvider,
  type ProviderOptions,
  settingsOf,
} from "./provider.ts";
import { setProviderCapture } from "./scope.ts";

/** Where {@link configure} sends spans, and what they keep. */
export interface ConfigureOptions extends ProviderOptions {
  /** The base URL of the receiver. Default: `OTLP_ENDPOINT`, else `"http://127.0.0.1:4318"`. */
  endpoint?: string;
  /**
   * Sent with every request, for example `Authorization`. Default: `OTEL_EXPORTER_OTLP_HEADERS`,
   * unless `OTEL_EXPORTER_OTLP_ENDPOINT` names another receiver. Without `endpoint`, also
   * `NODEARTIFACT_INGEST_TOKEN`.
   */
  headers?: Record<string, string>;
}

/**
 * Makes a provider that sends its spans over OTLP/HTTP, and flushes them when the process exits.
 * It does not become the global provider.
 *
 * @example
 * ```ts
 * const tracerProvider = configure({ endpoint: "http://127.0.0.1:4318", serviceName: "my-app" });
 * const agent = instrument(graph, { tracerProvider });
 * ```
 */
export function configure(options: ConfigureOptions = {}): BasicTracerProvider {
  checkProviderOptions("configure()", options, ["endpoint", "headers"]);
  const endpoint = options.endpoint ?? readEnv("OTLP_ENDPOINT") ?? DEFAULT_ENDPOINT;
  // An address in the code may be another vendor's, which must not get the server's token.
  const headers = options.headers ??
    (options.endpoint === undefined ? defaultHeaders(endpoint) : undefined);
  const settings = settingsOf(options);
  const processor = new ExportProcessor({ defaultSession: false });
  processor.update({ ...settings, exporters: [otlp(endpoint, { headers })] });
  const provider = createProvider(processor);
  setProviderCapture(provider, settings.capture);
  return provider;
}

/** The server's token, unless OpenTelemetry's variables have an `Authorization` of their own. */
function defaultHeaders(endpoint: string): Record<string, string> {
  const named = Object.entries(otlpHeadersFor(endpoint));
  return {
    ...viewerHeaders(),
    ...Object.fromEntries(named.map(([name, value]) => [name.toLowerCase(), value])),
  };
}
