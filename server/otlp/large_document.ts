// Parsing JSON takes ten times its size in memory, and holds up other requests until it is done. So
// a large document is cut into small ones while it is still bytes.
import { Buffer } from "node:buffer";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isEscaped,
  LF,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
} from "./json_bytes.ts";
import { parseExactly } from "./json_text.ts";

const PART_BYTES = 256 * 1024;
/** A smaller document is parsed whole. */
const LARGE_BYTES = 4 * PART_BYTES;
/** Tempo's answer, a request, its `resourceSpans`, a group, its `scopeSpans`, a scope, its `spans`. */
const MAX_LIST_DEPTH = 7;
/** What these hold beside spans would be read again with every part. */
const SIDE_KEY = /^(?:annotations|nooaJournal|openResourceSpans|resource_?logs)$/i;

/** The key of the arrays that are cut. */
export type ListKey = "spans" | "logRecords";

/** A document of its own, with some of the spans or log records. */
export interface Part {
  bytes: Buffer;
  /** How many lines into the document its items begin. */
  linesBefore: number;
  /** Where its first item is: an index for each array on the way there. */
  path: number[];
}

/** A stretch of a list, between two of its commas or its brackets. */
interface Run {
  start: number;
  end: number;
  linesBefore: number;
  index: number;
}

const NO_ITEMS: readonly Run[] = [{ start: 0, end: 0, linesBefore: 0, index: 0 }];

/** What stands around one list, without the other items of the arrays that it is in. */
interface Frame {
  head: string;
  tail: string;
  runs: readonly Run[];
  path: number[];
}

/** The document as smaller ones that mean the same, or null if it is better read whole. */
export function cutIntoParts(bytes: Uint8Array, key: ListKey): Iterable<Part> | null {
  if (bytes.length < LARGE_BYTES) return null;
  const { lists, rest } = findLists(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), key);
  if (rest.length > bytes.length - PART_BYTES) return null;
  const unframed = new Map<unknown, Run[]>(lists.entries());
  let frames: Frame[];
  try {
    const outline = parseExactly(new TextDecoder("utf-8", { fatal: true }).decode(rest));
    const hasSides = Object.keys(outline as object).some((key) => SIDE_KEY.test(key));
    if (hasSides && key === "spans") return null;
    frames = framesOf(outline, key, unframed, 1);
  } catch {
    // Reading it whole names the fault.
    return null;
  }
  // Parsing drops a list whose key is repeated.
  if (unframed.size > 0) return null;
  const repeatedBytes = frames.reduce((sum, { head, runs }) => sum + head.length * runs.length, 0);
  if (repeatedBytes > bytes.length) return null;
  return (function* (): Generator<Part> {
    for (const { head, tail, runs, path } of frames) {
      for (const { start, end, linesBefore, index } of runs) {
        const pieces = [Buffer.from(head), bytes.subarray(start, end), Buffer.from(tail)];
        yield { bytes: Buffer.concat(pieces), linesBefore, path: [...path, index] };
      }
    }
  })();
}

/** Makes a message that begins with the path of a part's field name its place in the document. */
export function placeInDocument(message: string, { path }: Part): string {
  const indexes = path.values();
  return message.replace(
    /(?<=^\S+\[)\d+/g,
    (index) => `${Number(index) + (indexes.next().value ?? 0)}`,
  );
}

/** @throws if an object has lists under two of its keys, since each frame would have the others. */
function framesOf(
  value: unknown,
  listKey: ListKey,
  lists: Map<unknown, Run[]>,
  depth: number,
): Frame[] {
  if (typeof value !== "object" || value === null || depth >= MAX_LIST_DEPTH) return [];
  if (Array.isArray(value)) {
    const ofItems = value.map((item) => framesOf(item, listKey, lists, depth + 1));
    if (ofItems.every(({ length }) => length === 0)) return [];
    return ofItems.flatMap((frames, index) =>
      // A group without a list is a part too, because it may have spans under a wrong name.
      (frames.length > 0 ? frames : [wholeFrame(value[index])]).map((
        { head, tail, runs, path },
      ) => (
        { head: `[${head}`, tail: `${tail}]`, runs, path: [index, ...path] }
      ))
    );
  }
  let found: Frame[] = [];
  for (const [key, item] of Object.entries(value)) {
    const frames = key === listKey && Array.isArray(item)
      ? [listFrame(lists, item)]
      : framesOf(item, listKey, lists, depth + 1);
    if (frames.length === 0) continue;
    if (found.length > 0) throw new Error("It has lists in two places.");
    const start = startWithLast(value, key);
    found = frames.map((frame) => ({ ...frame, head: start + frame.head, tail: `${frame.tail}}` }));
  }
  return found;
}

/** Takes the list that a placeholder stands for out of `lists`. */
function listFrame(lists: Map<unknown, Run[]>, [number]: unknown[]): Frame {
  const runs = lists.get(number);
  if (!lists.delete(number)) throw new Error("Its key is written with escapes.");
  return { head: "[", tail: "]", runs: runs!, path: [] };
}

function wholeFrame(value: unknown): Frame {
  return { head: JSON.stringify(value), tail: "", runs: NO_ITEMS, path: [] };
}

/** An object as JSON with one key moved to its end, up to where that key's value begins. */
function startWithLast(object: object, key: string): string {
  const { [key]: _, ...others } = object as Record<string, unknown>;
  return JSON.stringify({ ...others, [key]: 0 }).slice(0, -"0}".length);
}

/** Each list in runs, and the rest of the document with each list's number in its place. */
function findLists(bytes: Buffer, key: ListKey): { lists: Run[][]; rest: Uint8Array } {
  const quotedKey = Buffer.from(`"${key}"`);
  const lists: Run[][] = [];
  const rest: Uint8Array[] = [];
  let run: Run | undefined;
  let depth = 0, runDepth = 0, lines = 0, index = 0, copied = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === LF) lines++;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (++depth > MAX_LIST_DEPTH || run || byte !== OPEN_ARRAY) continue;
      if (!followsKey(bytes, at, quotedKey)) continue;
      runDepth = depth;
      rest.push(bytes.subarray(copied, at + 1), Buffer.from(`${lists.length}`));
      lists.push([run = { start: at + 1, end: at + 1, linesBefore: lines, index: index = 0 }]);
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth-- !== runDepth || run === undefined) continue;
      copied = run.end = at;
      run = undefined;
    } else if (byte === COMMA && depth === runDepth && run) {
      index++;
      if (at - run.start < PART_BYTES) continue;
      run.end = at;
      lists.at(-1)!.push(run = { start: at + 1, end: at + 1, linesBefore: lines, index });
    }
  }
  return { lists, rest: Buffer.concat([...rest, bytes.subarray(copied)]) };
}

/** The place of the quote that closes the one at `at`, or the end of the bytes. */
function endOfString(bytes: Buffer, at: number): number {
  for (at++; at < bytes.length; at++) if (bytes[at] === QUOTE && !isEscaped(bytes, at)) break;
  return at;
}

function followsKey(bytes: Buffer, at: number, quotedKey: Buffer): boolean {
  while (bytes[at - 1] <= SPACE || bytes[at - 1] === COLON) at--;
  return quotedKey.every((byte, index) => bytes[at - quotedKey.length + index] === byte);
}
