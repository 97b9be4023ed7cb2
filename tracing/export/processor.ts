import { type Context, trace, TraceFlags } from "@opentelemetry/api";
import { emptyResource, type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import type {
  ReadableSpan,
  Span,
  SpanExporter,
  SpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { ATTR } from "../attributes.ts";
import { announceTrace, type TraceListener, withTraceListener } from "../context/current_trace.ts";
import { encodeLabels, labelsIn } from "../context/labels.ts";
import { isDestination, noteDestination } from "../context/viewer_url.ts";
import { readLimitEnv, readPositiveEnv } from "../env.ts";
import { activeScope, LIBRARY } from "../scope.ts";
import { type QueuedScore, toCarrier } from "../scores/carrier.ts";
import { chosenSession, defaultSession } from "../context/session.ts";
import { type Capture, DEFAULT_CAPTURE, mergeCapture } from "../values/capture.ts";
import { cleanedParts } from "../values/cleaned.ts";
import { describeError, guarded, warnOnce } from "../warn.ts";
import { releaseSignal } from "./exit/exit.ts";
import { asExporter, type Exporter } from "./exporter.ts";
import { Announcer, HEARTBEAT_MS } from "./queue/announcer.ts";
import { ExportQueue } from "./queue/queue.ts";
import { scrubAttributes, scrubSpan } from "./scrub.ts";
import { limitAttributes } from "./span_limits.ts";

/** A processor's settings. One that is left out keeps its value. */
export interface ProcessorSettings {
  exporters?: (Exporter | SpanExporter)[];
  resource?: Resource;
  capture?: Capture;
  scheduleDelayMillis?: number;
  onTrace?: TraceListener;
}

/**
 * An exporter with its queues. Each has its own, so that a dead exporter does not delay the others.
 */
interface Route {
  exporter: Exporter;
  queue: ExportQueue;
  announcer: Announcer;
  scores: ExportQueue | undefined;
}

/** Gives spans their session and labels, and hands them, masked and in batches, to each exporter. */
export class ExportProcessor implements SpanProcessor {
  resource: Resource = emptyResource();
  readonly #defaultSession: boolean;
  readonly #heartbeatMs: number;
  readonly #maxAttributes =
    readLimitEnv("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "OTEL_ATTRIBUTE_COUNT_LIMIT") ?? Infinity;
  #capture = DEFAULT_CAPTURE;
  #delayMs = readPositiveEnv("OTEL_BSP_SCHEDULE_DELAY") ?? 500;
  #routes = new Map<Exporter | SpanExporter, Route>();
  #onTrace: TraceListener | undefined;
  #exporters: Exporter[] = [];
  /** The settings under which each queued span ended, since they may change before it is sent. */
  readonly #endedUnder = new WeakMap<ReadableSpan, [Resource, Capture]>();

  /**
   * With `defaultSession`, spans outside any session get the session that is generated for the
   * process.
   */
  constructor(options: { defaultSession: boolean; heartbeatMs?: number }) {
    this.#heartbeatMs = options.heartbeatMs ?? HEARTBEAT_MS;
    this.#defaultSession = options.defaultSession;
  }

  /** Changes the settings. Replaced exporters still get the spans that ended before. */
  update(settings: ProcessorSettings): void {
    const { exporters, resource, capture, scheduleDelayMillis: delay, onTrace } = settings;
    if (delay !== undefined && !(delay >= 0 && delay < 2 ** 31)) {
      throw new RangeError(`Cannot trace: scheduleDelayMillis must be 0 or more, not ${delay}`);
    }
    if (exporters !== undefined && !Array.isArray(exporters)) {
      throw new TypeError("Cannot trace: exporters must be a list, as in [exporters.jsonl()]");
    }
    const routes = exporters &&
      new Map(exporters.map((given) => [given, this.#routes.get(given) ?? this.#route(given)]));
    this.#delayMs = delay ?? this.#delayMs;
    this.#capture = capture ?? this.#capture;
    this.#onTrace = onTrace ?? this.#onTrace;
    if (resource) {
      const everything = { ...this.#capture, captureContent: true };
      this.resource = resourceFromAttributes(scrubAttributes(resource.attributes, everything));
    }
    if (!routes) return;
    for (const [given, route] of this.#routes) if (!routes.has(given)) void retire(route);
    this.#routes = routes;
    this.#exporters = Array.from(routes.values(), ({ exporter }) => exporter);
  }

  onStart(span: Span, parent: Context): void {
    const session = chosenSession(parent) ?? (this.#defaultSession ? defaultSession() : undefined);
    if (session && !(ATTR.session in span.attributes)) span.setAttribute(ATTR.session, session);
    if (!isSampled(span)) return;
    if (span.instrumentationScope.name !== LIBRARY.name) {
      guarded("label a span", () => this.#label(span, parent));
    }
    noteDestination(span.spanContext().traceId, this.#exporters);
    for (const { announcer } of this.#routes.values()) announcer.started(span, this.#delayMs);
    if (this.#onTrace) announceTrace(withTraceListener(trace.setSpan(parent, span), this.#onTrace));
  }

  onEnd(span: ReadableSpan): void {
    if (!isSampled(span)) return;
    this.#endedUnder.set(span, [this.resource, this.#capture]);
    for (const { announcer, queue } of this.#routes.values()) {
      announcer.ended(span);
      queue.add(span, this.#delayMs);
    }
  }

  /** Queues a score for each exporter that takes scores. */
  addScore(score: QueuedScore): void {
    const queues = [...this.#routes.values()].flatMap(({ scores }) => scores ?? []);
    const carrier = toCarrier(score, this.#capture);
    for (const queue of queues) queue.add(carrier, this.#delayMs);
    if (queues.length > 0 || this.#routes.size === 0) return;
    const names = this.#exporters.map(({ name }) => name).join(" or ");
    warnOnce("scores", `scores are not sent to ${names}: only the viewer and files take them`);
  }

  get hasDestination(): boolean {
    return this.#routes.size > 0;
  }

  hasRecorded(traceId: string): boolean {
    return isDestination(traceId, this.#exporters);
  }

  /** The base URL of the viewer that it sends to. */
  get viewerAddress(): string | undefined {
    return this.#exporters.map((exporter) => exporter.viewerAddress?.()).find(Boolean);
  }

  async forceFlush(): Promise<void> {
    const queues = [...this.#routes.values()].flatMap(({ queue, scores }) => [queue, scores]);
    await Promise.all(queues.map((queue) => queue?.flush()));
  }

  async shutdown(): Promise<void> {
    const routes = [...this.#routes.values()];
    this.#routes = new Map();
    await Promise.all(routes.map(retire));
    await releaseSignal();
  }

  /** Gives another instrumentation's span the labels that it does not set itself. */
  #label(span: Span, parent: Context): void {
    // The traced caller's redactors apply too, or this span would show what they hide on the
    // caller's.
    const capture = (activeScope(parent)?.capture.redactors ?? [])
      .reduce((merged, redact) => mergeCapture(merged, { redact }), this.#capture);
    const { attributes, truncated } = encodeLabels(labelsIn(parent), capture);
    const cut = truncated.filter((key) => !(key in span.attributes));
    for (const key in attributes) {
      if (!(key in span.attributes)) span.setAttribute(key, attributes[key]!);
    }
    if (cut.length > 0) span.setAttribute(ATTR.truncated, cut);
    cleanedParts.set(span, { attributes });
  }

  #route(given: Exporter | SpanExporter): Route {
    const exporter = asExporter(given);
    const scrub = (span: ReadableSpan): ReadableSpan => {
      const [resource, capture] = this.#endedUnder.get(span) ?? [this.resource, this.#capture];
      return scrubSpan(span, resource, capture);
    };
    const prepare = (span: ReadableSpan): ReadableSpan =>
      limitAttributes(scrub(span), this.#maxAttributes);
    const queue = new ExportQueue(exporter, prepare);
    const options = { prepare, queueBackoff: queue.backoff, heartbeatMs: this.#heartbeatMs };
    const scores = exporter.scores && new ExportQueue(exporter.scores, (score) => score, "score");
    return { exporter, queue, scores, announcer: new Announcer(exporter, options) };
  }
}

async function retire({ exporter, queue, scores, announcer }: Route): Promise<void> {
  announcer.stop();
  await Promise.all([queue, scores].map((unsent) => unsent?.finish({ isAtExit: false })));
  try {
    await exporter.close?.();
  } catch (error) {
    warnOnce(`loss ${exporter.name}`, `${exporter.name} failed: ${describeError(error).text}`);
  }
}

function isSampled(span: ReadableSpan): boolean {
  return (span.spanContext().traceFlags & TraceFlags.SAMPLED) !== 0;
}
