// Parsing JSON takes ten times its size in memory, and holds up other requests until it is done.
// Most of a large document is its lists of spans or log records, which can be parsed in parts.
import { Buffer } from "node:buffer";
import { Pacer } from "../../model/span/pacer.ts";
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

const RUN_BYTES = 256 * 1024;
/** If a document has fewer bytes than this for each list, cutting it costs more than parsing it. */
const MIN_BYTES_PER_LIST = 400;
/** Tempo's answer, a request, its `resourceSpans`, a group, its `scopeSpans`, a scope, its `spans`. */
export const MAX_LIST_DEPTH = 7;

/** A stretch of a list, between two of its commas or its brackets. */
export interface Run {
  start: number;
  end: number;
  /** How many lines into the document it begins. */
  linesBefore: number;
  /** The index of its first item in the list. */
  index: number;
}

export interface FoundLists {
  /** Each list, as its runs. */
  lists: Run[][];
  /** How many values the whole document has, counted as for `MAX_JSON_VALUES`. */
  valueCount: number;
}

/**
 * Finds the arrays under some keys in a large document, without checking that it is JSON. A run
 * ends with the item that brings it to `runBytes`. Returns null if the document is better parsed
 * whole.
 */
export async function findLists(
  bytes: Uint8Array,
  keys: readonly string[],
  runBytes: number = RUN_BYTES,
): Promise<FoundLists | null> {
  const quotedKeys = keys.map((key) => Buffer.from(`"${key}"`));
  const lists: Run[][] = [];
  const pacer = new Pacer();
  let run: Run | undefined;
  let depth = 0, runDepth = 0, lines = 0, index = 0, valueCount = 1;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === LF) lines++;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      valueCount++;
      if (++depth > MAX_LIST_DEPTH || run || byte !== OPEN_ARRAY) continue;
      if (!followsKey(bytes, at, quotedKeys)) continue;
      runDepth = depth;
      lists.push([run = { start: at + 1, end: at + 1, linesBefore: lines, index: index = 0 }]);
      if (lists.length * MIN_BYTES_PER_LIST > bytes.length) return null;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth-- !== runDepth || run === undefined) continue;
      run.end = at;
      run = undefined;
    } else if (byte === COMMA) {
      valueCount++;
      if (pacer.isDue()) await pacer.rest();
      if (depth !== runDepth || run === undefined) continue;
      index++;
      if (at - run.start < runBytes) continue;
      run.end = at;
      lists.at(-1)!.push(run = { start: at + 1, end: at + 1, linesBefore: lines, index });
    }
  }
  return lists.length > 0 && run === undefined ? { lists, valueCount } : null;
}

/** The document with other text in the place of each list's items. */
export function replaceLists(
  bytes: Uint8Array,
  lists: readonly Run[][],
  textOf: (index: number) => string,
): Buffer {
  const endOf = (index: number): number => lists[index]?.at(-1)?.end ?? 0;
  const pieces = lists.flatMap(([{ start }], index) => [
    bytes.subarray(endOf(index - 1), start),
    Buffer.from(textOf(index)),
  ]);
  return Buffer.concat([...pieces, bytes.subarray(endOf(lists.length - 1))]);
}

/** The place of the quote that closes the one at `at`, or the end of the bytes. */
function endOfString(bytes: Uint8Array, at: number): number {
  for (at++; at < bytes.length; at++) if (bytes[at] === QUOTE && !isEscaped(bytes, at)) break;
  return at;
}

function followsKey(bytes: Uint8Array, at: number, quotedKeys: readonly Uint8Array[]): boolean {
  while (bytes[at - 1] <= SPACE || bytes[at - 1] === COLON) at--;
  return quotedKeys.some((key) =>
    key.every((byte, index) => bytes[at - key.length + index] === byte)
  );
}
