import { type Alignment, alignRuns } from "../../model/compare/compare.ts";
import {
  type Comparison,
  type ComparisonOptions,
  describeComparison,
} from "../../model/compare/comparison.ts";
import type { Listed } from "../../model/explorer/questions.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { orNotFound, type PickedTrace } from "./pick_trace.ts";

/**
 * Opening each row is a request of its own, so an alignment is kept while both traces are open and
 * unchanged.
 */
const alignments = new WeakMap<object, WeakMap<object, Alignment>>();

/** @throws {HttpError} 404 when there is no such row. */
export async function compareTraces(
  a: PickedTrace,
  b: PickedTrace,
  options: ComparisonOptions,
  signal?: AbortSignal,
): Promise<Comparison & { a: Listed; b: Listed }> {
  using reader = new ValueReader(signal);
  const alignment = alignments.get(a.spans)?.get(b.spans) ??
    await alignRuns(a.spans, b.spans, reader);
  alignments.set(a.spans, (alignments.get(a.spans) ?? new WeakMap()).set(b.spans, alignment));
  const comparison = await orNotFound(
    describeComparison([a.trace, b.trace], alignment, options, reader),
  );
  return { ...comparison, a: a.trace, b: b.trace };
}

/** The indexes from `offset` on, at most `limit` of them, of a list of a length. */
export function indexes(length: number, offset: number, limit: number): number[] {
  return Array.from({ length: Math.min(limit, length - offset) }, (_, at) => offset + at);
}
