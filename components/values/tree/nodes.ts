import { isEmbeddedImage, rangesAtImages } from "../../../model/text/embedded_images.ts";
import { isRecord, type JsonRecord } from "../../../model/text/json.ts";
import { type Message, readMessages } from "../../../model/messages/messages.ts";
import { splitText } from "../plain_text.tsx";

/** A row of the JSON tree. Its children are made when they are first needed. */
export interface TreeNode {
  /** The key is null for the root and for a range. */
  key: string | number | null;
  value: unknown;
  parent: TreeNode | null;
  depth: number;
  open: boolean;
  /** The row stands for part of its parent: a piece of a long text, or some of many items. */
  range?: [number, number];
  /** The value as a message, if it is an item in a list of chat messages. */
  message?: Message;
  children?: TreeNode[];
}

const INLINE_TEXT = 400;
const RANGE_ITEMS = 10_000;
export const FIRST_ROWS = 120;
/** Browsers cannot scroll a box that is much taller than this many rows. */
export const MAX_ROWS = 500_000;

export function createTree(value: unknown, rows: number = FIRST_ROWS): TreeNode {
  const root: TreeNode = { key: null, value, parent: null, depth: 0, open: true };
  unfold(root, rows);
  return root;
}

export function isFoldable({ value, range, parent }: TreeNode): boolean {
  if (typeof value !== "string") return sizeOf(value) > 0;
  return !range && (value.length > INLINE_TEXT || !parent) && !isEmbeddedImage(value);
}

export function sizeOf(value: unknown): number {
  return Array.isArray(value) ? value.length : isRecord(value) ? keysOf(value).length : 0;
}

const keyLists = new WeakMap<JsonRecord, string[]>();

export function keysOf(record: JsonRecord): string[] {
  let keys = keyLists.get(record);
  if (keys) return keys;
  keys = Object.keys(record);
  if (keys.length > 100) keyLists.set(record, keys);
  return keys;
}

export function childrenOf(node: TreeNode): TreeNode[] {
  return node.children ??= isFoldable(node) ? makeChildren(node) : [];
}

function makeChildren(parent: TreeNode): TreeNode[] {
  const { value } = parent;
  const depth = parent.depth + 1;
  const part = (range: [number, number]): TreeNode => (
    { key: null, value, parent, depth, open: false, range }
  );
  if (typeof value === "string") return piecesOf(value).map(part);

  const [from, to] = parent.range ?? [0, sizeOf(value)];
  if (to - from > RANGE_ITEMS) {
    return Array.from(
      { length: Math.ceil(to / RANGE_ITEMS) },
      (_, index) => part([index * RANGE_ITEMS, Math.min(to, (index + 1) * RANGE_ITEMS)]),
    );
  }
  const keys = isRecord(value) ? keysOf(value) : null;
  const messages = keys ? null : messagesAmong((value as unknown[]).slice(from, to));
  return Array.from({ length: to - from }, (_, index) => {
    const key = keys ? keys[from + index] : from + index;
    const item = (value as JsonRecord)[key];
    return { key, value: item, parent, depth, open: false, message: messages?.[index] };
  });
}

/**
 * The marker of omitted messages is not treated as a message, so it looks the same as in any other
 * shortened list.
 */
function messagesAmong(items: unknown[]): (Message | undefined)[] | undefined {
  return readMessages(items)?.map((message) => message.role === "omitted" ? undefined : message);
}

/** An embedded image stays in one piece, so that it can be drawn. */
function piecesOf(text: string): [number, number][] {
  return rangesAtImages(text).flatMap(([start, end]): [number, number][] => {
    const piece = text.slice(start, end);
    if (isEmbeddedImage(piece)) return [[start, end]];
    return splitText(piece).map(([from, to]) => [start + from, start + to]);
  });
}

/** Opens the tree level by level, as far as it stays within about `rows` rows. */
export function unfold(root: TreeNode, rows: number, intoMessages = false): void {
  const queue = [root];
  for (const node of queue) {
    const children = childrenOf(node);
    const isConversation = node.depth < 2 && rows > 0 && children[0]?.message !== undefined;
    if (node !== root && !isConversation && children.length > rows) continue;
    node.open = true;
    if (!isConversation) rows -= children.length;
    for (const child of children) {
      const wanted = child.message ? intoMessages : typeof child.value !== "string" || rows > 1000;
      if (wanted && rows > 0 && isFoldable(child)) queue.push(child);
    }
  }
}

/** Every node below `root` in reading order, entering those that `enter` accepts. */
export function walk(root: TreeNode, enter: (node: TreeNode) => boolean): TreeNode[] {
  const rows: TreeNode[] = [];
  const stack = childrenOf(root).toReversed();
  for (let node = stack.pop(); node; node = stack.pop()) {
    rows.push(node);
    if (!enter(node)) continue;
    const children = childrenOf(node);
    for (let i = children.length - 1; i >= 0; i--) stack.push(children[i]);
  }
  return rows;
}
