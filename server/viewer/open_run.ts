import { LRUCache } from "lru-cache";
import type { Run } from "../../model/run/run.ts";
import type { Span } from "../../model/span/span.ts";
import type { Status, Summary } from "../../model/trace/summary.ts";
import { noSuchTrace } from "../http/params.ts";
import { HttpError } from "../http/route.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { GrowingTrace, type OpenTrace } from "./open_trace.ts";

export interface FoundTrace {
  summary: Summary;
  record: StoredTrace;
  trace: OpenTrace;
  /** The store's version from before the trace was read. */
  version: number;
}

const KEPT_BYTES = 32 * 1024 * 1024;
const KEPT_UNUSED_MS = 120_000;

/**
 * Recent traces are cached, because each step of a replay and each new span of a watched trace
 * reads the trace again.
 */
const recent = new WeakMap<Store, LRUCache<string, GrowingTrace>>();

function recentOf(store: Store): LRUCache<string, GrowingTrace> {
  const cache = recent.get(store) ?? new LRUCache({
    maxSize: KEPT_BYTES,
    // Any two traces must fit, however long, or each click in their comparison would read them
    // again.
    sizeCalculation: ({ byteLength }) => Math.min(byteLength, KEPT_BYTES / 2),
    ttl: KEPT_UNUSED_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  recent.set(store, cache);
  return cache;
}

/**
 * Opens a trace's spans without their large values, or returns null if it has just been deleted.
 * `status` must come from its summary, so that the two agree on whether the run is still going.
 */
export async function openRecord(
  store: Store,
  record: StoredTrace,
  status: Status,
): Promise<OpenTrace | null> {
  const cache = recentOf(store);
  const growing = cache.get(record.traceId) ?? new GrowingTrace(store);
  cache.set(record.traceId, growing);
  const trace = await growing.open(record, status === "stopped" && record.status === "running");
  // The cache measures an entry only when it is added, and the trace may have grown.
  cache.delete(record.traceId);
  if (trace) cache.set(record.traceId, growing);
  return trace;
}

/** Returns null if no such trace is stored. */
export async function findTrace(store: Store, traceId: string): Promise<FoundTrace | null> {
  // Asked for together, the two share one look at the database, and the version is taken first.
  const [version, [record]] = await Promise.all([store.getVersion(), store.getRecords([traceId])]);
  if (!record) {
    recentOf(store).delete(traceId);
    return null;
  }
  const [summary] = await store.summarize([record]);
  const trace = await openRecord(store, record, summary.status);
  return trace && { summary, record, trace, version };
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
 * Finds the run that a URL asks for. A run is inferred from the spans only if the URL asks for a
 * graph. A live run that has not sent its diagram yet uses that of an earlier run.
 */
export async function chooseRun(
  store: Store,
  { summary, trace }: FoundTrace,
  query: URLSearchParams = new URLSearchParams(),
): Promise<Run | null> {
  const runSpanId = query.get("run") || undefined;
  const run = await trace.run(runSpanId, {
    infer: ["graph", "step", "run"].some((key) => query.has(key)),
  });
  if (!run || run.diagram !== null) return run;
  const borrowedDiagram = await trace.once(
    `diagram ${run.graphName}`,
    () => store.findDiagram(run.graphName, summary.service),
    (diagram) => diagram !== null,
  );
  return trace.run(runSpanId, { borrowedDiagram: borrowedDiagram ?? "" });
}
