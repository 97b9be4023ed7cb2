import { findRun, inferRun, type Run } from "../../model/run.ts";
import type { Span } from "../../model/span.ts";
import type { Summary } from "../../model/summary.ts";
import type { Context } from "../http/route.ts";
import { viewedTrace } from "./viewed_trace.ts";

/** A trace's spans, and the runs that have been found in them. */
export class OpenTrace {
  readonly #runs = new Map<string, Run | null>();
  #byId: Map<string | null, Span> | undefined;

  constructor(readonly spans: Span[]) {}

  span(spanId: string | null): Span | undefined {
    return (this.#byId ??= new Map(this.spans.map((span) => [span.spanId, span]))).get(spanId);
  }

  /** The outermost run, or the one with this span. */
  run(runSpanId: string | undefined, { infer = true, borrowedDiagram = "" } = {}): Run | null {
    const options = { runSpanId, borrowedDiagram: borrowedDiagram || null };
    return this.#once(`${runSpanId} ${borrowedDiagram}`, () => findRun(this.spans, options)) ??
      (infer ? this.#once(`inferred:${runSpanId}`, () => inferRun(this.spans, options)) : null);
  }

  #once(key: string, find: () => Run | null): Run | null {
    if (this.#runs.size > 16) this.#runs.clear();
    if (!this.#runs.has(key)) this.#runs.set(key, find());
    return this.#runs.get(key)!;
  }
}

export interface Opened {
  summary: Summary;
  trace: OpenTrace;
}

/** Each step of a replay is a request, and none should find a long run anew. */
const opened = new WeakMap<Span[], OpenTrace>();

/** The trace that the route's `[traceId]` names. */
export async function openTrace(ctx: Context): Promise<Opened> {
  const { summary, spans } = await viewedTrace(ctx);
  if (!opened.has(spans)) opened.set(spans, new OpenTrace(spans));
  return { summary, trace: opened.get(spans)! };
}

/**
 * The run that a URL asks for. One is inferred only on request, and a live run without a diagram
 * borrows that of an earlier run.
 */
export async function chooseRun(
  { state: { store }, url: { searchParams: query } }: Context,
  { summary, trace }: Opened,
): Promise<Run | null> {
  const runSpanId = query.get("run") || undefined;
  const run = trace.run(runSpanId, {
    infer: ["graph", "step", "run"].some((key) => query.has(key)),
  });
  if (!run || run.diagram !== null) return run;
  const borrowedDiagram = await store.findDiagram(run.graphName, summary.service) ?? "";
  return trace.run(runSpanId, { borrowedDiagram });
}
