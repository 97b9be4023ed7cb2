import { diffArrays } from "diff";
import { asRecord, isRecord, type JsonRecord, stringifyJson } from "./json.ts";
import { readMessage } from "./messages.ts";
import type { Path } from "./path.ts";

/** The path of a removed item has its old index, and any other path the new one. */
export type Change =
  | { kind: "added"; path: Path; after: unknown }
  | { kind: "removed"; path: Path; before: unknown }
  | { kind: "changed"; path: Path; before: unknown; after: unknown };

export interface Diff {
  changes: Change[];
  /** The oldest items of these lists are in one record only, because the other was shortened. */
  dropped: { path: Path; count: number }[];
}

/** Which of the two values the sender shortened. */
export interface DiffOptions {
  beforeShortened?: boolean;
  afterShortened?: boolean;
}

/** Below this depth values are compared whole, which bounds the recursion and the work. */
const MAX_DEPTH = 32;
/** Lists that differ by more items than this are compared by position. */
const MAX_EDITS = 1000;

/**
 * What turns one parsed JSON value into another. List items are matched by their `id`, else by
 * their content, so an insertion is one change.
 *
 * @example
 * diffJson({ todo: ["a"] }, { todo: ["a", "b"] }).changes;
 * // [{ kind: "added", path: ["todo", 1], after: "b" }]
 */
export function diffJson(before: unknown, after: unknown, options: DiffOptions = {}): Diff {
  const diff: Diff = { changes: [], dropped: [] };

  function compare(before: unknown, after: unknown, path: Path, owners?: JsonRecord[]): void {
    if (before === after) return;
    if (path.length < MAX_DEPTH) {
      if (isRecord(before) && isRecord(after)) return compareRecords(before, after, path);
      if (Array.isArray(before) && Array.isArray(after)) {
        return compareLists(before, after, path, owners);
      }
    } else if (stringifyJson(before) === stringifyJson(after)) return;
    diff.changes.push({ kind: "changed", path, before, after });
  }

  function compareRecords(before: JsonRecord, after: JsonRecord, path: Path): void {
    for (const key of Object.keys(after)) {
      const at = [...path, key];
      if (Object.hasOwn(before, key)) compare(before[key], after[key], at, [before, after]);
      else diff.changes.push({ kind: "added", path: at, after: after[key] });
    }
    for (const key of Object.keys(before)) {
      if (Object.hasOwn(after, key)) continue;
      diff.changes.push({ kind: "removed", path: [...path, key], before: before[key] });
    }
  }

  function compareLists(before: unknown[], after: unknown[], path: Path, owners?: unknown[]): void {
    const byId = hasIds(before) && hasIds(after);
    const identify = byId ? idOf : (item: unknown): unknown => stringifyJson(item);
    const runs = align(before.map(identify), after.map(identify));
    let [from, to] = [0, 0];
    runs.forEach(({ removed, added, kept }, index) => {
      if (index === 0) {
        const lostFromAfter = options.afterShortened &&
          wasTrimmed(before, removed, after, owners?.[1]);
        // Without an item in common, nothing shows that the first of the new list are old.
        const lostFromBefore = options.beforeShortened && kept > 0 &&
          wasTrimmed(after, added, before, owners?.[0]);
        if (lostFromAfter) [from, removed] = [removed, 0];
        if (lostFromBefore) [to, added] = [added, 0];
        if (from + to > 0) diff.dropped.push({ path, count: from + to });
      }
      const edited = byId ? 0 : Math.min(removed, added);
      for (let i = 0; i < edited; i++) compare(before[from++], after[to], [...path, to++]);
      for (let i = edited; i < removed; i++) {
        diff.changes.push({ kind: "removed", path: [...path, from], before: before[from++] });
      }
      for (let i = edited; i < added; i++) {
        diff.changes.push({ kind: "added", path: [...path, to], after: after[to++] });
      }
      for (let i = 0; i < kept; i++, from++, to++) {
        if (byId) compare(before[from], after[to], [...path, to]);
      }
    });
  }

  compare(before, after, []);
  return diff;
}

function idOf(item: unknown): unknown {
  return asRecord(item).id;
}

function hasIds(items: unknown[]): boolean {
  const ids = new Set(items.map(idOf));
  return ids.size === items.length &&
    ids.values().every((id) => ["string", "number", "bigint"].includes(typeof id));
}

/** So many items differ, and then so many are the same. */
interface Run {
  removed: number;
  added: number;
  kept: number;
}

function align(before: unknown[], after: unknown[]): Run[] {
  // A list that gains items at its end and loses its oldest is the usual case, at any size.
  const first = before.indexOf(after[0]);
  if (first >= 0 && before.every((key, index) => index < first || key === after[index - first])) {
    const kept = before.length - first;
    return [{ removed: first, added: 0, kept }, {
      removed: 0,
      added: after.length - kept,
      kept: 0,
    }];
  }
  const edits = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!edits) return alignByPosition(before, after);
  const runs = [{ removed: 0, added: 0, kept: 0 }];
  for (const { added, removed, count } of edits) {
    if (runs.at(-1)!.kept > 0) runs.push({ removed: 0, added: 0, kept: 0 });
    runs.at(-1)![added ? "added" : removed ? "removed" : "kept"] += count;
  }
  return runs;
}

function alignByPosition(before: unknown[], after: unknown[]): Run[] {
  const runs = [{ removed: 0, added: 0, kept: 0 }];
  for (let i = 0; i < Math.max(before.length, after.length); i++) {
    const same = before[i] === after[i];
    if (!same && runs.at(-1)!.kept > 0) runs.push({ removed: 0, added: 0, kept: 0 });
    const run = runs.at(-1)!;
    if (same) run.kept++;
    if (!same && i < before.length) run.removed++;
    if (!same && i < after.length) run.added++;
  }
  return runs;
}

/**
 * Whether shortening can explain that `short` lacks the first `count` items of `whole`. It never
 * empties a list, and takes from the largest, so a small list beside a long one really lost them.
 */
function wasTrimmed(whole: unknown[], count: number, short: unknown[], owner: unknown): boolean {
  if (count === 0 || short.length === 0) return false;
  if (readMessage(whole[0])) return true;
  const size = stringifyJson(whole.slice(0, count)).length + stringifyJson(short).length;
  return Object.values(asRecord(owner)).every((other) =>
    !Array.isArray(other) || other.length < 2 || stringifyJson(other).length <= size
  );
}
