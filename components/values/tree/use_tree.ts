import { useMemo, useState } from "preact/hooks";
import { createTree, FIRST_ROWS, MAX_ROWS, type TreeNode, unfold, walk } from "./nodes.ts";
import { findMatches, type Match, reveal, searchPattern } from "./search.tsx";

export interface Tree {
  root: TreeNode;
  /** The rows that are not folded away. */
  rows: TreeNode[];
  hasMessages: boolean;
  /** Whether messages show as the JSON that they are. */
  raw: boolean;
  query: string;
  pattern: RegExp | null;
  matches: Match[];
  /** The index of the current match, and the row that shows it. */
  position: number;
  matchRow?: TreeNode;
  toggle(node: TreeNode): void;
  foldAll(): void;
  unfoldAll(): void;
  setRaw(raw: boolean): void;
  search(query: string): void;
  moveMatch(by: number): void;
}

/**
 * The state of a JSON tree's folds and search. Nodes are changed in place, because there may be
 * millions of them.
 */
export function useTree(value: unknown, firstRows: number = FIRST_ROWS): Tree {
  const root = useMemo(() => createTree(value, firstRows), [value]);
  const [folds, setFolds] = useState(0);
  const [raw, setRaw] = useState(false);
  const [{ query, moves }, setSearch] = useState({ query: "", moves: 0 });
  const pattern = useMemo(() => searchPattern(query), [query]);
  const matches = useMemo(() => pattern ? findMatches(root, pattern) : [], [root, pattern]);
  const position = (moves % matches.length + matches.length) % matches.length;
  const matchRow = useMemo(() => matches[position] && reveal(matches[position]), [matches, moves]);
  const rows = useMemo(() => walk(root, ({ open }) => open), [root, folds, matches, moves]);
  const refold = (): void => setFolds((count) => count + 1);

  return {
    root,
    rows,
    hasMessages: useMemo(() => rows.some(({ message }) => message), [rows]),
    raw,
    query,
    pattern,
    matches,
    position,
    matchRow,
    toggle(node): void {
      node.open = !node.open;
      if (node.open && node.children?.length === 1) unfold(node, 20);
      refold();
    },
    foldAll(): void {
      for (const node of walk(root, ({ children }) => children !== undefined)) node.open = false;
      refold();
    },
    unfoldAll(): void {
      unfold(root, MAX_ROWS, raw);
      refold();
    },
    setRaw(raw): void {
      for (const node of rows) if (node.message) node.open = false;
      if (raw) unfold(root, FIRST_ROWS * 4, true);
      setRaw(raw);
      refold();
    },
    search: (query) => setSearch({ query, moves: 0 }),
    moveMatch: (by) => setSearch(({ query, moves }) => ({ query, moves: moves + by })),
  };
}
