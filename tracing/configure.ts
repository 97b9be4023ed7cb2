import type { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { DEFAULT_ENDPOINT } from "./export/endpoint.ts";
import { otlp } from "./export/exporters.ts";
import { ExportProcessor } from "./export/processor.ts";
import { createProvider, resourceOf, type ResourceOptions } from "./provider.ts";
import { setProviderCapture } from "./scope.ts";
import {
  type CaptureOptions,
  checkCaptureOptions,
  DEFAULT_CAPTURE,
  mergeCapture,
} from "./values/capture.ts";

/** Where {@link configure} sends spans, and what they keep. */
export interface ConfigureOptions extends ResourceOptions, CaptureOptions {
  /** The base URL of the receiver. Default: `"http://127.0.0.1:4318"`. */
  endpoint?: string;
  /** Sent with every request, for example `Authorization`. Default: `OTEL_EXPORTER_OTLP_HEADERS`. */
  headers?: Record<string, string>;
  /** The time between exports. Default: `OTEL_BSP_SCHEDULE_DELAY`, else 500. */
  scheduleDelayMillis?: number;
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
  if (typeof options !== "object") {
    throw new TypeError("Cannot configure tracing: pass one object, as in configure({ endpoint })");
  }
  checkCaptureOptions(options);
  const { endpoint = DEFAULT_ENDPOINT, headers, scheduleDelayMillis } = options;
  const capture = mergeCapture(DEFAULT_CAPTURE, options);
  const processor = new ExportProcessor({ defaultSession: false });
  processor.update({
    exporters: [otlp(endpoint, { headers })],
    resource: resourceOf(options),
    capture,
    scheduleDelayMillis,
  });
  const provider = createProvider(processor);
  setProviderCapture(provider, capture);
  return provider;
}
