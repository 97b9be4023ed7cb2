import { readMessage } from "../messages/messages.ts";
import { asRecord, isRecord, type JsonRecord, parseIfJson, stringifyJson } from "../text/json.ts";
import type { Path } from "../text/path.ts";
import { alignLists } from "./diff_lists.ts";
import {
  type Cut,
  cutOf,
  cutText,
  cutWithin,
  holeIn,
  isBlank,
  isCutOffJson,
  isKeysMark,
  itemAt,
  lostKeys,
  trueIndex,
  trueSize,
} from "../text/shortening.ts";
import { listMark } from "../text/list_mark.ts";

/**
 * The path of a removed item has its old index, and any other path the new one. In a list that may
 * have lost an unknown number of its oldest items, indexes count from the end and are negative.
 */
export type Change =
  | { kind: "added"; path: Path; after: unknown }
  | { kind: "removed"; path: Path; before: unknown }
  | { kind: "changed"; path: Path; before: unknown; after: unknown };

/** A place where shortening kept two values from being compared. */
export interface Gap {
  path: Path;
  of: "items" | "text" | "keys" | "value";
}

export interface Diff {
  changes: Change[];
  /** A value was shortened, so there may be more changes, even when none is listed. */
  partial: boolean;
  /** The places that are known to be cut. Not every cut leaves a sign. */
  gaps: Gap[];
}

/** Which of the two values the sender shortened. */
export interface DiffOptions {
  beforeShortened?: boolean;
  afterShortened?: boolean;
}

/** How the two values at a place were cut. */
type Cuts = readonly [before: Cut, after: Cut];

/** Below this depth values are compared whole, which bounds the recursion and the work. */
const MAX_DEPTH = 32;
/**
 * The sender shortens its longest lists first, so a list that is this many times smaller than
 * another is whole.
 */
const UNTOUCHED_RATIO = 4;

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
  const gaps: Gap[] = [];
  const cuts = [
    cutOf(before, options.beforeShortened),
    cutOf(after, options.afterShortened),
  ] as const;
  const largest = [before, after].map((value, side) =>
    cuts[side] === "unmarked" ? largestList(value) : 0
  );

  function compare(before: unknown, after: unknown, path: Path, cuts: Cuts): void {
    const gap = gapBetween(before, after, cuts, path.length === 0);
    if (gap) return void gaps.push({ path, of: gap });
    if (before === after) return;
    if (path.length >= MAX_DEPTH) {
      if (stringifyJson(before) === stringifyJson(after)) return;
    } else if (isRecord(before) && isRecord(after)) {
      return compareRecords(before, after, path, cuts);
    } else if (Array.isArray(before) && Array.isArray(after)) {
      const hasHole = holeIn(before, cuts[0]) ?? holeIn(after, cuts[1]);
      return (hasHole ? compareByIndex : compareLists)(before, after, path, cuts);
    } else if (compareEmbedded(before, after, path)) return;
    changes.push({ kind: "changed", path, before, after });
  }

  /** Tools return their JSON as text, and the field that differs is easy to miss in that. */
  function compareEmbedded(before: unknown, after: unknown, path: Path): boolean {
    if (typeof before !== "string" || typeof after !== "string") return false;
    const [old, next] = [parseIfJson(before), parseIfJson(after)];
    if (typeof old === "string" || typeof next === "string") return false;
    const found = changes.length;
    compare(old, next, path, ["none", "none"]);
    // Texts that differ only in how they are written still differ.
    return changes.length > found;
  }

  function compareRecords(before: JsonRecord, after: JsonRecord, path: Path, cuts: Cuts): void {
    const [beforeLost, afterLost] = [lostKeys(before, cuts[0]), lostKeys(after, cuts[1])];
    if (beforeLost || afterLost) gaps.push({ path, of: "keys" });
    for (const [key, value] of Object.entries(after)) {
      if (isKeysMark(key, value, cuts[1])) continue;
      if (Object.hasOwn(before, key)) compare(before[key], value, [...path, key], cuts);
      else if (!beforeLost) changes.push({ kind: "added", path: [...path, key], after: value });
    }
    for (const [key, value] of afterLost ? [] : Object.entries(before)) {
      if (Object.hasOwn(after, key) || isKeysMark(key, value, cuts[0])) continue;
      changes.push({ kind: "removed", path: [...path, key], before: value });
    }
  }

  /**
   * Compares lists in which a mark replaces some items. The indexes are known, but not how items
   * moved within the hidden part.
   */
  function compareByIndex(before: unknown[], after: unknown[], path: Path, cuts: Cuts): void {
    gaps.push({ path, of: "items" });
    if (cuts.includes("unmarked")) return;
    const [oldSize, newSize] = [trueSize(before, cuts[0]).size, trueSize(after, cuts[1]).size];
    for (const [index, item] of itemsFrom(after, 0, cuts[1])) {
      const old = index < oldSize ? itemAt(before, index, cuts[0]) : undefined;
      const isKept = itemAt(after, index, cuts[1]) !== undefined;
      if (old !== undefined && isKept) compare(old, item, [...path, index], cuts);
    }
    for (const [index, item] of itemsFrom(before, newSize, cuts[0])) {
      changes.push({ kind: "removed", path: [...path, index], before: item });
    }
    for (const [index, item] of itemsFrom(after, oldSize, cuts[1])) {
      changes.push({ kind: "added", path: [...path, index], after: item });
    }
  }

  function compareLists(before: unknown[], after: unknown[], path: Path, cuts: Cuts): void {
    const inner = [cutWithin(before, cuts[0]), cutWithin(after, cuts[1])] as const;
    // A system prompt that was recorded separately comes first even if the oldest messages were
    // cut.
    const apart = Number(cuts.includes("unmarked") && [before, after].every(startsWithSystem));
    if (apart) compare(before[0], after[0], [...path, 0], inner);
    const { runs, byId } = alignLists(before.slice(apart), after.slice(apart));
    const [first] = runs;
    const wasTrimmed = (side: 0 | 1, short: unknown[], lacking: unknown[]): boolean =>
      cuts[side] === "unmarked" && mayHaveLost(short, lacking, largest[side]);
    const older = wasTrimmed(1, after, before.slice(apart, apart + first.removed))
      ? first.removed
      : 0;
    // Without an item in common, nothing shows that the first items of the new list are old.
    const unseen = first.kept > 0 && wasTrimmed(0, before, after.slice(apart, apart + first.added))
      ? first.added
      : 0;
    if (older + unseen > 0) gaps.push({ path, of: "items" });
    first.removed -= older;
    first.added -= unseen;

    let [from, to] = [apart + older, apart + unseen];
    const oldPath = (): Path => [...path, trueIndex(before, from, cuts[0])];
    const newPath = (): Path => [...path, trueIndex(after, to, cuts[1])];
    for (const { removed, added, kept } of runs) {
      const edited = byId ? 0 : Math.min(removed, added);
      for (let i = 0; i < edited; i++, from++, to++) {
        compare(before[from], after[to], newPath(), inner);
      }
      for (let i = edited; i < removed; i++, from++) {
        changes.push({ kind: "removed", path: oldPath(), before: before[from] });
      }
      for (let i = edited; i < added; i++, to++) {
        changes.push({ kind: "added", path: newPath(), after: after[to] });
      }
      for (let i = 0; i < kept; i++, from++, to++) {
        if (byId) compare(before[from], after[to], newPath(), inner);
      }
    }
  }

  compare(before, after, [], cuts);
  return { changes, partial: cuts.some((cut) => cut !== "none"), gaps };
}

