// The indexes, sizes and paths of a tree whose value the sender shortened.
import { createContext } from "preact";
import {
  type Cut,
  cutOf,
  cutWithin,
  holeIn,
  isKeysMark,
  trueIndex,
  trueSize,
} from "../../../model/text/shortening.ts";
import { counted } from "../../../model/text/format.ts";
import { formatPath } from "../../../model/text/path.ts";
import type { TreeNode } from "./nodes.ts";

/** Whether the sender shortened the value of the trees below. */
export const Shortened = createContext(false);

const rootCuts = new WeakMap<TreeNode, Cut>();

/**
 * Returns the rows from the root's child down to a node, and how the sender shortened each one's
 * container.
 */
function descend(node: TreeNode, shortened: boolean): { way: [TreeNode, Cut][]; cut: Cut } {
  const rows: TreeNode[] = [];
  let root = node;
  for (; root.parent; root = root.parent) if (root.key !== null) rows.push(root);
  if (shortened && !rootCuts.has(root)) rootCuts.set(root, cutOf(root.value, true));
  let cut = shortened ? rootCuts.get(root)! : "none";
  const way = rows.reverse().map((row): [TreeNode, Cut] => {
    const outer = cut;
    cut = cutWithin(row.parent!.value, cut);
    return [row, outer];
  });
  return { way, cut };
}

function keyIn([{ key, value, parent }, cut]: [TreeNode, Cut]): string | number | null {
  if (typeof key === "string") return isKeysMark(key, value, cut) ? null : key;
  const list = parent!.value as unknown[];
  return holeIn(list, cut)?.position === key ? null : trueIndex(list, key!, cut);
}

/** The key or index that a row had in the whole value, or `null` for the mark of a cut. */
export function keyOf(node: TreeNode, shortened: boolean): string | number | null {
  return shortened ? keyIn(descend(node, true).way.at(-1)!) : node.key;
}

/** The first and last index of a row that stands for some of many items. */
export function rangeOf(node: TreeNode, shortened: boolean): number[] {
  const { value, range } = node;
  const { cut } = descend(node, shortened);
  return [range![0], range![1] - 1].map((at) =>
    Array.isArray(value) ? trueIndex(value, at, cut) : at
  );
}

export function pathOf(node: TreeNode, shortened = false): string {
  return formatPath(descend(node, shortened).way.flatMap((step) => keyIn(step) ?? []));
}

/** The size that a row's value had, or `null` in a tree that is whole. */
export function cutSizeOf(node: TreeNode, shortened: boolean, noun: string): string | null {
  if (!shortened) return null;
  const { size, isExact } = trueSize(node.value, descend(node, true).cut, !node.parent);
  return `${isExact ? "" : "at least "}${counted(size, noun)}`;
}
