// Parsing takes ten times a document's size, and the Collector writes 8,192 spans on a line. So a
// large document is cut into small ones while it is still bytes.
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
/** Tempo's answer, a request, its `resourceSpans`, a group, its `scopeSpans`, a scope, its `spans`. */
const MAX_SPAN_DEPTH = 7;
const SPANS_KEY = /"spans"\s*:\s*$/;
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

/** A stretch of a `spans` array, between two of its commas or its brackets. */
interface Run {
  start: number;
  end: number;
  linesBefore: number;
  index: number;
}

/** What stands around one `spans` array, without the other items of the arrays that it is in. */
interface Frame {
  head: string;
  tail: string;
  array: number;
  path: number[];
}

/** The document as smaller ones that mean the same, or null if it is more than lists of spans. */
export function cutIntoParts(bytes: Uint8Array): Iterable<Part> | null {
  const { arrays, rest } = findSpans(bytes);
  const frames: Frame[] = [];
  try {
    const outline = parseExactly(new TextDecoder("utf-8", { fatal: true }).decode(rest));
    if (Object.keys(outline as object).some((key) => SIDE_KEY.test(key))) return null;
    for (const frame of framesOf(outline, 1)) {
      // Every part repeats it.
      if (frame.head.length > PART_BYTES / 2 || arrays[frame.array] === undefined) return null;
      frames.push(frame);
    }
  } catch {
    // Reading it whole names the fault.
    return null;
  }
  if (frames.length === 0 || frames.length !== arrays.length) return null;
  return (function* (): Generator<Part> {
    for (const { head, tail, array, path } of frames) {
      for (const { start, end, linesBefore, index } of arrays[array]) {
        const pieces = [Buffer.from(head), bytes.subarray(start, end), Buffer.from(tail)];
        yield { bytes: Buffer.concat(pieces), linesBefore, path: [...path, index] };
      }
    }
  })();
}

/** @throws if an object has spans under two of its keys, since each frame would have the others. */
function* framesOf(value: unknown, depth: number): Generator<Frame> {
  if (typeof value !== "object" || value === null || depth >= MAX_SPAN_DEPTH) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      for (const { head, tail, array, path } of framesOf(item, depth + 1)) {
        yield { head: `[${head}`, tail: `${tail}]`, array, path: [index, ...path] };
      }
    }
    return;
  }
  let start: { key: string; text: string } | undefined;
  for (const [key, item] of Object.entries(value)) {
    const frames = key === "spans" && Array.isArray(item)
      ? [{ head: "[", tail: "]", array: item[0], path: [] }]
      : framesOf(item, depth + 1);
    for (const frame of frames) {
      if (start && start.key !== key) throw new Error("It has spans in two places.");
      const { [key]: _, ...others } = value as Record<string, unknown>;
      start ??= { key, text: JSON.stringify({ ...others, [key]: 0 }).slice(0, -"0}".length) };
      yield { ...frame, head: start.text + frame.head, tail: `${frame.tail}}` };
    }
  }
}

/** Each `spans` array in runs, and the rest of the document with each array's number in its place. */
function findSpans(bytes: Uint8Array): { arrays: Run[][]; rest: Uint8Array } {
  const arrays: Run[][] = [];
  const rest: Uint8Array[] = [];
  let run: Run | undefined;
  let depth = 0, runDepth = 0, lines = 0, index = 0, copied = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === LF) lines++;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (++depth > MAX_SPAN_DEPTH || run || byte !== OPEN_ARRAY) continue;
      if (!SPANS_KEY.test(String.fromCharCode(...bytes.subarray(Math.max(0, at - 64), at)))) {
        continue;
      }
      runDepth = depth;
      rest.push(bytes.subarray(copied, at + 1), Buffer.from(`${arrays.length}`));
      arrays.push([run = { start: at + 1, end: at + 1, linesBefore: lines, index: index = 0 }]);
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth-- !== runDepth || run === undefined) continue;
      copied = run.end = at;
      run = undefined;
    } else if (byte === COMMA && depth === runDepth && run) {
      index++;
      if (at - run.start < PART_BYTES) continue;
      run.end = at;
      arrays.at(-1)!.push(run = { start: at + 1, end: at + 1, linesBefore: lines, index });
    }
  }
  return { arrays, rest: Buffer.concat([...rest, bytes.subarray(copied)]) };
}
