// Parsing takes ten times a document's size, and the Collector writes 8,192 spans on a line. So a
// large document is cut into small ones while it is still bytes.
import { Buffer } from "node:buffer";
import { findLists, MAX_LIST_DEPTH, replaceLists } from "../otlp/json_lists.ts";
import { parseExactly } from "../otlp/json_text.ts";

/** A smaller document or part is read whole. */
const LARGE_BYTES = 512 * 1024;
/** A group is one resource with its spans. These are the keys of the lists of groups. */
const GROUP_KEYS = ["resourceSpans", "resource_spans", "batches"];
const SPAN_KEYS = ["spans"];
/** No group with a span in it is this small, and a problem with each smaller item would take long. */
const MIN_GROUP_BYTES = 100;
/** What these hold would be read again with every part. */
const SIDE_KEY = /^(?:annotations|nooaJournal|openResourceSpans|resource_?logs)$/i;

/** What stands around some items of a list, without the other items of the arrays that it is in. */
interface Frame {
  head: string;
  tail: string;
  /** Where the first item is: an index for each array on the way there. */
  path: number[];
}

/** Some of a document's items. In their frame, they are a document of their own. */
export interface Part extends Frame {
  items: Uint8Array;
  /** How many lines into the document they begin. */
  linesBefore: number;
  /** The items are spans, and not groups or a whole document. */
  hasSpanItems: boolean;
}

export function documentOf({ head, tail }: Frame, items: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(head), items, Buffer.from(tail)]);
}

/** The document as parts that mean the same. If it is better read whole, it is the only part. */
export function cutIntoParts(bytes: Uint8Array): AsyncGenerator<Part> {
  const whole = { head: "", items: bytes, tail: "", path: [], linesBefore: 0, hasSpanItems: false };
  // Groups come first. In a document of many small groups, the resources are most of the bytes.
  return cut(whole, [GROUP_KEYS, SPAN_KEYS]);
}

/** Each group of a part by itself, so that a fault in one does not cost the others. */
export async function cutIntoGroups(part: Part): Promise<Part[] | null> {
  if (part.hasSpanItems) return null;
  const document = { ...part, head: "", items: documentOf(part, part.items), tail: "" };
  return await cutLists(document, GROUP_KEYS, MIN_GROUP_BYTES);
}

async function* cut(outer: Part, [keys, ...innerKeys]: string[][]): AsyncGenerator<Part> {
  if (keys === undefined || outer.items.length < LARGE_BYTES) return yield outer;
  for (const part of await cutLists(outer, keys) ?? [outer]) yield* cut(part, innerKeys);
}

async function cutLists(outer: Part, keys: string[], runBytes?: number): Promise<Part[] | null> {
  const { items } = outer;
  const hasSpanItems = keys === SPAN_KEYS;
  const lists = (await findLists(items, keys, runBytes))?.lists;
  if (lists === undefined) return null;
  const parts: Part[] = [];
  let framed = 0, repeatedBytes = 0;
  try {
    const rest = documentOf(outer, replaceLists(items, lists, String));
    const outline = parseExactly(new TextDecoder("utf-8", { fatal: true }).decode(rest));
    if (Object.keys(outline as object).some((key) => SIDE_KEY.test(key))) return null;
    for (const { head, tail, list, path } of framesOf(outline, keys, 1)) {
      // Every part repeats the head.
      repeatedBytes += head.length * (lists[list]?.length ?? Infinity);
      if (repeatedBytes > items.length) return null;
      framed++;
      for (const { start, end, linesBefore, index } of lists[list]) {
        parts.push({
          head,
          items: items.subarray(start, end),
          tail,
          path: [...path, index].map((index, level) => index + (outer.path[level] ?? 0)),
          linesBefore: outer.linesBefore + linesBefore,
          hasSpanItems,
        });
      }
    }
  } catch {
    // Reading it whole names the fault.
    return null;
  }
  if (framed !== lists.length) return null;
  // A group without a list of spans is in no other part, and it may have them under a wrong name.
  if (hasSpanItems) parts.push({ ...outer, items: replaceLists(items, lists, () => "") });
  return parts;
}

/** @throws if an object has spans under two of its keys, since each frame would have the others. */
function* framesOf(
  value: unknown,
  listKeys: string[],
  depth: number,
): Generator<Frame & { list: number }> {
  if (typeof value !== "object" || value === null || depth >= MAX_LIST_DEPTH) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      for (const { head, tail, list, path } of framesOf(item, listKeys, depth + 1)) {
        yield { head: `[${head}`, tail: `${tail}]`, list, path: [index, ...path] };
      }
    }
    return;
  }
  let start: { key: string; text: string } | undefined;
  for (const [key, item] of Object.entries(value)) {
    const frames = listKeys.includes(key) && Array.isArray(item)
      ? [{ head: "[", tail: "]", list: item[0], path: [] }]
      : framesOf(item, listKeys, depth + 1);
    for (const frame of frames) {
      if (start && start.key !== key) throw new Error("It has spans in two places.");
      const { [key]: _, ...others } = value as Record<string, unknown>;
      start ??= {
        key,
        text: JSON.stringify({ ...others, [key]: 0 }, keepNumber).slice(0, -"0}".length),
      };
      yield { ...frame, head: start.text + frame.head, tail: `${frame.tail}}` };
    }
  }
}

/** JSON would write `null` for an infinite number and lose the sign of zero. OTLP reads their text. */
function keepNumber(_key: string, value: unknown): unknown {
  if (Object.is(value, -0)) return "-0";
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}
