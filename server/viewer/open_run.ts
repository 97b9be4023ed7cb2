import { LRUCache } from "lru-cache";
import { inferRun } from "../../model/run/inferred_run.ts";
import { findRun, type Run } from "../../model/run/run.ts";
import type { Span } from "../../model/span/span.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { noSuchTrace } from "../http/params.ts";
import { HttpError } from "../http/route.ts";
import type { StoredTrace } from "../store/catalog.ts";
import { journalStamp } from "../store/journal.ts";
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

export interface FoundTrace {
  summary: Summary;
  /** The same object for as long as the store's version stays. */
  record: StoredTrace;
  trace: OpenTrace;
  /** The store's version from before the trace was read. */
  version: number;
}

type Kept = Omit<FoundTrace, "summary"> & { stamp: string };

const KEPT_TRACES = 8;
const KEPT_SPANS = 120_000;
const KEPT_UNUSED_MS = 120_000;

/** Each step of a replay is a request, and none should read a long run anew. */
const recent = new WeakMap<Store, LRUCache<string, Kept>>();

function recentOf(store: Store): LRUCache<string, Kept> {
  const cache = recent.get(store) ?? new LRUCache({
    max: KEPT_TRACES,
    maxSize: KEPT_SPANS,
    sizeCalculation: ({ trace }) => Math.min(trace.spans.length, KEPT_SPANS),
    ttl: KEPT_UNUSED_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  recent.set(store, cache);
  return cache;
}

/** Null when no such trace is stored. */
export async function findTrace(store: Store, traceId: string): Promise<FoundTrace | null> {
  const version = await store.getVersion();
  const cache = recentOf(store);
  const known = cache.get(traceId);
  const kept = known?.version === version ? known : await readTrace(store, traceId, version, known);
  if (!kept) {
    cache.delete(traceId);
    return null;
  }
  cache.set(traceId, kept);
  const [summary] = await store.summarize([kept.record]);
  return { summary, record: kept.record, trace: kept.trace, version };
}

/** Reads the spans only if they, or the journal with their messages, have changed. */
async function readTrace(
  store: Store,
  traceId: string,
  version: number,
  known: Kept | undefined,
): Promise<Kept | null> {
  const [record] = await store.getRecords([traceId]);
  if (!record) return null;
  const { created, pages, lastArrival, blocks } = record;
  const stamp = [created, pages, lastArrival, blocks, await journalStamp(store, record)].join();
  const trace = stamp === known?.stamp ? known.trace : new OpenTrace(await store.getSpans(record));
  return trace.spans.length === 0 ? null : { record, trace, version, stamp };
}

export async function openTrace(store: Store, traceId: string): Promise<FoundTrace> {
  const found = await findTrace(store, traceId);
  if (!found) throw noSuchTrace(traceId);
  return found;
}

/** @throws {HttpError} 404 when the trace has no such span. */
export function spanOf({ trace }: FoundTrace, spanId: string): Span {
  const span = trace.span(spanId);
  if (!span) throw new HttpError(404, `This trace has no span ${spanId}.`);
  return span;
}

/**
 * The run that a URL asks for. One is inferred only on request, and a live run without a diagram
 * borrows that of an earlier run.
 */
export async function chooseRun(
  store: Store,
  { summary, trace }: FoundTrace,
  query: URLSearchParams = new URLSearchParams(),
): Promise<Run | null> {
  const runSpanId = query.get("run") || undefined;
  const run = trace.run(runSpanId, {
    infer: ["graph", "step", "run"].some((key) => query.has(key)),
  });
  if (!run || run.diagram !== null) return run;
  const borrowedDiagram = await store.findDiagram(run.graphName, summary.service) ?? "";
  return trace.run(runSpanId, { borrowedDiagram });
}
