import { LRUCache } from "lru-cache";
import { findRun, inferRun, type Run } from "../../model/run.ts";
import type { Span } from "../../model/span.ts";
import type { Summary } from "../../model/summary.ts";
import { noSuchTrace } from "../http/params.ts";
import type { StoredTrace } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";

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
    return this.#once(JSON.stringify(options), () => findRun(this.spans, options)) ??
      (infer
        ? this.#once(`inferred ${runSpanId ?? ""}`, () => inferRun(this.spans, options))
        : null);
  }

  #once(key: string, find: () => Run | null): Run | null {
    if (this.#runs.size > 16) this.#runs.clear();
    if (!this.#runs.has(key)) this.#runs.set(key, find());
    return this.#runs.get(key)!;
  }
}

/** Each step of a replay is a request, and none should read a long run anew. */
const recent = new WeakMap<Store, LRUCache<string, { stamp: string; trace: OpenTrace }>>();

function stampOf({ created, pages, blocks, lastArrival }: StoredTrace): string {
  return [created, pages, lastArrival, blocks].join();
}

/** Null when no such trace is stored. */
export async function findTrace(
  store: Store,
  traceId: string,
): Promise<{ summary: Summary; trace: OpenTrace } | null> {
  if (!recent.has(store)) recent.set(store, new LRUCache({ max: 3 }));
  const cache = recent.get(store)!;
  const known = cache.get(traceId);
  if (known) {
    const [record] = await store.getRecords([traceId]);
    if (record && stampOf(record) === known.stamp) {
      return { summary: (await store.summarize([record]))[0], trace: known.trace };
    }
    cache.delete(traceId);
  }
  const stored = await store.getTrace(traceId);
  if (!stored) return null;
  const trace = new OpenTrace(stored.spans);
  cache.set(traceId, { stamp: stampOf(stored.record), trace });
  return { summary: stored.summary, trace };
}

export async function openTrace(
  store: Store,
  traceId: string,
): Promise<{ summary: Summary; trace: OpenTrace }> {
  const found = await findTrace(store, traceId);
  if (!found) throw noSuchTrace(traceId);
  return found;
}

/**
 * The run that a URL asks for. One is inferred only on request, and a live run without a diagram
 * borrows that of an earlier run.
 */
export async function chooseRun(
  store: Store,
  { summary, trace }: { summary: Summary; trace: OpenTrace },
  query: URLSearchParams,
): Promise<Run | null> {
  const runSpanId = query.get("run") || undefined;
  const run = trace.run(runSpanId, {
    infer: ["graph", "step", "run"].some((key) => query.has(key)),
  });
  if (!run || run.diagram !== null) return run;
  const borrowedDiagram = await store.findDiagram(run.graphName, summary.service) ?? "";
  return trace.run(runSpanId, { borrowedDiagram });
}
