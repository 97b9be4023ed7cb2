import { useMemo, useState } from "preact/hooks";
import { inPage } from "../browser/mod.ts";
import {
  foldAll,
  linkRows,
  matchRows,
  nextAmong,
  NO_FILTER,
  type Tree,
  unfoldTo,
  visibleRows,
} from "./rows.ts";
import type { Row } from "../../model/views/packed_rows.ts";
import { type Sort, sortedRows } from "./sorting.ts";
import { useView, type View, viewAddress } from "./view.ts";
import { clampRange, type Range, scaleRange } from "./zoom.ts";

interface Link {
  href: string;
  onClick(event: MouseEvent): void;
}

/** What the timeline shows, and all that the toolbar, the pointer and the keys can do to it. */
export interface Timeline {
  traceId: string;
  tree: Tree;
  view: View;
  /** The length of the trace, in nanoseconds. */
  total: number;
  range: Range;
  matches: ReadonlySet<number> | null;
  folded: ReadonlySet<string>;
  visible: readonly number[];
  errors: readonly number[];
  selected: number;
  /** Counts the requests to scroll to the selected row. */
  reveals: number;
  select(index: number, history?: "push"): void;
  goToError(back: boolean): void;
  goToMatch(back: boolean): void;
  toggleFold(index: number): void;
  foldEverything(fold: boolean): void;
  /** Changes what is shown, and unfolds all of it. */
  filter(change: Partial<View>, history?: "push"): void;
  /** The attributes of a link to another view. With a script, it is followed without a page load. */
  linkTo(change: Partial<View>): Link;
  /** The same for the spans of one row of the time and cost table. */
  linkToGroup(of: string, sort: Sort): Link;
  zoomTo(range: Range | null): void;
  zoomBy(factor: number): void;
  zoomToRow(index: number): void;
}

/** `opening` is the span that is selected while the view names none. */
export function useTimeline(
  traceId: string,
  rows: readonly Row[],
  initial: View,
  opening: string,
): Timeline {
  const [view, changeView] = useView(traceId, initial);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [reveals, setReveals] = useState(0);
  const tree = useMemo(() => linkRows(rows), [rows]);
  const total = useMemo(() => rows.reduce((end, row) => Math.max(end, endOf(row)), 1), [rows]);
  const errors = useMemo(() => [...matchRows(rows, { ...NO_FILTER, kind: "errors" })!], [rows]);
  const { text, kind, duration, of, sort } = view;
  const matches = useMemo(() => matchRows(rows, view), [rows, text, kind, duration, of]);
  const visible = useMemo(
    () => sort === "tree" ? visibleRows(tree, matches, folded) : sortedRows(rows, matches, sort),
    [tree, matches, folded, sort],
  );
  const wanted = view.span ?? opening;
  const selected = useMemo(() => Math.max(rows.findIndex(({ id }) => id === wanted), 0), [
    rows,
    wanted,
  ]);
  const range = (view.zoom && clampRange(view.zoom, total)) ?? [0, total] as const;

  function select(index: number, history?: "push"): void {
    if (folded.size > 0) setFolded(unfoldTo(tree, index, folded));
    changeView({ span: rows[index].id }, history);
    setReveals(reveals + 1);
  }

  function filter(change: Partial<View>, history?: "push"): void {
    setFolded(new Set());
    changeView(change, history);
  }

  function linkTo(change: Partial<View>): Link {
    return {
      href: viewAddress(traceId, { ...view, ...change }),
      onClick: inPage(() => filter(change, "push")),
    };
  }

  function next(isCandidate: (index: number) => boolean, back: boolean): number | undefined {
    const order = sort === "tree" ? [...rows.keys()] : sortedRows(rows, null, sort);
    return nextAmong(order, isCandidate, selected, back);
  }

  function zoomTo(range: Range | null): void {
    changeView({ zoom: range && clampRange(range, total) });
  }

  return {
    ...{ traceId, tree, view, total, range, matches, folded, visible, errors, selected, reveals },
    ...{ select, filter, linkTo, zoomTo },
    linkToGroup: (of, sort) => linkTo({ ...NO_FILTER, of, sort, totals: false }),
    goToError(back): void {
      const error = next((index) => rows[index].status === "failed", back);
      if (error === undefined) return;
      select(error, "push");
      if (matches && !matches.has(error)) filter(NO_FILTER);
    },
    goToMatch(back): void {
      if (matches?.size) select(next((index) => matches.has(index), back)!);
    },
    toggleFold(index): void {
      const next = new Set(folded);
      if (!next.delete(rows[index].id)) next.add(rows[index].id);
      setFolded(next);
    },
    foldEverything: (fold) => setFolded(fold ? foldAll(tree) : new Set()),
    zoomBy(factor): void {
      // The zoom centres on the selected span, which would otherwise move out of view.
      const middle = (rows[selected].start + endOf(rows[selected])) / 2;
      const anchor = (middle - range[0]) / (range[1] - range[0]);
      zoomTo(scaleRange(range, factor, anchor >= 0 && anchor <= 1 ? anchor : 0.5));
    },
    zoomToRow: (index) => zoomTo(scaleRange([rows[index].start, endOf(rows[index])], 1.1)),
  };
}

function endOf({ start, duration }: Row): number {
  return start + Math.max(duration, 0);
}
