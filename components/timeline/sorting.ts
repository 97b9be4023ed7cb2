import { totalTokens } from "../../model/trace/spend.ts";
import type { Row } from "../../model/views/packed_rows.ts";

export const SORTS = {
  tree: "As a tree",
  duration: "Slowest first",
  cost: "Costliest first",
  tokens: "Most tokens first",
} as const;

export type Sort = keyof typeof SORTS;

const AMOUNTS: Record<Exclude<Sort, "tree">, (row: Row) => number | null | undefined> = {
  duration: ({ duration }) => duration,
  cost: ({ spend }) => spend?.cost,
  tokens: ({ spend }) => spend && totalTokens(spend),
};

/** The matches without their ancestors, the largest first. Those without an amount come last. */
export function sortedRows(
  rows: readonly Row[],
  matches: ReadonlySet<number> | null,
  sort: Exclude<Sort, "tree">,
): number[] {
  // A model call of unknown cost may be the costliest, so it sorts before the spans that are not
  // model calls.
  const amounts = rows.map((row) => AMOUNTS[sort](row) ?? (row.spend ? -1 : -2));
  return Array.from(matches ?? rows.keys()).sort((a, b) => amounts[b] - amounts[a]);
}
