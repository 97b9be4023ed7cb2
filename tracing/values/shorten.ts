import { Buffer } from "node:buffer";
import { countOf, ELLIPSIS, LeftOut, leftOutMark } from "./marks.ts";
import {
  countSystemMessages,
  isConversation,
  KeyNumbering,
  RawText,
  setMember,
  SharedTree,
  type Tree,
  type TreeObject,
} from "./tree.ts";

/** Items are dropped before strings get shorter than this, so ids and roles stay whole. */
export const MIN_STRING_LENGTH = 128;
/**
 * This much beyond a cut is masked too, so that a secret across the cut is found. It fits a private
 * key.
 */
const MASK_MARGIN = 8192;
/** The longest mark, in bytes. */
const MARK_BYTES = leftOutMark(2 ** 32, "characters").length + 4;
/**
 * Lists and objects are cut together down to this many members. Below that, lists are cut first.
 */
const FEW_KEYS = 32;
/** This many of a conversation's latest messages are kept as long as its system prompt. */
const LATEST_MESSAGES = 2;
const PROMPT_KEY = /^(?:system(?:_?(?:prompt|instructions?))?|instructions)$/i;
const DATA_URL_HEADER = /^data:[\w/+.-]{1,100};base64,/;

/** How much of each part of a value is kept. Whatever is within its cap stays whole. */
interface Caps {
  /** The length of a string. */
  string: number;
  /** The length of a string in a system prompt or the latest messages, if that is more. */
  prompt: number;
  members: number;
  keys: number;
  depth: number;
}

/** Whether a text has at most `limit` bytes of UTF-8. */
export function fitsIn(text: string, limit: number): boolean {
  return text.length * 3 <= limit || (text.length <= limit && Buffer.byteLength(text) <= limit);
}

/** Fits a value into `limit` bytes of valid JSON. */
export function shortenJson(tree: Tree, limit: number): string {
  return fit(
    limit,
    (budget) => JSON.stringify(cut(tree, chooseCaps(tree, budget, limit), 0, false)),
  );
}

/** Fits plain text into `limit` bytes. */
export function shortenText(text: string | RawText, limit: number): string {
  return fit(limit, (budget) => cutString(text, budget));
}

/** Sizes are estimated in characters, so the budget shrinks until the bytes fit as well. */
function fit(limit: number, write: (budget: number) => string): string {
  for (let budget = Math.floor(limit), tries = 0;; tries++) {
    const text = write(budget);
    const bytes = Buffer.byteLength(text);
    if (bytes <= limit) return text;
    budget = Math.floor(Math.min(budget, text.length) * limit / bytes * (1 - tries / 50));
    if (budget <= 0) return JSON.stringify(ELLIPSIS);
  }
}

/** Lowers one cap after another, each by as little as is needed to fit the budget. */
function chooseCaps(tree: Tree, budget: number, limit: number): Caps {
  const fits = (caps: Caps): boolean => estimate(tree, caps, budget, 0, false) <= budget;
  const atLeastMin = (length: number): number => Math.max(MIN_STRING_LENGTH, Math.floor(length));
  const caps: Caps = {
    string: limit,
    prompt: atLeastMin(budget / 4),
    members: limit,
    keys: limit,
    depth: limit,
  };
  /**
   * Sets a cap to the largest value that fits. If not even `least` fits, it sets that and returns
   * false.
   */
  const lower = (cap: keyof Caps, least: number): boolean => {
    let [low, high] = [least, Math.floor(caps[cap]) + 1];
    caps[cap] = least;
    if (!fits(caps)) return false;
    while (high - low > Math.max(1, low / 200)) {
      const middle = Math.max(low + 1, Math.floor(Math.sqrt(low * high)));
      if (fits({ ...caps, [cap]: middle })) low = middle;
      else high = middle;
    }
    caps[cap] = low;
    return true;
  };

  if (lower("string", MIN_STRING_LENGTH)) return caps;
  // Items must go whatever the strings lose, so those that stay may as well be readable.
  caps.string = atLeastMin(budget / 128);
  void (lower("members", 1 + LATEST_MESSAGES) || lower("prompt", MIN_STRING_LENGTH) ||
    lower("string", MARK_BYTES) || lower("prompt", MARK_BYTES) || lower("members", 2) ||
    lower("keys", 4) || lower("depth", 1) || lower("keys", 0) || lower("depth", 0));
  return caps;
}

/** About the size of `cut`'s result as JSON. It stops counting once it is past `budget`. */
function estimate(
  tree: Tree,
  caps: Caps,
  budget: number,
  depth: number,
  isPrompt: boolean,
): number {
  if (tree instanceof SharedTree) return estimate(tree.tree, caps, budget, depth, isPrompt);
  if (typeof tree === "string" || tree instanceof RawText) {
    const text = typeof tree === "string" ? tree : tree.text;
    const cap = stringCap(caps, isPrompt);
    if (text.length <= cap) return text.length + 2;
    const header = DATA_URL_HEADER.exec(text)?.[0];
    return 2 + (header ? header.length + MARK_BYTES : cap);
  }
  if (typeof tree !== "object" || tree === null) return String(tree).length;
  if (tree instanceof LeftOut) return MARK_BYTES;
  if (depth >= caps.depth) return 5;
  let size = 1;
  const count = (member: Tree, isPrompt: boolean, key?: string): boolean => {
    size += 1 + (key === undefined ? 0 : Math.min(key.length, caps.string) + 3);
    size += estimate(member, caps, budget - size, depth + 1, isPrompt);
    return size <= budget;
  };
  visitKept(tree, caps, isPrompt, count);
  return Math.max(size, 2);
}

