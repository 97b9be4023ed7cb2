import { type Alignment, alignRuns } from "../../model/compare/compare.ts";
import {
  type Comparison,
  type ComparisonOptions,
  describeComparison,
} from "../../model/compare/comparison.ts";
import type { Listed } from "../../model/explorer/questions.ts";
import { orNotFound, type Picked } from "./pick_trace.ts";

/** Each row is a request. An alignment lasts for as long as both traces stay open and unchanged. */
const alignments = new WeakMap<object, WeakMap<object, Alignment>>();

/** @throws {HttpError} 404 when there is no such row. */
export function compareTraces(
  a: Picked,
  b: Picked,
  options: ComparisonOptions,
): Comparison & { a: Listed; b: Listed } {
  const known = alignments.get(a.spans) ?? new WeakMap<object, Alignment>();
  const alignment = known.get(b.spans) ?? alignRuns(a.spans, b.spans);
  alignments.set(a.spans, known.set(b.spans, alignment));
  const comparison = orNotFound(() => describeComparison([a.trace, b.trace], alignment, options));
  return { ...comparison, a: a.trace, b: b.trace };
}

/** The indexes from `offset` on, at most `limit` of them, of a list of a length. */
export function indexes(length: number, offset: number, limit: number): number[] {
  return Array.from({ length: Math.min(limit, length - offset) }, (_, at) => offset + at);
}
