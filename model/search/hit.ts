import { collapseWhitespace } from "../text/format.ts";
import { byEnd } from "../span/tree.ts";
import type { Span } from "../span/span.ts";
import type { TextPart } from "./filter.ts";
import { foldLine } from "./fold.ts";
import { endOfLetter, locate } from "./locate.ts";
import { type Passage, passagesOf, valuesIn } from "./span_text.ts";
import { textsOf } from "./text_parts.ts";

/** A snippet has this many characters before and after its match, and marks at most this many. */
const BEFORE = 40;
const AFTER = 120;
const MAX_MARKED = 200;
/** How far an excerpt reaches on either side of its match. */
const EXCERPT = { characters: 300, lines: 4 };

/** Where a text search found its words. */
export interface Hit {
  spanId: string;
  spanName: string;
  /** The attribute that holds the text, or `error` for the span's status message. */
  key: string;
  /** Which of the span's matching pieces of text it is, from 0. */
  passage: number;
  /** One line around the match. */
  snippet: string;
  /** The start and end of the match in the snippet, in UTF-16 units. */
  range: [number, number];
}

/** A hit and its span's times, which decide between the hits of one trace. */
export interface Finding extends Pick<Span, "spanId" | "start" | "end" | "open"> {
  hit: Hit;
}

/**
 * Orders spans so that the likely source of a text comes first. Text is copied to parents and to
 * later spans, so its source is the span that ended first.
 */
export function bySource(a: Omit<Finding, "hit">, b: Omit<Finding, "hit">): number {
  return Number(a.open) - Number(b.open) || byEnd(a, b);
}

/**
 * Finds where a folded text first appears in the spans of a trace. With `part`, only prompts,
 * answers or tool results count, so the result may be a span that merely repeats another's text.
 *
 * @example
 * findText(spans, foldContent("Out of stock"), "result")?.hit.snippet;
 */
export function findText(
  spans: readonly Span[],
  text: string,
  part?: TextPart,
): Finding | undefined {
  for (const span of spans.toSorted(bySource)) {
    const found = part ? findInPart(span, text, part) : passagesWith(span, text).next().value;
    if (!found) continue;
    const { spanId, start, end, open } = span;
    const line = collapseWhitespace(found.text);
    const [from, to] = locate(line, text)!;
    const snippet = snippetOf(line, from, Math.min(to, endOfLetter(line, from + MAX_MARKED)));
    const hit = { spanId, spanName: span.name, key: found.key, passage: found.index, ...snippet };
    // The hit is copied, because a slice would keep the whole attribute in memory.
    return { spanId, start, end, open, hit: structuredClone(hit) };
  }
}

type NumberedPassage = Passage & { index: number };

function* passagesWith(span: Span, text: string): Generator<NumberedPassage, undefined> {
  let index = 0;
  for (const passage of passagesOf(span)) {
    if (foldLine(passage.text).includes(text)) yield { ...passage, index: index++ };
  }
}

/** Messages do not record which attribute they came from, so the passage is found by its text. */
function findInPart(span: Span, text: string, part: TextPart): NumberedPassage | undefined {
  const passages = [...passagesWith(span, text)];
  const value = passages.length > 0 &&
    textsOf(span, part).values().flatMap(valuesIn).find((value) => foldLine(value).includes(text));
  if (!value) return undefined;
  return passages.find((passage) => passage.text === value) ??
    passages.find((passage) => value.includes(passage.text)) ?? passages[0];
}

/** A match with the text around it, as it was written. */
export interface Excerpt {
  /** The attribute that holds the text, as in a hit's `key`. */
  label: string;
  before: string;
  match: string;
  after: string;
  /** Where the match starts in its passage, and the length of the passage. */
  offset: number;
  length: number;
}

/**
 * Returns the text around a hit, or around the span's first match if the span has changed since.
 */
export function excerptOf(span: Span, text: string, passage: number): Excerpt | null {
  const all = [...passagesWith(span, text)];
  const found = all.find(({ index }) => index === passage) ?? all[0];
  if (!found) return null;
  const [from, to] = locate(found.text, text)!;
  const { characters, lines } = EXCERPT;
  const before = found.text.slice(Math.max(from - characters, 0), from);
  const after = found.text.slice(to, to + characters);
  return {
    label: found.key,
    before: before.split("\n").slice(-lines).join("\n").toWellFormed(),
    match: found.text.slice(from, to),
    after: after.split("\n", lines).join("\n").toWellFormed(),
    offset: from,
    length: found.text.length,
  };
}

function snippetOf(line: string, from: number, to: number): Pick<Hit, "snippet" | "range"> {
  let before = line.slice(Math.max(from - BEFORE, 0), from);
  let after = line.slice(to, to + AFTER);
  if (from > BEFORE) before = `…${before.replace(/^\S{0,15} |^[\udc00-\udfff]/, "")}`;
  if (to + AFTER < line.length) after = `${after.replace(/ \S{0,15}$|[\ud800-\udbff]$/, "")}…`;
  const snippet = before + line.slice(from, to) + after;
  return { snippet, range: [before.length, before.length + to - from] };
}