function cut(tree: Tree, caps: Caps, depth: number, isPrompt: boolean): Tree {
  if (tree instanceof SharedTree) return cut(tree.tree, caps, depth, isPrompt);
  if (typeof tree === "string" || tree instanceof RawText) {
    return cutString(tree, stringCap(caps, isPrompt));
  }
  if (typeof tree !== "object" || tree === null || tree instanceof LeftOut) return tree;
  if (depth >= caps.depth) return ELLIPSIS;
  const copy: Tree[] | TreeObject = Array.isArray(tree) ? [] : {};
  let numbering: KeyNumbering | undefined;
  visitKept(tree, caps, isPrompt, (member, isPrompt, key = "") => {
    const kept = cut(member, caps, depth + 1, isPrompt);
    if (key.length > caps.string) {
      key = (numbering ??= new KeyNumbering()).distinct(cutString(key, caps.string));
    }
    if (Array.isArray(copy)) copy.push(kept);
    else setMember(copy, key, kept);
    return true;
  });
  return copy;
}

function stringCap(caps: Caps, isPrompt: boolean): number {
  return isPrompt ? Math.max(caps.prompt, caps.string) : caps.string;
}

/** Returns whether to go on. */
type Visit = (member: Tree, isPrompt: boolean, key?: string) => boolean;

/** Visits in order the members that stay, and the mark for those that go. */
function visitKept(group: Tree[] | TreeObject, caps: Caps, isPrompt: boolean, visit: Visit): void {
  if (Array.isArray(group)) visitItems(group, caps.members, isPrompt, visit);
  else visitFields(group, Math.min(caps.keys, Math.max(caps.members, FEW_KEYS)), isPrompt, visit);
}

function visitItems(items: Tree[], cap: number, isPrompt: boolean, visit: Visit): void {
  const systemCount = countSystemMessages(items);
  const firstLatest = isConversation(items) ? items.length - LATEST_MESSAGES : Infinity;
  const gapStart = Math.max(1, systemCount);
  const gapEnd = items.length - (cap - 1);
  for (let i = 0; i < items.length; i++) {
    if (i === gapStart && gapEnd > gapStart) {
      // The mark of an earlier cut would be at this position, so its count is added.
      if (!visit(new LeftOut(gapEnd - gapStart - 1 + countOf(items[i])), false)) return;
      i = gapEnd - 1;
    } else if (!visit(items[i], isPrompt || i < systemCount || i >= firstLatest)) return;
  }
}

/** Listing a wide object's keys is slow, and choosing caps visits each object many times. */
const wideKeys = new WeakMap<TreeObject, string[]>();

function visitFields(object: TreeObject, cap: number, isPrompt: boolean, visit: Visit): void {
  const keys = wideKeys.get(object) ?? Object.keys(object);
  if (keys.length > FEW_KEYS) wideKeys.set(object, keys);
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    if (i >= cap) {
      const count = keys.length - i - 1 + countOf(object[ELLIPSIS]);
      return void visit(new LeftOut(count, "keys"), false, ELLIPSIS);
    }
    if (!visit(object[key], isPrompt || PROMPT_KEY.test(key), key)) return;
  }
}

/** Cuts the middle out of a string, so that it has at most `cap` characters with its mark. */
function cutString(string: string | RawText, cap: number): string {
  const half = Math.max(0, Math.floor((cap - MARK_BYTES) / 2));
  if (typeof string === "string") {
    return string.length <= cap ? string : joinEnds(string, string, half, half, string.length);
  }
  const { length } = string.text;
  const reach = half + MASK_MARGIN;
  if (length <= 2 * reach) return cutString(string.masked(), cap);
  const [head, tail] = [string.masked(0, reach), string.masked(-reach)];
  // Masking may shorten an end, and the margin must still be cut from what is left.
  const kept = (end: string): number => Math.max(0, Math.min(half, end.length - MASK_MARGIN));
  const maskedLength = length - 2 * reach + head.length + tail.length;
  return joinEnds(head, tail, kept(head), kept(tail), maskedLength);
}

function joinEnds(head: string, tail: string, first: number, last: number, length: number): string {
  // The ends of an encoded file tell nothing, and would crowd out the text around it.
  const header = DATA_URL_HEADER.exec(head)?.[0];
  const start = header ?? head.slice(0, first).replace(/[\ud800-\udbff]$/, "");
  const end = header ? "" : tail.slice(tail.length - last).replace(/^[\udc00-\udfff]/, "");
  return start + leftOutMark(length - start.length - end.length, "characters") + end;
}
