// The trace of a rerun, made from what the model server sees: one root span with the model calls in
// it.
import type { Context } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SamplingDecision,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import type { Buffer } from "node:buffer";
import { OPERATION } from "../../model/conventions/gen_ai.ts";
import { SERVICE_NAME } from "../../model/conventions/open_telemetry.ts";
import { RERUN_OF } from "../../model/conventions/rerun.ts";
import { textAt } from "../../model/conventions/values.ts";
import { UPLOAD_HEADERS, uploadPath } from "../../model/files/import_upload.ts";
import type { Recording } from "../../model/rerun/recording/recording.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { toJsonLines } from "../../testing/rerun/save.ts";
import { settingsOf } from "../../tracing/provider.ts";
import { SpanRecorder } from "../../tracing/span_recorder.ts";
import { openScope, type Scope } from "../../tracing/scope.ts";
import { callServer } from "../shared/client.ts";

export class NewRun {
  readonly scope: Scope;
  readonly context: Context;
  /** The id of the trace that is run again. For a thread, it is that of the first trace. */
  readonly original: string;
  readonly #root: SpanRecorder;
  readonly #spans = new InMemorySpanExporter();
  readonly #startTime = new Date().toISOString();

  constructor({ calls: [{ span, name }] }: Recording) {
    const tracerProvider = new BasicTracerProvider({
      resource:
        settingsOf({ serviceName: textAt(span.resource.attributes, SERVICE_NAME) }).resource,
      spanProcessors: [new SimpleSpanProcessor(this.#spans)],
      // The variables for sampling and limits are meant for the program.
      sampler: { shouldSample: () => ({ decision: SamplingDecision.RECORD_AND_SAMPLED }) },
      spanLimits: { attributeCountLimit: Infinity, attributeValueLengthLimit: Infinity },
    });
    this.original = span.traceId;
    this.scope = openScope({ tracerProvider })!;
    this.#root = new SpanRecorder(this.scope, name, {
      [OPERATION]: "invoke_agent",
      [RERUN_OF]: this.original,
    });
    this.context = this.#root.context;
  }

  /** Ends the run, and gives it as a trace file. */
  end(failure?: string): Buffer {
    if (failure) this.#root.failWith(failure);
    this.#root.end();
    return toJsonLines(this.#spans.getFinishedSpans());
  }

  /**
   * Returns the address that compares this run with the original. The program's own trace has more
   * detail, so this one is uploaded only if the server has no such trace.
   */
  async publish(server: string, lines: Buffer): Promise<string> {
    const { traces } = await (await callServer(server, "/api/v1/traces?limit=200")).json();
    let traceId = (traces as Summary[]).findLast(({ rerunOf, startTime, modelCalls }) =>
      rerunOf === this.original && startTime >= this.#startTime && modelCalls > 0
    )?.traceId;
    if (!traceId) {
      const init = { method: "POST", headers: UPLOAD_HEADERS, body: new Uint8Array(lines) };
      await (await callServer(server, uploadPath("rerun"), init)).json();
      traceId = this.#root.span.spanContext().traceId;
    }
    return `${server}/compare?a=${this.original}&b=${traceId}`;
  }
}
