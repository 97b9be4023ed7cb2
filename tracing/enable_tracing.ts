import { trace } from "@opentelemetry/api";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import { flushAll } from "./export/exit/exit.ts";
import type { Exporter } from "./export/exporter.ts";
import { zeroConfigExporter } from "./export/http/zero_config.ts";
import { ExportProcessor } from "./export/processor.ts";
import {
  checkProviderOptions,
  createProvider,
  type ProviderOptions,
  settingsOf,
} from "./provider.ts";
import { hasGlobalProvider, setProviderCapture, shared } from "./scope.ts";
import { guarded } from "./warn.ts";

/** Where {@link enableTracing} sends spans, and what they keep. */
export interface TracingOptions extends ProviderOptions {
  /** Those of `exporters`, or any OpenTelemetry `SpanExporter`. Default: the viewer, if it runs. */
  exporters?: (Exporter | SpanExporter)[];
}

let processor: ExportProcessor | undefined;
let current: TracingOptions = {};
let attempted = false;
let search: Exporter | undefined;

/**
 * Turns tracing on for the whole process, and becomes the global OpenTelemetry provider if there is
 * none. A later call changes only the options that it names; `exporters` replace the earlier ones.
 *
 * @example
 * ```ts
 * enableTracing({ exporters: [exporters.jsonl("./traces")], experiment: "new-prompt" });
 * ```
 */
export function enableTracing(options: TracingOptions = {}): void {
  start(options);
  if (!hasGlobalProvider()) shared.global = trace.setGlobalTracerProvider(shared.provider!);
}

/** Looks for the viewer, once in a process, unless spans already have somewhere to go. */
export function startZeroConfig(): void {
  if (attempted || hasGlobalProvider()) return;
  attempted = true;
  guarded("start tracing", () => start({}));
}

/**
 * Sends the finished spans and the scores of every provider that this library made. It never
 * rejects. A normal exit does the same, so this is for code that reads its own traces or that may
 * be frozen. It waits for as long as a receiver keeps taking spans, and warns if it has to leave
 * some for later.
 *
 * @example
 * ```ts
 * await agent.answer("Where is my order?");
 * await flushTraces();
 * ```
 */
export function flushTraces(): Promise<void> {
  return flushAll();
}

function start(options: TracingOptions): void {
  checkProviderOptions("enableTracing()", options, ["exporters"]);
  const { exporters: given, ...rest } = options;
  const named = Object.entries(rest).filter(([, value]) => value !== undefined);
  const next: TracingOptions = { ...current, ...Object.fromEntries(named) };
  const settings = settingsOf(next);
  const exporters = given ?? (shared.sending ? undefined : [searchForViewer()]);
  processor ??= new ExportProcessor({ defaultSession: true });
  processor.update({ ...settings, exporters });
  if (given) search = undefined;
  if (exporters) shared.sending = exporters.length > 0;
  current = next;
  attempted = true;
  setProviderCapture(shared.provider ??= createProvider(processor), settings.capture);
}

function searchForViewer(): Exporter {
  const exporter: Exporter = search = zeroConfigExporter(() => {
    if (search !== exporter) return;
    shared.sending = false;
    processor?.update({ exporters: [] });
  });
  return exporter;
}
