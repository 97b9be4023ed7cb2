// Reads what a sender left out of a value that it shortened. docs/values.md describes the marks.
import { isRecord, type JsonRecord, stringifyJson } from "./json.ts";
import { itemsLeftOut } from "./list_mark.ts";

/**
 * How a value was shortened. In a `marked` value, a mark at each cut says how much was left out. In
 * an `unmarked` one, any list may have lost its oldest items, and nothing says how many.
 */
export type Cut = "none" | "marked" | "unmarked";

const ELLIPSIS = "…";
const ANY_MARK = /…\[\d+ (?:characters|items|keys) left out\]…/;
const TEXT_MARK = /…\[(\d+) characters left out\]…/;
const KEYS_MARK = /^…\[(\d+) keys left out\]…$/;

export function cutOf(value: unknown, shortened = false): Cut {
  if (!shortened) return "none";
  return ANY_MARK.test(stringifyJson(value)) ? "marked" : "unmarked";
}

/**
 * How the members of a container were cut. A sender that leaves no marks shortens an item of a list
 * only after it has dropped all the others.
 */
export function cutWithin(container: unknown, cut: Cut): Cut {
  return cut === "unmarked" && Array.isArray(container) && container.length > 1 ? "none" : cut;
}

type Hole = { position: number; count: number };

const holes = new WeakMap<readonly unknown[], Hole | null>();

/**
 * Returns the position of a list's mark and the number of items that it replaces, if there is one.
 */
export function holeIn(list: readonly unknown[], cut: Cut): Hole | null {
  if (cut !== "marked") return null;
  if (!holes.has(list)) {
    const position = list.findIndex((item) => itemsLeftOut(item) !== null);
    holes.set(list, position < 0 ? null : { position, count: itemsLeftOut(list[position])! });
  }
  return holes.get(list)!;
}

/**
 * The index that an item had before its list was cut. Where that is unknown it counts from the
 * end, so the last item is -1. A mark has the index of the first item that it stands for.
 */
export function trueIndex(list: readonly unknown[], position: number, cut: Cut): number {
  if (cut === "unmarked") return position - list.length;
  const hole = holeIn(list, cut);
  return hole && position > hole.position ? position + hole.count - 1 : position;
}

/** The item that had an index before its list was cut, or `undefined` when it was left out. */
export function itemAt(list: readonly unknown[], index: number, cut: Cut): unknown {
  const hole = holeIn(list, cut);
  if (!hole || index < hole.position) return list.at(index);
  return index < hole.position + hole.count ? undefined : list[index - hole.count + 1];
}

/** Whether a member of an object is the mark for the keys that it lost. */
export function isKeysMark(key: string, value: unknown, cut: Cut): boolean {
  return cut !== "none" && key === ELLIPSIS && typeof value === "string" &&
    (value === ELLIPSIS || KEYS_MARK.test(value));
}

export function lostKeys(record: JsonRecord, cut: Cut): boolean {
  return isKeysMark(ELLIPSIS, record[ELLIPSIS], cut);
}

/** Whether nothing of a value was kept. */
export function isBlank(value: unknown, cut: Cut): boolean {
  return cut !== "none" && value === ELLIPSIS;
}

/** What is left of a shortened text. `length` is the original length, if the mark gives it. */
export interface CutText {
  head: string;
  tail: string;
  length: number | null;
}

/** Whether a value is JSON that was cut off. It no longer parses, so it is still a string. */
export function isCutOffJson(value: unknown, cut: Cut): boolean {
  return cut === "unmarked" && typeof value === "string" && /^(?:\{\s*"|\[\s*[[{"])/.test(value) &&
    !/[\]}]\s*$/.test(value);
}

/**
 * Returns what is left of a text, or null if it was not cut. `isWholeValue` says that the text is
 * the entire shortened value, and so was cut even if it shows no sign of that.
 */
export function cutText(text: string, cut: Cut, isWholeValue = false): CutText | null {
  const mark = cut === "marked" && TEXT_MARK.exec(text);
  if (mark) {
    const [head, tail] = [text.slice(0, mark.index), text.slice(mark.index + mark[0].length)];
    return { head, tail, length: head.length + Number(mark[1]) + tail.length };
  }
  if (cut !== "unmarked") return null;
  if (text.endsWith(ELLIPSIS)) return { head: text.slice(0, -1), tail: "", length: null };
  return isWholeValue || isCutOffJson(text, cut) ? { head: text, tail: "", length: null } : null;
}

/** How many characters, items or keys a value had. A size that is not exact is a lower bound. */
export function trueSize(
  value: unknown,
  cut: Cut,
  isWholeValue = false,
): { size: number; isExact: boolean } {
  if (typeof value === "string") {
    const left = cutText(value, cut, isWholeValue);
    if (!left) return { size: value.length, isExact: true };
    return { size: left.length ?? left.head.length, isExact: left.length !== null };
  }
  if (!isRecord(value)) {
    const list = value as unknown[];
    const size = list.length + (holeIn(list, cut)?.count ?? 1) - 1;
    return { size, isExact: cut !== "unmarked" || size === 0 };
  }
  const size = Object.keys(value).length;
  if (!lostKeys(value, cut)) return { size, isExact: true };
  const count = KEYS_MARK.exec(`${value[ELLIPSIS]}`)?.[1];
  return { size: size - 1 + Number(count ?? 1), isExact: count !== undefined };
}
