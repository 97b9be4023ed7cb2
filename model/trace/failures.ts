// An error travels outwards through the spans around it. These rules say where it began.
import { spanError } from "../conventions/open_telemetry.ts";
import { byEnd, type TreeRow, walk } from "../span/tree.ts";
import type { SpanOf, SpanOutline } from "./outline.ts";

type Row = TreeRow<SpanOutline>;

function hasFailed({ span }: Row): boolean {
  return span.error !== undefined;
}

/** The ids of the failed spans whose error did not come from a span inside them. */
export function findOrigins(rows: readonly Row[]): Set<string> {
  const origins = new Set<string>();
  for (const row of rows) {
    if (hasFailed(row) && !row.children.some(hasFailed)) origins.add(row.span.spanId);
  }
  return origins;
}

/**
 * The error that stands for a trace in lists: the one that its outermost run or agent failed with,
 * and else the first. An earlier one may have been retried or handed to the model.
 */
export function leadingFailure(failed: readonly SpanOutline[]): SpanOutline | undefined {
  const inOrder = failed.toSorted(byEnd);
  const endsRun = ({ kind, hasReason }: SpanOutline): boolean =>
    hasReason! && (kind === "run" || kind === "agent" || kind === "chain");
  return inOrder.findLast(endsRun) ?? inOrder[0];
}

/** The span whose error brought a failed trace down. `outer` is its outermost run or agent. */
export function findCause(
  rows: readonly Row[],
  outer: Row | undefined,
  spanOf: SpanOf,
): Row | null {
  const failed = rows.filter(hasFailed);
  let row = outer && hasFailed(outer) ? outer : failed.find(({ parent }) => !parent) ??
    failed.findLast(({ parent }) => !(parent && hasFailed(parent)));
  if (!row) return null;
  for (let cause = causeIn(row, spanOf); cause; cause = causeIn(row, spanOf)) row = cause;
  return row;
}

/** The failed span below a failed one that brought it down, rather than one it recovered from. */
function causeIn(row: Row, spanOf: SpanOf): Row | undefined {
  const failed: Row[] = [];
  let lastWork = 0n;
  walk(row.children, (inner) => {
    const { kind, start } = inner.span;
    if (hasFailed(inner)) failed.push(inner);
    // Plain spans after an error are mostly clean-up, and no sign that the run went on.
    if (start > lastWork && (hasFailed(inner) || (kind !== "other" && kind !== "chain"))) {
      lastWork = start;
    }
    return !hasFailed(inner);
  });
  if (failed.length === 0) return undefined;
  failed.sort((a, b) => byEnd(a.span, b.span));
  // An error that wraps another names it in its message, or as the cause in its stack.
  const { message, stack } = spanError(spanOf(row.span))!;
  const named = failed.filter(({ span }) => {
    if (!span.hasReason) return false;
    const reason = spanError(spanOf(span))!.message;
    return message.includes(reason) || stack?.includes(`: ${reason}`);
  });
  const isLast = ({ span }: Row): boolean => span.end >= lastWork;
  return named.find(isLast) ?? named.at(-1) ?? failed.find(isLast);
}
