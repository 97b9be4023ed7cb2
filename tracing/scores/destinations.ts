// Chooses where a score goes. Feedback often comes long after its trace or in another process, so
// there is no active scope to take a provider from.
import type { TracerProvider } from "@opentelemetry/api";
import { readEnv, readOtlpEnv } from "../env.ts";
import { otlp } from "../export/exporters.ts";
import { zeroConfigExporter } from "../export/http/zero_config.ts";
import { ExportProcessor } from "../export/processor.ts";
import { ownProviders, settingsOf } from "../provider.ts";
import { shared } from "../scope.ts";

/** Sends the scores of a process that has none of this library's providers. */
let fallback: ExportProcessor | undefined;

/** @throws {TypeError} if `chosen` is not a provider of this library. */
export function processorsFor(traceId: string, chosen?: TracerProvider): ExportProcessor[] {
  const processors = ownProviders()
    .filter(({ provider }) => !chosen || provider === chosen).map(({ processor }) => processor);
  if (chosen && processors.length === 0) {
    throw new TypeError("Cannot send the score: tracerProvider must be one that configure() made");
  }
  const recorder = processors.find((processor) => processor.hasRecorded(traceId));
  if (recorder) return [recorder];
  const wanted = processors.filter((processor) => chosen || processor.hasDestination);
  // If tracing was turned off, or found no viewer, scores go nowhere either.
  return wanted.length > 0 || shared.provider ? wanted : [fallback ??= startFallback()];
}

/** Sends to the endpoint in OpenTelemetry's variables, or else looks for the viewer. */
function startFallback(): ExportProcessor {
  const endpoint = readEnv("OTLP_ENDPOINT") ? undefined : readOtlpEnv("ENDPOINT");
  const processor = new ExportProcessor({ defaultSession: false });
  const exporter = endpoint ? otlp(endpoint) : zeroConfigExporter(() => fallback = undefined);
  processor.update({ ...settingsOf({}), exporters: [exporter] });
  return processor;
}
