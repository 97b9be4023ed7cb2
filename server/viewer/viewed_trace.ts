import { noSuchTrace } from "../http/params.ts";
import type { Context } from "../http/route.ts";
import type { Store, Trace } from "../store/store.ts";

/** Held weakly, so that it costs no memory that anything else needs. */
const lastViewed = new WeakMap<Store, { key: string; spans: WeakRef<Trace["spans"]> }>();

/**
 * The trace that the route's `[traceId]` names. A reader who moves from span to span asks for the
 * same trace again and again, so its spans are decoded anew only when its record has changed.
 */
export async function viewedTrace(
  { params: { traceId }, state: { store } }: Context,
): Promise<Trace> {
  const [record] = await store.getRecords([traceId]);
  if (record === undefined) throw noSuchTrace(traceId);
  const key = [traceId, record.created, record.pages, record.blocks].join();
  const last = lastViewed.get(store);
  const [[summary], spans] = await Promise.all([
    store.summarize([record]),
    (last?.key === key && last.spans.deref()) || store.getSpans(record),
  ]);
  if (spans.length === 0) throw noSuchTrace(traceId);
  lastViewed.set(store, { key, spans: new WeakRef(spans) });
  return { summary, record, spans };
}
