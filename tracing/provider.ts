import type { Attributes } from "@opentelemetry/api";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import { AlwaysOffSampler, BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { ensureContextManager } from "./context_manager.ts";
import { readEnv } from "./env.ts";
import type { ExportProcessor } from "./export/processor.ts";

/** What every span says of the program that made it. */
export interface ResourceOptions {
  /** The `service.name` of every span. Default: `"nodestep"`. */
  serviceName?: string;
  /** The experiment that the viewer groups these runs under. */
  experiment?: string;
  /** More attributes for every span's resource. */
  resourceAttributes?: Attributes;
}

/** The longest delay that a timer takes. */
const NEVER_MS = 2 ** 31 - 1;

/** The resource that `options` describe. */
export function resourceOf(options: ResourceOptions): Resource {
  const { serviceName, experiment, resourceAttributes } = options;
  return resourceFromAttributes({
    "service.name": "nodestep",
    ...parseKeyPairsIntoRecord(readEnv("OTEL_RESOURCE_ATTRIBUTES")),
    ...resourceAttributes,
    ...serviceName && { "service.name": serviceName },
    ...experiment && { experiment },
  });
}

/** A provider whose spans go to `processor`. */
export function createProvider(processor: ExportProcessor): BasicTracerProvider {
  ensureContextManager();
  return new BasicTracerProvider({
    resource: processor.resource,
    spanProcessors: [processor],
    ...readEnv("OTEL_SDK_DISABLED")?.toLowerCase() === "true" &&
      { sampler: new AlwaysOffSampler() },
    // The defaults of 128 would drop a long conversation's messages and a wide fan-out's interrupts.
    spanLimits: { attributeCountLimit: 100_000, eventCountLimit: 100_000 },
    // The processor has deadlines of its own, and does not reject.
    forceFlushTimeoutMillis: NEVER_MS,
  });
}
