import { alignLists } from "./diff_lists.ts";
import { Shortening } from "./diff_shortening.ts";
import { isRecord, type JsonRecord, parseIfJson, stringifyJson } from "../text/json.ts";
import type { Path } from "../text/path.ts";

/** The path of a removed item has its old index, and any other path the new one. */
export type Change =
  | { kind: "added"; path: Path; after: unknown }
  | { kind: "removed"; path: Path; before: unknown }
  | { kind: "changed"; path: Path; before: unknown; after: unknown };

export interface Diff {
  changes: Change[];
  /**
   * What is in one value only because the other was shortened: the `count` oldest items of a list
   * or, with a count of 0, the end of a text or an object.
   */
  dropped: { path: Path; count: number }[];
}

/** Which of the two values the sender shortened. */
export interface DiffOptions {
  beforeShortened?: boolean;
  afterShortened?: boolean;
}

/** Below this depth values are compared whole, which bounds the recursion and the work. */
const MAX_DEPTH = 32;

/**
 * What turns one parsed JSON value into another. List items are matched by their `id`, else by
 * their content, so an insertion is one change. Texts that hold JSON are compared as JSON.
 *
 * @example
 * diffJson({ todo: ["a"] }, { todo: ["a", "b"] }).changes;
 * // [{ kind: "added", path: ["todo", 1], after: "b" }]
 */
export function diffJson(before: unknown, after: unknown, options: DiffOptions = {}): Diff {
  const changes: Change[] = [];
  const dropped: Diff["dropped"] = [];
  const inBefore = options.beforeShortened ? new Shortening(before) : undefined;
  const inAfter = options.afterShortened ? new Shortening(after) : undefined;

  function compare(before: unknown, after: unknown, path: Path): void {
    if (before === after) return;
    if (path.length >= MAX_DEPTH) {
      if (stringifyJson(before) === stringifyJson(after)) return;
    } else if (isRecord(before) && isRecord(after)) return compareRecords(before, after, path);
    else if (Array.isArray(before) && Array.isArray(after)) {
      return compareLists(before, after, path);
    } else if (compareEmbedded(before, after, path)) return;
    if (inAfter?.cutValue(before, after) || inBefore?.cutValue(after, before)) {
      dropped.push({ path, count: 0 });
    } else changes.push({ kind: "changed", path, before, after });
  }

  /** Tools return their JSON as text, and the field that differs is easy to miss in that. */
  function compareEmbedded(before: unknown, after: unknown, path: Path): boolean {
    if (typeof before !== "string" || typeof after !== "string") return false;
    const [old, next] = [parseIfJson(before), parseIfJson(after)];
    if (typeof old === "string" || typeof next === "string") return false;
    const found = changes.length;
    compare(old, next, path);
    // Texts that differ only in how they are written still differ.
    return changes.length > found;
  }

  function compareRecords(before: JsonRecord, after: JsonRecord, path: Path): void {
    const [beforeCut, afterCut] = [inBefore?.cutKeys(before), inAfter?.cutKeys(after)];
    if (beforeCut || afterCut) dropped.push({ path, count: 0 });
    for (const key of Object.keys(after)) {
      if (Object.hasOwn(before, key)) compare(before[key], after[key], [...path, key]);
      else if (!beforeCut && key !== afterCut) {
        changes.push({ kind: "added", path: [...path, key], after: after[key] });
      }
    }
    for (const key of Object.keys(before)) {
      if (Object.hasOwn(after, key) || afterCut || key === beforeCut) continue;
      changes.push({ kind: "removed", path: [...path, key], before: before[key] });
    }
  }

  function compareLists(before: unknown[], after: unknown[], path: Path): void {
    const { runs, byId } = alignLists(before, after);
    const [first] = runs;
    let from = inAfter?.trimmed(before, first.removed, after) ? first.removed : 0;
    // Without an item in common, nothing shows that the first items of the new list are old.
    let to = first.kept > 0 && inBefore?.trimmed(after, first.added, before) ? first.added : 0;
    if (from + to > 0) dropped.push({ path, count: from + to });
    first.removed -= from;
    first.added -= to;

    for (const { removed, added, kept } of runs) {
      const edited = byId ? 0 : Math.min(removed, added);
      for (let i = 0; i < edited; i++, from++, to++) {
        compare(before[from], after[to], [...path, to]);
      }
      for (let i = edited; i < removed; i++, from++) {
        changes.push({ kind: "removed", path: [...path, from], before: before[from] });
      }
      for (let i = edited; i < added; i++, to++) {
        changes.push({ kind: "added", path: [...path, to], after: after[to] });
      }
      for (let i = 0; i < kept; i++, from++, to++) {
        if (byId) compare(before[from], after[to], [...path, to]);
      }
    }
  }

  compare(before, after, []);
  return { changes, dropped };
}
