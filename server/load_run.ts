import { findRun, type Run } from "../model/run.ts";
import type { Store, Trace } from "./store/store.ts";

/** A trace's graph run. A live one that has no diagram yet borrows that of an earlier run. */
export async function loadRun(
  store: Store,
  { spans, summary }: Trace,
  runSpanId?: string,
): Promise<Run | null> {
  const run = findRun(spans, { runSpanId });
  if (run === null || run.diagram !== null) return run;
  const borrowedDiagram = await store.findDiagram(run.graphName, summary.service);
  return borrowedDiagram === null ? run : findRun(spans, { runSpanId, borrowedDiagram });
}
