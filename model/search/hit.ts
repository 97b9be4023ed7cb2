import { collapseWhitespace } from "../text/format.ts";
import { byFailure } from "../trace/facts.ts";
import type { Span } from "../span/span.ts";
import { foldCase } from "./fold.ts";
import { passagesOf } from "./span_text.ts";

const BEFORE = 40;
const AFTER = 120;
const MAX_MARKED = 200;

/** Where a text search found its words. */
export interface Hit {
  spanId: string;
  spanName: string;
  /** The attribute that holds the text, or `error` for the span's status message. */
  key: string;
  /** One line around the match. */
  snippet: string;
  /** The start and end of the match in the snippet, in UTF-16 units. */
  range: [number, number];
}

/** A hit, with what it takes to choose between the hits of one trace. */
export interface Finding extends Pick<Span, "spanId" | "start" | "end" | "open"> {
  hit: Hit;
}

/** Like an error, text travels outwards and onwards: the span that ended first is its source. */
export function bySource(a: Omit<Finding, "hit">, b: Omit<Finding, "hit">): number {
  return Number(a.open) - Number(b.open) || byFailure(a, b);
}

/**
 * The place where a folded text first appears in the spans of a trace.
 *
 * @example
 * findText(spans, foldContent("Out of stock"))?.hit.snippet;
 */
export function findText(spans: readonly Span[], text: string): Finding | undefined {
  for (const span of spans.toSorted(bySource)) {
    for (const passage of passagesOf(span)) {
      const line = collapseWhitespace(passage.text);
      const folded = foldCase(line);
      const at = folded.indexOf(text);
      if (at < 0) continue;
      const { spanId, start, end, open } = span;
      const from = unfoldedLength(line, at + 1) - 1;
      const to = Math.min(unfoldedLength(line, at + text.length), from + MAX_MARKED);
      const hit = { spanId, spanName: span.name, key: passage.key, ...snippetOf(line, from, to) };
      // A copy, because a slice would keep the whole attribute in memory.
      return { spanId, start, end, open, hit: structuredClone(hit) };
    }
  }
}

/** How much of a line it takes to make this much folded text. */
function unfoldedLength(line: string, foldedLength: number): number {
  let [length, left] = [0, foldedLength];
  for (const step of [4096, 64, 1]) {
    for (
      let size;
      (size = foldCase(line.slice(length, length + step)).length) < left && size > 0;
    ) {
      length += step;
      left -= size;
    }
  }
  return length + 1;
}

function snippetOf(line: string, from: number, to: number): Pick<Hit, "snippet" | "range"> {
  let before = line.slice(Math.max(from - BEFORE, 0), from);
  let after = line.slice(to, to + AFTER);
  if (from > BEFORE) before = `…${before.replace(/^\S{0,15} |^[\udc00-\udfff]/, "")}`;
  if (to + AFTER < line.length) after = `${after.replace(/ \S{0,15}$|[\ud800-\udbff]$/, "")}…`;
  const snippet = before + line.slice(from, to) + after;
  return { snippet, range: [before.length, before.length + to - from] };
}
