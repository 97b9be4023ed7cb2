import type { Attributes } from "@opentelemetry/api";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import { AlwaysOffSampler, BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { checkTraceListener, type TraceListener } from "./context/current_trace.ts";
import { ensureContextManager } from "./context/context_manager.ts";
import { readEnv, readLimitEnv, readPositiveEnv } from "./env.ts";
import type { ExportProcessor, ProcessorSettings } from "./export/processor.ts";
import { checkOptionNames } from "./options.ts";
import {
  type Capture,
  CAPTURE_OPTIONS,
  type CaptureOptions,
  checkCaptureOptions,
  DEFAULT_CAPTURE,
  mergeCapture,
  MIN_VALUE_BYTES,
} from "./values/capture.ts";

/** What every span says of the program that made it. */
export interface ResourceOptions {
  /** The `service.name` of every span. Default: `"nodestep"`. */
  serviceName?: string;
  /** The experiment that the viewer groups these runs under. */
  experiment?: string;
  /** More attributes for every span's resource. */
  resourceAttributes?: Attributes;
}

/** The options that `configure` and `enableTracing` share. */
export interface ProviderOptions extends ResourceOptions, CaptureOptions {
  /** The time between exports. Default: `OTEL_BSP_SCHEDULE_DELAY`, else 500. */
  scheduleDelayMillis?: number;
  /** Gets the id and the address of each trace, as its first span starts. */
  onTrace?: TraceListener;
}

const OPTION_NAMES: Record<keyof ProviderOptions, true> = {
  serviceName: true,
  experiment: true,
  resourceAttributes: true,
  scheduleDelayMillis: true,
  onTrace: true,
  ...CAPTURE_OPTIONS,
};

/** What to write in place of the names that other tracing libraries have. */
const OPTION_HINTS = {
  extraResourceAttrs: "resourceAttributes",
  extraResourceAttributes: "resourceAttributes",
  resource: "resourceAttributes",
  service: "serviceName",
  appName: "serviceName",
  scheduledDelayMillis: "scheduleDelayMillis",
  traceDir: "enableTracing({ exporters: [exporters.jsonl(directory)] })",
  exporter: "enableTracing({ exporters })",
  exporters: "enableTracing({ exporters })",
  endpoint: "enableTracing({ exporters: [exporters.otlp(endpoint)] })",
  headers: "enableTracing({ exporters: [exporters.otlp(endpoint, { headers })] })",
  url: "configure({ endpoint })",
  baseUrl: "configure({ endpoint })",
};

/** The longest delay that a timer takes. */
const NEVER_MS = 2 ** 31 - 1;
/**
 * The SDK's default of 128 would drop a long conversation's messages and a wide fan-out's
 * interrupts.
 */
const DEFAULT_COUNT_LIMIT = 100_000;

const processors = new WeakMap<BasicTracerProvider, ExportProcessor>();
/** The providers made so far. They are held weakly, so that an idle one can be collected. */
let providers: WeakRef<BasicTracerProvider>[] = [];
/**
 * Keeps the latest provider alive. A program that only sends scores may discard what `configure`
 * returns.
 */
const kept: { provider?: BasicTracerProvider } = {};

/** Throws for an unknown or invalid option. `ownNames` are those that only `caller` takes. */
export function checkProviderOptions(
  caller: string,
  options: ProviderOptions,
  ownNames: string[],
): void {
  checkOptionNames(caller, options, [...ownNames, ...Object.keys(OPTION_NAMES)], OPTION_HINTS);
  checkCaptureOptions(options);
  checkTraceListener(options.onTrace);
}

/** The processor settings for `options`, except for the exporters. */
export function settingsOf(options: ProviderOptions): ProcessorSettings & { capture: Capture } {
  const { scheduleDelayMillis, onTrace } = options;
  return {
    resource: resourceOf(options),
    capture: captureOf(options),
    scheduleDelayMillis,
    onTrace,
  };
}

/** The resource for `options`, which override the environment variables. */
function resourceOf(options: ResourceOptions): Resource {
  const named = (serviceName?: string, experiment?: string): Attributes => ({
    ...serviceName && { "service.name": serviceName },
    ...experiment && { experiment },
  });
  return resourceFromAttributes({
    "service.name": "nodestep",
    ...parseKeyPairsIntoRecord(readEnv("OTEL_RESOURCE_ATTRIBUTES")),
    ...named(readEnv("OTEL_SERVICE_NAME"), readEnv("TRACE_EXPERIMENT")),
    ...options.resourceAttributes,
    ...named(options.serviceName, options.experiment),
  });
}

/**
 * The capture settings for `options`. The SDK's length limit would cut JSON off in the middle, so
 * values are shortened to that limit first.
 */
function captureOf(options: CaptureOptions): Capture {
  const capture = mergeCapture(DEFAULT_CAPTURE, options);
  const limit = readPositiveEnv(
    "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT",
    "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
  );
  if (!limit || limit >= capture.maxValueBytes) return capture;
  return mergeCapture(capture, { maxValueBytes: Math.max(limit, MIN_VALUE_BYTES) });
}

/** A provider whose spans go to `processor`. */
export function createProvider(processor: ExportProcessor): BasicTracerProvider {
  ensureContextManager();
  const provider = new BasicTracerProvider({
    resource: processor.resource,
    spanProcessors: [processor],
    ...readEnv("OTEL_SDK_DISABLED")?.toLowerCase() === "true" &&
      { sampler: new AlwaysOffSampler() },
    spanLimits: {
      // The processor applies the variables for this one, because it knows which attributes matter.
      attributeCountLimit: DEFAULT_COUNT_LIMIT,
      eventCountLimit: readLimitEnv("OTEL_SPAN_EVENT_COUNT_LIMIT") ?? DEFAULT_COUNT_LIMIT,
    },
    // The processor has deadlines of its own, and does not reject.
    forceFlushTimeoutMillis: NEVER_MS,
  });
  processors.set(provider, processor);
  providers = [...providers.filter((earlier) => earlier.deref()), new WeakRef(provider)];
  if (processor.hasDestination) kept.provider = provider;
  return provider;
}

/** The providers that this library has made and that are still in use, the oldest first. */
export function ownProviders(): { provider: BasicTracerProvider; processor: ExportProcessor }[] {
  return providers.flatMap((reference) => reference.deref() ?? [])
    .map((provider) => ({ provider, processor: processors.get(provider)! }));
}
