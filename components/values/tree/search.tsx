import type { ComponentChildren } from "preact";
import { isEmbeddedImage, rangesAtImages } from "../../../model/text/embedded_images.ts";
import { childrenOf, isFoldable, type TreeNode, walk } from "./nodes.ts";

export interface Match {
  node: TreeNode;
  inKey: boolean;
  offset: number;
}

/** Builds a pattern that matches the query literally, ignoring case. */
export function searchPattern(query: string): RegExp | null {
  return query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu") : null;
}

/** Every match in the keys and values of a tree, folded or not, in reading order. */
export function findMatches(root: TreeNode, pattern: RegExp): Match[] {
  const matches: Match[] = [];
  function search(node: TreeNode, text: string, inKey: boolean, start = 0): void {
    for (let found; (found = pattern.exec(text));) {
      matches.push({ node, inKey, offset: start + found.index });
    }
  }
  const isContainer = ({ value }: TreeNode): boolean => typeof value === "object" && value !== null;
  for (const node of isContainer(root) ? walk(root, isContainer) : [root]) {
    if (typeof node.key === "string") search(node, node.key, true);
    if (isContainer(node)) continue;
    const text = String(node.value);
    for (const [from, to] of rangesAtImages(text)) {
      const piece = text.slice(from, to);
      if (!isEmbeddedImage(piece)) search(node, piece, false, from);
    }
  }
  return matches;
}

/** Expands the ancestors of a match, and returns the row that shows it. */
export function reveal({ node, inKey, offset }: Match): TreeNode {
  const inPiece = !inKey && isFoldable(node);
  const row = inPiece ? childrenOf(node).find(({ range }) => offset < range![1])! : node;
  for (let above = row.parent; above; above = above.parent) above.open = true;
  return row;
}

/** A range of a text with its matches marked, also one that lies partly outside the range. */
export function marked(
  text: string,
  pattern: RegExp | null,
  current: number | undefined,
  [from, to] = [0, text.length],
): ComponentChildren {
  if (!pattern) return text.slice(from, to);
  const start = Math.max(0, from - pattern.source.length);
  const parts: ComponentChildren[] = [];
  let done = from;
  for (const found of text.slice(start, to + pattern.source.length).matchAll(pattern)) {
    const at = start + found.index;
    const end = Math.min(to, at + found[0].length);
    if (end <= from || at >= to) continue;
    parts.push(
      text.slice(done, Math.max(at, done)),
      <mark aria-current={at === current || undefined}>{text.slice(Math.max(at, from), end)}</mark>,
    );
    done = end;
  }
  return [parts, text.slice(done, to)];
}
