import { compare } from "../text/compact.ts";
import type { SpanKind } from "../conventions/convention.ts";
import type { Span } from "../span/span.ts";

/** Where a span stands among those of its trace, the outermost first. */
export interface Rank {
  id: string;
  start: bigint;
  /** Absent while the span is open. */
  end?: bigint;
  /** Its kind's place in {@link NESTING}. Absent for a graph run. */
  level?: number;
  /** It has a parent. */
  child?: true;
}

/** Node's clock ticks in milliseconds, so a span often starts together with its parent. */
const NESTING: readonly SpanKind[] = ["run", "agent", "chain", "node", "other", "tool", "model"];

export function rankOf(span: Span, kind: SpanKind): Rank {
  const rank: Rank = { id: span.spanId, start: span.start };
  if (!span.open) rank.end = span.end;
  if (kind !== "run") rank.level = NESTING.indexOf(kind);
  if (span.parentSpanId !== null) rank.child = true;
  return rank;
}

/** A total order, in which a finished span comes before its own announcement. */
export function byRank(a: Rank, b: Rank): number {
  if (a.child !== b.child) return a.child ? 1 : -1;
  return compare(a.start, b.start) || (a.level ?? 0) - (b.level ?? 0) ||
    compare(b.end ?? -1n, a.end ?? -1n) || compare(a.id, b.id);
}
