import { compare } from "../text/compact.ts";
import type { Span } from "./span.ts";

/** What the tree needs of a span. */
type TreeSpan = Pick<Span, "spanId" | "parentSpanId" | "start" | "end"> & { open?: boolean };

export interface TreeRow<T = Span> {
  span: T;
  depth: number;
  /** `null` at the top level, also for a span whose parent has not arrived. */
  parent: TreeRow<T> | null;
  children: TreeRow<T>[];
  /** How many of the rows that follow lie below this one. */
  descendants: number;
}

/**
 * Orders spans by their start. Of two that start in the same tick, the one that ended first ran
 * first.
 */
export function byStart(a: TreeSpan, b: TreeSpan): number {
  return compare(a.start, b.start) || compare(a.end, b.end) || compare(a.spanId, b.spanId);
}

/**
 * Orders spans by their end, with children before parents. An error or a text is passed from a
 * child to its parents, so the first span in this order is its source.
 */
export function byEnd(
  a: Omit<TreeSpan, "parentSpanId">,
  b: Omit<TreeSpan, "parentSpanId">,
): number {
  return compare(a.end, b.end) || compare(b.start, a.start) || compare(a.spanId, b.spanId);
}

/**
 * Every span once, depth first, siblings in start order. A span whose parent is missing is at the
 * top level, and so is the earliest of spans that are their own ancestors.
 *
 * @example
 * for (const { span, depth } of spanTree(spans)) console.log("  ".repeat(depth) + span.name);
 */
export function spanTree<T extends TreeSpan>(spans: readonly T[]): TreeRow<T>[] {
  const byId = new Map<string | null, TreeRow<T>>();
  for (const span of spans.toSorted(byStart)) {
    if (span.open && byId.has(span.spanId)) continue;
    byId.delete(span.spanId);
    byId.set(span.spanId, { span, depth: 0, parent: null, children: [], descendants: 0 });
  }
  for (const row of byId.values()) row.parent = byId.get(row.span.parentSpanId) ?? null;
  breakCycles(byId.values());

  const top: TreeRow<T>[] = [];
  for (const row of byId.values()) (row.parent?.children ?? top).push(row);
  const rows: TreeRow<T>[] = [];
  walk(top, (row) => {
    row.depth = row.parent ? row.parent.depth + 1 : 0;
    rows.push(row);
    return true;
  });
  for (let i = rows.length - 1; i >= 0; i--) {
    const { parent, descendants } = rows[i];
    if (parent) parent.descendants += descendants + 1;
  }
  return rows;
}

/**
 * Makes the earliest span of each cycle a root. It follows the parents of each row in turn, and
 * uses `depth` to record which climb has visited a row.
 */
function breakCycles<T extends TreeSpan>(rows: Iterable<TreeRow<T>>): void {
  let climb = 0;
  for (const first of rows) {
    climb++;
    let row: TreeRow<T> | null = first;
    for (; row && row.depth === 0; row = row.parent) row.depth = climb;
    if (row?.depth !== climb) continue;
    let earliest = row;
    for (let other = row.parent!; other !== row; other = other.parent!) {
      if (byStart(other.span, earliest.span) < 0) earliest = other;
    }
    earliest.parent = null;
  }
}

/** Visits rows and all below them, depth first. A visit that returns false skips those below. */
export function walk<T>(rows: readonly TreeRow<T>[], visit: (row: TreeRow<T>) => boolean): void {
  const stack = rows.toReversed();
  for (let row = stack.pop(); row; row = stack.pop()) {
    if (!visit(row)) continue;
    for (let i = row.children.length - 1; i >= 0; i--) stack.push(row.children[i]);
  }
}

/** The nearest row above that passes a test. */
export function ancestor<T>(
  row: TreeRow<T> | undefined,
  test: (row: TreeRow<T>) => boolean,
): TreeRow<T> | undefined {
  for (let above = row?.parent; above; above = above.parent) if (test(above)) return above;
}
