import type { Heading } from "../trace/heading.tsx";
import type { PackedRows, Row } from "../../model/views/packed_rows.ts";
import { foldCase } from "../../model/search/fold.ts";
import { readComparison, readDuration, type Test } from "../../model/search/comparisons.ts";

export interface TimelineData {
  heading: Heading;
  rows: PackedRows;
}

export const KINDS = {
  all: "All spans",
  calls: "Model and tool calls",
  model: "Model calls",
  tool: "Tool calls",
  errors: "Errors",
} as const;

export interface Filter {
  text: string;
  kind: keyof typeof KINDS;
  /**
   * The text as it was typed: `2s` for at least that long, or a comparison such as `<5ms` or
   * `1s..5s`.
   */
  duration: string;
  /** One row of the time and cost table, such as `tool:run_sql`. */
  of: string;
}

export const NO_FILTER: Filter = { text: "", kind: "all", duration: "", of: "" };

/** A test of milliseconds, or undefined if the text is not a duration filter. */
export function readDurationFilter(typed: string): Test<number> | undefined {
  const text = typed.replace(/\s/g, "");
  return readComparison(/^[<>=]|\.\./.test(text) ? text : `>=${text}`, readDuration);
}

const IS_OF_KIND: Record<Filter["kind"], (row: Row) => boolean> = {
  all: () => true,
  calls: ({ type }) => type === "model" || type === "tool",
  model: ({ type }) => type === "model",
  tool: ({ type }) => type === "tool",
  errors: ({ status }) => status === "failed",
};

/** The rows with their parents and descendants. Every array is indexed like `rows`. */
export interface Tree {
  rows: readonly Row[];
  /** A top-level row has the parent -1. */
  parents: Int32Array;
  descendants: Int32Array;
  /** Failed spans below each row, so that folding never hides a failure. */
  failures: Int32Array;
}

export function linkRows(rows: readonly Row[]): Tree {
  const [parents, descendants, failures] = [0, 0, 0].map(() => new Int32Array(rows.length));
  const latestAtDepth: number[] = [];
  rows.forEach(({ depth }, index) => {
    parents[index] = latestAtDepth[depth - 1] ?? -1;
    latestAtDepth[depth] = index;
  });
  for (let index = rows.length - 1; index >= 0; index--) {
    if (parents[index] < 0) continue;
    descendants[parents[index]] += descendants[index] + 1;
    failures[parents[index]] += failures[index] + Number(rows[index].status === "failed");
  }
  return { rows, parents, descendants, failures };
}

/** The rows that pass the filter, or null when it lets all pass. */
export function matchRows(rows: readonly Row[], filter: Filter): Set<number> | null {
  const { kind, of } = filter;
  const words = foldCase(filter.text).split(/\s+/).filter(Boolean);
  const lasts = readDurationFilter(filter.duration);
  if (words.length === 0 && kind === "all" && !lasts && !of) return null;
  const hasWords = ({ id, name, note = "" }: Row): boolean => {
    const label = foldCase(`${name} ${note}`);
    return words.every((word) => label.includes(word) || word === id);
  };
  const matches = new Set<number>();
  rows.forEach((row, index) => {
    if (!IS_OF_KIND[kind](row)) return;
    if (lasts && (row.duration < 0 || !lasts(row.duration / 1e6))) return;
    if (of && (row.repeats || of !== `${row.type}:${row.subject ?? ""}`)) return;
    if (words.length === 0 || hasWords(row)) matches.add(index);
  });
  return matches;
}

/** The rows to show: the matches with their ancestors, without what lies under a folded row. */
export function visibleRows(
  { rows, parents, descendants }: Tree,
  matches: ReadonlySet<number> | null,
  folded: ReadonlySet<string>,
): number[] {
  const wanted = new Uint8Array(rows.length).fill(matches ? 0 : 1);
  for (const match of matches ?? []) {
    for (let index = match; index >= 0 && !wanted[index]; index = parents[index]) wanted[index] = 1;
  }
  const visible: number[] = [];
  for (let index = 0; index < rows.length; index++) {
    if (wanted[index]) visible.push(index);
    if (folded.has(rows[index].id)) index += descendants[index];
  }
  return visible;
}

/** The folds that remain once the row can be seen. */
export function unfoldTo(
  { rows, parents }: Tree,
  index: number,
  folded: ReadonlySet<string>,
): Set<string> {
  const remaining = new Set(folded);
  for (let at = parents[index]; at >= 0; at = parents[at]) remaining.delete(rows[at].id);
  return remaining;
}

/**
 * Folds every row that has children. A single root stays open, because one line alone would show
 * nothing.
 */
export function foldAll({ rows, descendants }: Tree): Set<string> {
  const from = descendants[0] === rows.length - 1 ? 1 : 0;
  return new Set(
    rows.filter((_, index) => index >= from && descendants[index]).map(({ id }) => id),
  );
}

/** Finds the next or previous candidate in the order shown, wrapping around at the ends. */
export function nextAmong(
  order: readonly number[],
  isCandidate: (index: number) => boolean,
  from: number,
  back: boolean,
): number | undefined {
  const walk = back ? order.toReversed() : order;
  return walk.slice(walk.indexOf(from) + 1).find(isCandidate) ?? walk.find(isCandidate);
}
