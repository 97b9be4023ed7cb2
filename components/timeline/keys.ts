import { spanAddress } from "../../model/views/addresses.ts";
import { openPage } from "../browser/mod.ts";
import type { Timeline } from "./use_timeline.ts";
import { shiftRange } from "./zoom.ts";

const PAGE_ROWS = 20;

/** The keys of a tree view, which work while the tree has the focus. */
export function treeKeys(timeline: Timeline): Record<string, () => void> {
  const { tree, visible, selected, folded, select, toggleFold } = timeline;
  const isTree = timeline.view.sort === "tree";
  const canFold = isTree && tree.descendants[selected] > 0;
  const isOpen = canFold && !folded.has(tree.rows[selected].id);

  function move(rows: number): void {
    if (visible.length === 0) return;
    // The selected row may be folded or filtered away, and then it lies between two rows.
    const from = visible.findLastIndex((index) => isTree ? index <= selected : index === selected);
    const to = from + rows + Number(rows < 0 && visible[from] !== selected);
    select(visible[Math.min(Math.max(to, 0), visible.length - 1)]);
  }

  return {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    PageDown: () => move(PAGE_ROWS),
    PageUp: () => move(-PAGE_ROWS),
    Home: () => move(-Infinity),
    End: () => move(Infinity),
    ArrowLeft(): void {
      if (isOpen) toggleFold(selected);
      else if (isTree && tree.parents[selected] >= 0) select(tree.parents[selected]);
    },
    ArrowRight(): void {
      if (isOpen) move(1);
      else if (canFold) toggleFold(selected);
    },
    Enter: () => openPage(spanAddress(timeline.traceId, tree.rows[selected].id)),
  };
}

/** The keys that work anywhere on the page, outside of fields. */
export function pageKeys(timeline: Timeline): Record<string, () => void> {
  const { ArrowDown: j, ArrowUp: k } = treeKeys(timeline);
  return {
    j,
    k,
    e: () => timeline.goToError(false),
    E: () => timeline.goToError(true),
    f: () => document.getElementById("span-filter")?.focus(),
    t: () => timeline.filter({ totals: !timeline.view.totals }, "push"),
    "?": () => document.getElementById("key-help")!.togglePopover(),
    z: () => timeline.zoomToRow(timeline.selected),
    "+": () => timeline.zoomBy(0.5),
    "=": () => timeline.zoomBy(0.5),
    "-": () => timeline.zoomBy(2),
    "0": () => timeline.zoomTo(null),
    "[": () => timeline.zoomTo(shiftRange(timeline.range, -0.25)),
    "]": () => timeline.zoomTo(shiftRange(timeline.range, 0.25)),
  };
}
