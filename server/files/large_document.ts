// Parsing takes ten times a document's size, and the Collector writes 8,192 spans on a line. So a
// large document is cut into small ones while it is still bytes.
import { Buffer } from "node:buffer";
import { findLists, MAX_LIST_DEPTH, replaceLists } from "../otlp/json_lists.ts";
import { parseExactly } from "../otlp/json_text.ts";

/** A smaller document is read whole. */
const LARGE_BYTES = 1024 * 1024;
/** What these hold would be read again with every part. */
const SIDE_KEY = /^(?:annotations|nooaJournal|openResourceSpans|resource_?logs)$/i;

/** A document of its own, with some of the spans. */
export interface Part {
  bytes: Uint8Array;
  /** How many lines into the document its spans begin. */
  linesBefore: number;
  /** Where its first span is: an index for each array on the way there. */
  path: number[];
}

/** What stands around one `spans` array, without the other items of the arrays that it is in. */
interface Frame {
  head: string;
  tail: string;
  list: number;
  path: number[];
}

/** The document as smaller ones that mean the same, or null if it is better read whole. */
export function cutIntoParts(bytes: Uint8Array): Iterable<Part> | null {
  if (bytes.length < LARGE_BYTES) return null;
  const lists = findLists(bytes, "spans")?.lists;
  if (lists === undefined) return null;
  const frames: Frame[] = [];
  let repeatedBytes = 0;
  try {
    const rest = replaceLists(bytes, lists, String);
    const outline = parseExactly(new TextDecoder("utf-8", { fatal: true }).decode(rest));
    if (Object.keys(outline as object).some((key) => SIDE_KEY.test(key))) return null;
    for (const frame of framesOf(outline, 1)) {
      // Every part repeats the head.
      repeatedBytes += frame.head.length * (lists[frame.list]?.length ?? Infinity);
      if (repeatedBytes > bytes.length) return null;
      frames.push(frame);
    }
  } catch {
    // Reading it whole names the fault.
    return null;
  }
  if (frames.length !== lists.length) return null;
  return (function* (): Generator<Part> {
    for (const { head, tail, list, path } of frames) {
      for (const { start, end, linesBefore, index } of lists[list]) {
        const pieces = [Buffer.from(head), bytes.subarray(start, end), Buffer.from(tail)];
        yield { bytes: Buffer.concat(pieces), linesBefore, path: [...path, index] };
      }
    }
    // A group without a list is in no other part, and it may have spans under a wrong name.
    yield { bytes: replaceLists(bytes, lists, () => ""), linesBefore: 0, path: [] };
  })();
}

/** @throws if an object has spans under two of its keys, since each frame would have the others. */
function* framesOf(value: unknown, depth: number): Generator<Frame> {
  if (typeof value !== "object" || value === null || depth >= MAX_LIST_DEPTH) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      for (const { head, tail, list, path } of framesOf(item, depth + 1)) {
        yield { head: `[${head}`, tail: `${tail}]`, list, path: [index, ...path] };
      }
    }
    return;
  }
  let start: { key: string; text: string } | undefined;
  for (const [key, item] of Object.entries(value)) {
    const frames = key === "spans" && Array.isArray(item)
      ? [{ head: "[", tail: "]", list: item[0], path: [] }]
      : framesOf(item, depth + 1);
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
