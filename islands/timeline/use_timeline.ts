import { useMemo, useState } from "preact/hooks";
import {
  type Filter,
  foldAll,
  linkRows,
  matchRows,
  nextAmong,
  type Row,
  type Tree,
  unfoldTo,
  visibleRows,
} from "./rows.ts";
import { useView, type View } from "./view.ts";
import { clampRange, type Range, scaleRange } from "./zoom.ts";

/** What the timeline shows, and all that the toolbar, the pointer and the keys can do to it. */
export interface Timeline {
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
  filter(change: Partial<Filter>): void;
  zoomTo(range: Range | null): void;
  zoomBy(factor: number): void;
  zoomToRow(index: number): void;
}

/** `opening` is the span that is selected while the view names none. */
export function useTimeline(rows: readonly Row[], initial: View, opening: string): Timeline {
  const [view, changeView] = useView(initial);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [reveals, setReveals] = useState(0);
  const tree = useMemo(() => linkRows(rows), [rows]);
  const total = useMemo(() => rows.reduce((end, row) => Math.max(end, endOf(row)), 1), [rows]);
  const errors = useMemo(() => [...matchRows(rows, { text: "", kind: "errors" })!], [rows]);
  const matches = useMemo(() => matchRows(rows, view), [rows, view.text, view.kind]);
  const visible = useMemo(() => visibleRows(tree, matches, folded), [tree, matches, folded]);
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

  function filter(change: Partial<Filter>): void {
    setFolded(new Set());
    changeView(change);
  }

  function zoomTo(range: Range | null): void {
    changeView({ zoom: range && clampRange(range, total) });
  }

  return {
    ...{ tree, view, total, range, matches, folded, visible, errors, selected, reveals },
    ...{ select, filter, zoomTo },
    goToError(back): void {
      if (errors.length === 0) return;
      const next = nextAmong(errors, selected, back);
      select(next, "push");
      if (matches && !matches.has(next)) filter({ text: "", kind: "all" });
    },
    goToMatch(back): void {
      if (matches?.size) select(nextAmong([...matches], selected, back));
    },
    toggleFold(index): void {
      const next = new Set(folded);
      if (!next.delete(rows[index].id)) next.add(rows[index].id);
      setFolded(next);
    },
    foldEverything: (fold) => setFolded(fold ? foldAll(tree) : new Set()),
    zoomBy(factor): void {
      // Towards the selected span, which would otherwise slide out of sight.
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