/** What the sender cut from two values, if they may have been equal before that. */
function gapBetween(before: unknown, after: unknown, cuts: Cuts, isAll: boolean): Gap["of"] | null {
  if (cuts[0] === "none" && cuts[1] === "none") return null;
  const values = [before, after];
  if (values.some((value, side) => isBlank(value, cuts[side]))) return "value";
  const [a, b] = values.map((value, side) =>
    typeof value === "string" ? cutText(value, cuts[side], isAll) : null
  );
  if (!a && !b) return null;
  if (typeof before !== "string" || typeof after !== "string") {
    // The text may be what is left of the other value's JSON.
    return /^\s*[[{]/.test((a ?? b)!.head) ? "value" : null;
  }
  const whole = (text: string) => ({ head: text, tail: text, length: text.length });
  const [x, y] = [a ?? whole(before), b ?? whole(after)];
  const fits = (x.length === null || y.length === null || x.length === y.length) &&
    (x.length ?? Infinity) >= y.head.length && (y.length ?? Infinity) >= x.head.length &&
    (x.head.startsWith(y.head) || y.head.startsWith(x.head)) &&
    (x.tail.endsWith(y.tail) || y.tail.endsWith(x.tail));
  // JSON that was cut off is read as one message, and the other side may be a real one.
  const isBlob = isCutOffJson(before, cuts[0]) !== isCutOffJson(after, cuts[1]) &&
    before[0] !== after[0];
  return fits || isBlob ? "text" : null;
}

/** The items of a list from an index on, by their indexes. A mark stands for those left out. */
function itemsFrom(list: unknown[], start: number, cut: Cut): [number, unknown][] {
  const hole = holeIn(list, cut);
  return list.flatMap((item, position): [number, unknown][] => {
    const index = trueIndex(list, position, cut);
    if (position !== hole?.position) return index >= start ? [[index, item]] : [];
    const [from, end] = [Math.max(index, start), index + hole.count];
    return from < end ? [[from, listMark(end - from)]] : [];
  });
}

function startsWithSystem([first]: unknown[]): boolean {
  return readMessage(first)?.role === "system";
}

/**
 * The size of the largest list in a value. The last item is not counted, because shortening always
 * keeps it.
 */
function largestList(value: unknown): number {
  return Object.values(asRecord(value)).reduce<number>(
    (most, field) =>
      Array.isArray(field) ? Math.max(most, stringifyJson(field.slice(0, -1)).length) : most,
    0,
  );
}

/** Whether shortening, and not the program, may be why a list lacks some older items. */
function mayHaveLost(short: unknown[], lacking: unknown[], largest: number): boolean {
  if (lacking.length === 0 || short.length === 0) return false;
  if (readMessage(lacking[0])) return true;
  return (stringifyJson(lacking).length + stringifyJson(short).length) * UNTOUCHED_RATIO >= largest;
}
