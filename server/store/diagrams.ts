// An index from a graph and its service to the runs that carry the graph's diagram.
import { NODESTEP } from "../../model/conventions/nodestep.ts";
import { SERVICE_NAME } from "../../model/conventions/open_telemetry.ts";
import { textAt } from "../../model/conventions/values.ts";
import type { Span } from "../../model/span/span.ts";
import type { Database } from "./database.ts";
import { keys, toBytes, toHex } from "./keys.ts";
import type { TraceRow } from "./trace_row.ts";

const DIAGRAMS_PER_TRACE = 4;

function graphOf(span: Span): [graph: string | null, service: string | null] {
  const service = textAt(span.resource.attributes, SERVICE_NAME);
  return [textAt(span.attributes, NODESTEP.graphName) ?? null, service ?? null];
}

function keyOf(traceId: string, [graphHash, start]: [number, bigint]): Deno.KvKey {
  return [...keys.diagrams(graphHash), start, toBytes(traceId)];
}

/** Indexes only each graph's latest run among the spans, and notes it in the trace's row. */
export function indexDiagrams(
  write: Deno.AtomicOperation,
  spans: readonly Span[],
  rows: ReadonlyMap<string, TraceRow>,
): void {
  const latest = new Map<string, Span>();
  for (const span of spans) {
    if (!span.attributes.has(NODESTEP.diagram)) continue;
    const graph = graphOf(span).join("\0");
    if (span.start >= (latest.get(graph)?.start ?? 0n)) latest.set(graph, span);
  }
  for (const span of latest.values()) {
    const row = rows.get(span.traceId)!;
    const entry: [number, bigint] = [keys.graphHash(...graphOf(span)), span.start];
    const earlier = row.diagrams ?? [];
    if (earlier.length >= DIAGRAMS_PER_TRACE || earlier.some(([hash]) => hash === entry[0])) {
      continue;
    }
    row.diagrams = [...earlier, entry];
    write.set(keyOf(span.traceId, entry), null);
  }
}

export function unindexDiagrams(write: Deno.AtomicOperation, traceId: string, row: TraceRow): void {
  for (const entry of row.diagrams ?? []) write.delete(keyOf(traceId, entry));
}

export async function findDiagram(
  database: Database,
  graph: string | null,
  service: string | null,
  spansOf: (traceId: string) => Promise<readonly Span[]>,
): Promise<string | null> {
  const prefix = keys.diagrams(keys.graphHash(graph, service));
  for (const { key } of await database.list({ prefix }, { limit: 3, reverse: true })) {
    const run = (await spansOf(toHex(key[3]))).find((span) =>
      span.attributes.has(NODESTEP.diagram) && `${graphOf(span)}` === `${[graph, service]}`
    );
    if (run) return textAt(run.attributes, NODESTEP.diagram) ?? null;
  }
  return null;
}
