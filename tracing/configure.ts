import type { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { otlp } from "./export/exporters.ts";
import { DEFAULT_ENDPOINT } from "./export/http/endpoint.ts";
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
  /** The base URL of the receiver. Default: `"http://127.0.0.1:4318"`. */
  endpoint?: string;
  /**
   * Sent with every request, for example `Authorization`. Default: `OTEL_EXPORTER_OTLP_HEADERS`,
   * unless `OTEL_EXPORTER_OTLP_ENDPOINT` names another receiver.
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
  const { endpoint = DEFAULT_ENDPOINT, headers } = options;
  const settings = settingsOf(options);
  const processor = new ExportProcessor({ defaultSession: false });
  processor.update({ ...settings, exporters: [otlp(endpoint, { headers })] });
  const provider = createProvider(processor);
  setProviderCapture(provider, settings.capture);
  return provider;
}
