// Parsing takes ten times a document's size, and the Collector writes 8,192 spans on a line. So a
// large request is cut into small ones while it is still bytes.
import { Buffer } from "node:buffer";
import { parseExactly } from "../otlp/json_text.ts";
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  LF,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from "./json_splitter.ts";

export const PART_BYTES = 256 * 1024;
/** Inside the request, its `resourceSpans`, a group, its `scopeSpans`, a scope and its `spans`. */
const SPAN_DEPTH = 6;
const SPANS_KEY = /"spans"\s*:\s*$/;
const TAIL = Buffer.from("]}]}]}");

/** A request of its own, with some of the spans. */
export interface Part {
  bytes: Uint8Array;
  /** How many lines into the document its spans begin. */
  linesBefore: number;
  /** The indexes of its first span's resource and scope, and of that span. */
  path: [number, number, number];
}

/** A stretch of a `spans` array, between two of its commas or its brackets. */
interface Run {
  start: number;
  end: number;
  linesBefore: number;
  index: number;
}

interface Outline {
  resourceSpans: { scopeSpans?: { spans?: [number] }[] }[];
}

/** The document as smaller ones that mean the same, or null if it is not a plain request. */
export function cutIntoParts(bytes: Uint8Array): Iterable<Part> | null {
  const { arrays, rest } = findSpans(bytes);
  const scopes: { head: Buffer; runs: Run[]; at: [number, number] }[] = [];
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(rest);
    const { resourceSpans, ...others } = parseExactly(text) as Outline;
    if (Object.keys(others).length > 0) return null;
    for (const [groupAt, { scopeSpans, ...group }] of resourceSpans.entries()) {
      for (const [scopeAt, { spans, ...scope }] of scopeSpans!.entries()) {
        if (spans === undefined) continue;
        const empty = { resourceSpans: [{ ...group, scopeSpans: [{ ...scope, spans: [] }] }] };
        const head = Buffer.from(JSON.stringify(empty)).subarray(0, -TAIL.length);
        // Every part repeats it.
        if (head.length > PART_BYTES / 2 || arrays[spans[0]] === undefined) return null;
        scopes.push({ head, runs: arrays[spans[0]], at: [groupAt, scopeAt] });
      }
    }
  } catch {
    // Reading it whole names the fault.
    return null;
  }
  if (scopes.length === 0 || scopes.length !== arrays.length) return null;
  return scopes.values().flatMap(({ head, runs, at }) =>
    runs.values().map(({ start, end, linesBefore, index }): Part => ({
      bytes: Buffer.concat([head, bytes.subarray(start, end), TAIL]),
      linesBefore,
      path: [...at, index],
    }))
  );
}

/** Each `spans` array in runs, and the rest of the document with each array's number in its place. */
function findSpans(bytes: Uint8Array): { arrays: Run[][]; rest: Uint8Array } {
  const arrays: Run[][] = [];
  const rest: Uint8Array[] = [];
  let run: Run | undefined;
  let depth = 0, lines = 0, index = 0, copied = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === LF) lines++;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (++depth !== SPAN_DEPTH || byte !== OPEN_ARRAY) continue;
      if (!SPANS_KEY.test(String.fromCharCode(...bytes.subarray(Math.max(0, at - 64), at)))) {
        continue;
      }
      rest.push(bytes.subarray(copied, at + 1), Buffer.from(`${arrays.length}`));
      arrays.push([run = { start: at + 1, end: at + 1, linesBefore: lines, index: index = 0 }]);
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth-- !== SPAN_DEPTH || run === undefined) continue;
      copied = run.end = at;
      run = undefined;
    } else if (byte === COMMA && depth === SPAN_DEPTH && run) {
      index++;
      if (at - run.start < PART_BYTES) continue;
      run.end = at;
      arrays.at(-1)!.push(run = { start: at + 1, end: at + 1, linesBefore: lines, index });
    }
  }
  return { arrays, rest: Buffer.concat([...rest, bytes.subarray(copied)]) };
}
